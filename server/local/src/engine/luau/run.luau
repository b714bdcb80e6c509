-- The body of every job's main thread.
local host = ...

local MAX_FRAMES = 12

local function oneOrList(...)
	return if select("#", ...) > 1 then { ... } else (...)
end

function host.methods.execute(params)
	local globals = params.args ~= nil
		and setmetatable({ SCRIPT_ARGS = params.args }, { __index = host.globals, __newindex = host.globals })
	local name = params.file or params.script_name or "execute"
	return oneOrList(host.load(params.code or vfs.read(params.file), name, globals)())
end

function host.methods.luau_test(params)
	local report, settle = host.promise()
	host.startTests(params, coroutine.create(settle))
	return task.await(report)
end

-- The error's text, then the scripts' frames that it does not already name.
function host.explain(problem: any): string
	local text = string.gsub(host.show(problem), "^engine:%d+: ", "")
	for level = 2, MAX_FRAMES do
		local source, line = debug.info(level, "sl")
		local place = `{source}:{line}`
		if source and source ~= "[C]" and source ~= "engine" and not string.find(text, place, 1, true) then
			text ..= "\n  at " .. place
		end
	end
	return text
end

function host.run(job: number, method: string, params)
	local ok, result = xpcall(host.methods[method], host.explain, params)
	if ok then
		host.finish(job, result)
	else
		host.fail(job, result)
	end
end
