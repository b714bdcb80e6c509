-- One turn of a command's streams, in any engine: gives it input, and collects what it has printed.
-- Older engines have only `shell.runAsync`, so the other functions are looked up in a way that their checker allows.
local ENOUGH_BASE64 = 256 * 1024
local INPUT_PIECE = 32 * 1024
local PATIENCE = 0.25

local start, write, read, close = rawget(shell, "start"), rawget(shell, "write"), rawget(shell, "read"), rawget(shell, "close")

-- A text that is not UTF-8 would not survive the reply.
local function runWhole(command: string)
	local run = task.await(shell.runAsync(command))
	if type(run) == "table" and type(run.stdout) == "string" and not utf8.len(run.stdout) then
		local hex = string.gsub(run.stdout, ".", function(byte)
			return string.format("%02x", string.byte(byte))
		end)
		return { stdoutHex = hex, stderr = run.stderr, exitCode = run.exitCode }
	end
	return run
end

local function give(handle, input: string, isLast: boolean)
	for first = 1, math.max(#input, if isLast then 1 else 0), INPUT_PIECE do
		local last = first + INPUT_PIECE - 1
		local since = os.clock()
		while not write(handle, string.sub(input, first, last), isLast and last >= #input) do
			-- The command may be waiting for its output to be read, or have ended.
			if os.clock() - since > PATIENCE then
				return first - 1, false
			end
			task.wait()
		end
	end
	return #input, isLast
end

local function turn(handle, input: string, isLast: boolean, mayHaveMore: boolean)
	local reply = { handle = handle }
	reply.taken, reply.hasEndedInput = give(handle, input, isLast)
	local stdout, stderr, size, since = {}, {}, 0, os.clock()
	while size < ENOUGH_BASE64 do
		local piece = read(handle)
		local out, err = piece.stdoutBase64 or "", piece.stderrBase64 or ""
		table.insert(stdout, out)
		table.insert(stderr, err)
		size += #out + #err
		reply.wantsInput = piece.wantsInput
		if out == "" and err == "" then
			table.remove(stdout)
			table.remove(stderr)
			local waited, isOwedInput = os.clock() - since, mayHaveMore and not reply.hasEndedInput
			if type(piece.exitCode) == "number" then
				reply.exitCode = piece.exitCode
				close(handle)
				break
			elseif size > 0 or (isOwedInput and piece.wantsInput ~= false and (piece.wantsInput or input ~= "" or waited > PATIENCE)) then
				break
			end
			task.wait(math.min(waited / 20, 0.1))
		end
	end
	reply.stdoutBase64, reply.stderrBase64 = table.concat(stdout, " "), table.concat(stderr, " ")
	return reply
end

local function begin(command: string, mayHaveInput: boolean)
	if start then
		return turn(start(command, false), "", not mayHaveInput, mayHaveInput)
	end
	return if mayHaveInput then { takesNoInput = true } else runWhole(command)
end
