-- The globals that scripts see, on top of the functions of host.rs.
local host = ...

-- The file and line of a thread's innermost function that is not the engine's own.
function host.caller(thread: thread?): (string?, number?)
	for level = 1, 200 do
		local source, line = debug.info(thread or coroutine.running(), level, "sl")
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
		local ok, result, second = pcall(native, ...)
		if not ok then
			host.raise(host.describe(result))
		elseif second ~= nil then
			return result, second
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
log = { debug = logger("[debug] "), info = logger("[info] "), warn = warn, error = logger("[error] ") }

-- Shared by all scripts of the world. It is not the sandbox's own table, in which Luau would
-- resolve globals once, at load, and a waiting script would never see them change.
local builtins = _G
-- Scripts often use these names for things of their own, and the engine needs none of them.
local REPLACEABLE = { log = true, time = true, tools = true, base64 = true }
host.globals = setmetatable({}, {
	__index = builtins,
	__newindex = function(globals, name, value)
		if builtins[name] ~= nil and not REPLACEABLE[name] then
			host.raise(`'{name}' is built in and later scripts need it; use a local or another name`)
		end
		rawset(globals, name, value)
	end,
	__metatable = "locked",
})
rawset(host.globals, "_G", host.globals)

local function compile(source: string, name: string, globals)
	local ok, result = pcall(host.compile, source, name, globals or host.globals)
	if ok then
		return result
	end
	return nil, host.describe(result)
end

function loadstring(source: string, name: string?)
	return compile(source, name or "loadstring")
end

-- Raises a syntax error as it is: it already names its file and line.
function host.load(source: string, name: string, globals)
	local chunk, problem = compile(source, name, globals)
	return chunk or error(problem, 0)
end

-- As in Luau's own command line. mlua's refuses to collect in a sandbox.
function collectgarbage(option: string?): number?
	if option == "count" then
		return gcinfo()
	elseif option and option ~= "collect" then
		host.raise('collectgarbage takes "collect" or "count"')
	end
	return host.collect()
end

vfs = {}
for _, name in { "read", "write", "exists", "list", "walk", "mkdir", "remove" } do
	vfs[name] = checked(host[name])
end

json = { encode = checked(host.encode), decode = checked(host.decode) }

base64 = { encode = checked(host.toBase64), decode = checked(host.fromBase64) }

time = {}

function time.realtime(): number
	return os.clock()
end

-- On Zero `world.guid` is a function, and here a text. So that one text can be called.
getmetatable("").__call = function(text: string): string
	return if text == host.worldGuid then text else host.raise("attempt to call a string value")
end

world = {
	guid = host.worldGuid,
	name = checked(host.worldName),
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
	for key in next, map do
		table.insert(keys, key)
	end
	table.sort(keys, function(a, b)
		if type(a) ~= type(b) then
			return type(a) < type(b)
		end
		return if type(a) == "number" then a < b else tostring(a) < tostring(b)
	end)
	return keys
end
