-- `require` over the world's files. A module runs once, and again when it or anything that it
-- required has been edited.
local host = ...

local resolve = host.checked(host.resolve)

type Module = { path: string, source: string, needs: { [Module]: true }, value: any }
local loaded: { [string]: Module } = {}
-- For each thread, the modules that it is in the middle of loading.
local loading = setmetatable({}, { __mode = "k" })

local function isCurrent(module: Module, seen): boolean
	if seen[module] then
		return true
	end
	seen[module] = true
	local ok, source = pcall(host.read, module.path)
	if not ok or source ~= module.source then
		return false
	end
	for needed in module.needs do
		if not isCurrent(needed, seen) then
			return false
		end
	end
	return true
end

local function run(path: string, chain: { Module }): Module
	for first, module in chain do
		if module.path == path then
			local steps = ""
			for index = first, #chain do
				steps ..= chain[index].path .. " -> "
			end
			host.raise(`require cycle: {steps}{path}; move what they share into another module`)
		end
	end
	local module = { path = path, source = vfs.read(path), needs = {} }
	local chunk = host.load(module.source, path)
	table.insert(chain, module)
	local ok, value = pcall(chunk)
	table.remove(chain)
	if not ok then
		error(value, 0)
	end
	module.value = value
	loaded[path] = module
	return module
end

function require(name: string)
	local from = host.caller() or "execute"
	if string.sub(from, 1, 1) ~= "/" then
		if from ~= "execute" and from ~= "loadstring" and string.sub(tostring(name), 1, 1) == "." then
			host.raise(`'{name}' starts at {from}, which is no file of this world; write a path from /source`)
		end
		from = "/source/execute"
	end
	local path = resolve(name, from)
	local chain = loading[coroutine.running()] or {}
	loading[coroutine.running()] = chain

	local module = loaded[path]
	if not (module and isCurrent(module, {})) then
		module = run(path, chain)
	end
	if #chain > 0 then
		chain[#chain].needs[module] = true
	end
	return module.value
end
