-- The globals that scripts see, on top of the functions of host.rs.
local host = ...

local FRAME = 1 / 60

-- The file and line of the nearest caller that is not the engine itself.
function host.caller(): (string?, number?)
	for level = 2, 200 do
		local source, line = debug.info(level, "sl")
		if source ~= "[C]" and source ~= "engine" then
			return source, line
		end
	end
	return nil
end

function host.raise(message: string)
	local source, line = host.caller()
	error(if source then `{source}:{line}: {message}` else message, 0)
end

-- Rust's errors are userdata; scripts expect strings that name their own line.
function host.checked(native)
	return function(...)
		local ok, result = pcall(native, ...)
		if not ok then
			host.raise(host.describe(result))
		end
		return result
	end
end
local checked = host.checked

-- Any value as text. A plain table shows its content, not its address.
function host.show(value: any): string
	if type(value) == "table" and getmetatable(value) == nil then
		local ok, text = pcall(host.encode, value)
		return if ok then text else tostring(value)
	end
	return if typeof(value) == "error" then host.describe(value) else tostring(value)
end

local function logger(prefix: string)
	return function(...)
		local parts = table.pack(...)
		for index = 1, parts.n do
			parts[index] = host.show(parts[index])
		end
		host.log(prefix .. table.concat(parts, "\t"))
	end
end
print, warn = logger(""), logger("[warn] ")

-- Shared by all scripts of the world. It is not the sandbox's own table, in which Luau would
-- resolve globals once, at load, and a waiting script would never see them change.
local builtins = _G
host.globals = setmetatable({}, {
	__index = builtins,
	__newindex = function(globals, name, value)
		if builtins[name] ~= nil then
			host.raise(`'{name}' is built in and later scripts need it; use a local or another name`)
		end
		rawset(globals, name, value)
	end,
	__metatable = "locked",
})
rawset(host.globals, "_G", host.globals)

function loadstring(source: string, name: string?)
	local ok, result = pcall(host.compile, source, name or "loadstring", host.globals)
	if ok then
		return result
	end
	return nil, host.describe(result)
end

local sleep = checked(host.sleep)
task = {}

function task.wait(seconds: number?): number
	if not coroutine.isyieldable() then
		host.raise("task.wait cannot pause inside a metamethod or a callback such as table.sort's")
	end
	local started = os.clock()
	sleep(seconds or FRAME, coroutine.running())
	coroutine.yield()
	return os.clock() - started
end

function task.spawn(work, ...): thread
	local thread = if type(work) == "thread" then work else coroutine.create(work)
	local ok, problem = coroutine.resume(thread, ...)
	if not ok then
		host.logThreadError(host.show(problem))
	end
	return thread
end

function task.delay(seconds: number?, work, ...): thread
	if type(work) ~= "function" then
		host.raise("task.delay takes seconds, then a function")
	end
	local args = table.pack(...)
	local thread = coroutine.create(function()
		work(table.unpack(args, 1, args.n))
	end)
	sleep(seconds or FRAME, thread)
	return thread
end

function task.defer(work, ...): thread
	if type(work) ~= "function" then
		host.raise("task.defer takes a function")
	end
	return task.delay(0, work, ...)
end

function task.cancel(thread: thread)
	coroutine.close(thread)
end

local cancel = checked(host.cancel)
tasks = {
	list = checked(host.tasks),
	status = checked(host.status),
	result = checked(host.result),
	logs = checked(host.logs),
}

function tasks.cancel(id: number): boolean
	local thread = cancel(id)
	if thread and coroutine.status(thread) == "suspended" then
		coroutine.close(thread)
	end
	return thread ~= nil
end

vfs = {}
for _, name in { "read", "write", "exists", "list", "walk", "mkdir", "remove" } do
	vfs[name] = checked(host[name])
end

json = { encode = checked(host.encode), decode = checked(host.decode) }

world = {
	guid = host.worldGuid,
	installAsset = checked(host.installAsset),
	installLibrary = checked(host.installLibrary),
}

-- The methods that `run` offers, by their names on the wire.
host.methods = {}

function host.milliseconds(since: number): number
	return math.round((os.clock() - since) * 1000)
end

function host.sortedKeys(map): { string }
	local keys = {}
	for key in map do
		table.insert(keys, key)
	end
	table.sort(keys, function(a, b)
		return tostring(a) < tostring(b)
	end)
	return keys
end
