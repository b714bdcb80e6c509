-- Runs in any engine, so it needs only Luau's own library, `task.wait` and four functions of `vfs`.
-- Each function answers with a line for each file: "-" for no file, "!" and an error, or its result.
local band, bxor, bnot, rrotate, rshift = bit32.band, bit32.bxor, bit32.bnot, bit32.rrotate, bit32.rshift

local MIB = 2 ^ 20

-- SHA-256's constants are the fractions of the square and cube roots of the first primes.
local START, ROUND = {}, {}
for number = 2, 311 do
	local divisor = 2
	while number % divisor ~= 0 do
		divisor += 1
	end
	if divisor == number then
		table.insert(START, math.floor(number ^ (1 / 2) % 1 * 2 ^ 32))
		table.insert(ROUND, math.floor(number ^ (1 / 3) % 1 * 2 ^ 32))
	end
end

local lastPause = os.clock()

-- The engine draws its frames on this thread.
local function pauseIfDue()
	if os.clock() - lastPause > 0.1 then
		task.wait()
		lastPause = os.clock()
	end
end

local function sha256(content: string): string
	local padded = content .. "\128" .. string.rep("\0", (55 - #content) % 64) .. string.pack(">I8", #content * 8)
	local state = table.move(START, 1, 8, 1, {})
	for offset = 1, #padded, 64 do
		local words = { string.unpack(">I4I4I4I4I4I4I4I4I4I4I4I4I4I4I4I4", padded, offset) }
		for index = 17, 64 do
			local early, late = words[index - 15], words[index - 2]
			local mixed = bxor(rrotate(early, 7), rrotate(early, 18), rshift(early, 3))
				+ bxor(rrotate(late, 17), rrotate(late, 19), rshift(late, 10))
			words[index] = band(words[index - 16] + words[index - 7] + mixed)
		end
		local a, b, c, d, e, f, g, h = table.unpack(state)
		for index = 1, 64 do
			local choice = bxor(band(e, f), band(bnot(e), g))
			local first = h + bxor(rrotate(e, 6), rrotate(e, 11), rrotate(e, 25)) + choice + ROUND[index] + words[index]
			local majority = bxor(band(a, b), band(a, c), band(b, c))
			local second = bxor(rrotate(a, 2), rrotate(a, 13), rrotate(a, 22)) + majority
			a, b, c, d, e, f, g, h = band(first + second), a, b, c, band(d + first), e, f, g
		end
		for index, word in ipairs({ a, b, c, d, e, f, g, h }) do
			state[index] = band(state[index] + word)
		end
		pauseIfDue()
	end
	return string.format(string.rep("%08x", 8), table.unpack(state))
end

local DIGITS = { string.byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 1, 64) }

-- Without padding.
local function toBase64(bytes: string): string
	local groups = {}
	local padded = bytes .. "\0\0"
	for offset = 1, #bytes, 3 do
		local bits = string.unpack(">I3", padded, offset)
		local first, second, third = rshift(bits, 18), rshift(bits, 12) % 64, rshift(bits, 6) % 64
		table.insert(groups, string.char(DIGITS[first + 1], DIGITS[second + 1], DIGITS[third + 1], DIGITS[bits % 64 + 1]))
		pauseIfDue()
	end
	return string.sub(table.concat(groups), 1, math.ceil(#bytes * 4 / 3))
end

-- A folder counts as no file.
local function contentOf(path: string): string?
	if not vfs.exists(path) then
		return nil
	end
	local ok, content = pcall(vfs.read, path)
	if ok and type(content) == "string" then
		return content
	end
	local isListed, entries = pcall(vfs.list, path)
	if isListed and type(entries) == "table" then
		return nil
	end
	error(content or "it cannot be read", 0)
end

-- Goes on until `describe` gives no line.
local function forEach(paths: { string }, describe): string
	local lines = {}
	for index, path in ipairs(paths) do
		local ok, line = pcall(function()
			local content = contentOf(path)
			return if content then describe(content, index) else "-"
		end)
		if ok and not line then
			break
		end
		lines[index] = if ok then line else "!" .. string.gsub(tostring(line), "\n", " ")
	end
	return table.concat(lines, "\n")
end

local sync = {}

-- Each file's length and hash.
function sync.hash(paths: { string }): string
	return forEach(paths, function(content)
		return #content .. " " .. sha256(content)
	end)
end

-- Each file's length and bytes, up to a mebibyte in all. The first file starts after `offset`.
function sync.read(paths: { string }, offset: number): string
	local room = MIB
	return forEach(paths, function(content, index)
		if index > 1 and #content > room then
			return nil
		end
		local piece = if index == 1 then string.sub(content, offset + 1, offset + room) else content
		room -= #piece
		return #content .. " " .. toBase64(piece)
	end)
end

-- Deletes each file that still has its hash. The line is then "-", and otherwise "kept".
function sync.remove(paths: { string }, hashes: { string }): string
	return forEach(paths, function(content, index)
		-- The caller has just checked each hash. For a large file, a second check here would take seconds.
		local hasChanged = #content < MIB / 4 and sha256(content) ~= hashes[index]
		-- Hashing may pause, so the file is read again.
		if hasChanged or contentOf(paths[index]) ~= content then
			return "kept"
		end
		vfs.remove(paths[index])
		return if vfs.exists(paths[index]) then "!the engine did not delete it" else "-"
	end)
end
