-- What only a test file's Luau has: its methods, `assertEqual`, and clocks that follow the simulated time.
local host = ...

local MAX_SHOWN_ENTRIES = 20
local MAX_SHOWN_DEPTH = 4

local clock, time, date = os.clock, os.time, os.date

function os.clock(): number
	return clock() + host.now()
end

function os.time(moment): number
	return if moment then time(moment) else time() + math.floor(host.now())
end

function os.date(format: string?, moment: number?)
	return date(format, moment or os.time())
end

local function keyText(key: any, show): string
	return if type(key) == "string" and string.match(key, "^[%a_][%w_]*$") then key else `[{show(key)}]`
end

-- A value as it would be written in Luau.
local function show(value: any, depth: number?): string
	if type(value) == "string" then
		local quoted = string.gsub(string.format("%q", value), "\\\n", "\\n")
		local function escaped(byte: string): string
			return string.format("\\x%02x", string.byte(byte))
		end
		return if utf8.len(quoted) then quoted else (string.gsub(quoted, "[\128-\255]", escaped))
	elseif type(value) == "buffer" then
		return `buffer.fromstring({show(buffer.tostring(value))})`
	elseif type(value) ~= "table" then
		return tostring(value)
	elseif depth == MAX_SHOWN_DEPTH then
		return "{…}"
	end
	local function showInner(inner: any): string
		return show(inner, (depth or 0) + 1)
	end
	local entries = {}
	for place, key in host.sortedKeys(value) do
		if place > MAX_SHOWN_ENTRIES then
			entries[place] = "…"
			break
		end
		local text = showInner(rawget(value, key))
		entries[place] = if key == place then text else `{keyText(key, showInner)} = {text}`
	end
	return `\{{table.concat(entries, ", ")}}`
end

-- The way to the first place where two values differ, and what each has there. Nothing if they are equal.
local function difference(actual: any, expected: any, compared): (string?, any, any)
	local areBuffers = type(actual) == "buffer" and type(expected) == "buffer"
	if actual == expected or (areBuffers and buffer.tostring(actual) == buffer.tostring(expected)) then
		return nil
	elseif type(actual) ~= "table" or type(expected) ~= "table" then
		return "", actual, expected
	end
	-- A table may be inside itself.
	compared[actual] = compared[actual] or {}
	if compared[actual][expected] then
		return nil
	end
	compared[actual][expected] = true
	for _, side in { expected, actual } do
		for _, key in host.sortedKeys(side) do
			local way, inActual, inExpected = difference(rawget(actual, key), rawget(expected, key), compared)
			if way then
				local step = keyText(key, show)
				return (if step == key then "." else "") .. step .. way, inActual, inExpected
			end
		end
	end
	return nil
end

-- Not built in, so that a test may have its own function of this name.
rawset(host.globals, "assertEqual", function(...)
	local actual, expected, message = ...
	if select("#", ...) < 2 then
		host.raise("assertEqual takes two values: the actual one, and the expected one")
	end
	local way, inActual, inExpected = difference(actual, expected, {})
	if way then
		local place = if way == "" then "" else `\n  at {way}: {show(inActual)} is not {show(inExpected)}`
		host.raise(`{message or "the values differ"}\n  actual:   {show(actual)}\n  expected: {show(expected)}{place}`)
	end
end)

local tests, hasOnlyOne = {}, false

-- A file returns its tests by name, or its only test. Gives their names.
function host.methods.loadTests(params): { string }
	local path, nameOfOnlyTest = params[1], params[2]
	local returned = host.load(vfs.read(path), path)()
	if type(returned) == "function" then
		returned, hasOnlyOne = { [nameOfOnlyTest] = returned }, true
	end
	if type(returned) ~= "table" or next(returned) == nil then
		error(`{path} returns no tests; end it with return \{ ["a name"] = function() … end }`, 0)
	end
	local names = {}
	for place, key in host.sortedKeys(returned) do
		names[place], tests[place] = tostring(key), returned[key]
	end
	return names
end

function host.methods.runTest(place: number)
	if type(tests[place]) ~= "function" then
		error(`it is a {type(tests[place])}, and a test is a function`, 0)
	end
	local returned, problem = tests[place]()
	local path, line = debug.info(tests[place], "sl")
	if returned == false or (returned == nil and problem ~= nil) then
		error(`{path}:{line}: the test returned {returned}{if problem == nil then "" else `, {show(problem)}`}`, 0)
	end
	if type(returned) == "table" and hasOnlyOne and type(select(2, next(returned))) == "function" then
		error(`{path}:{line}: it returned tests, which have not run; return their table from the file itself`, 0)
	end
end

function host.methods.compile(paths: { string })
	for _, path in paths do
		loadstring(vfs.read(path), path)
		task.wait()
	end
end
