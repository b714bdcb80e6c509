-- `shell`: a command as a promise, or as a handle with streams. Either way it runs in another process.
local host = ...

local MAX_HANDLES = 256
-- A multiple of 4, so that each piece is base64 by itself.
local PIECE = 256 * 1024

local startShell = host.checked(host.startShell)
local sessions, lastHandle = {}, 0

local function checkCommand(name: string, command: any)
	if type(command) ~= "string" then
		host.raise(`shell.{name} takes a command line, as a string`)
	end
end

shell = {}

function shell.runAsync(command: string)
	checkCommand("runAsync", command)
	local promise, settle = host.promise()
	local function onEnd(reply, problem: string?)
		local decode = base64.decode
		settle(reply and { stdout = decode(reply.stdout), stderr = decode(reply.stderr), exitCode = reply.exit_code }, problem)
	end
	startShell(command, "", coroutine.create(onEnd))
	return promise
end

-- Without an input, a command that turns out to read it is refused.
local function launch(session, input: string?)
	session.input = nil
	local function onEnd(reply, problem: string?)
		session.reply, session.problem = reply, problem
	end
	session.errand = startShell(session.command, input, coroutine.create(onEnd))
end

local function sessionOf(handle: number)
	return sessions[handle] or host.raise(`there is no shell handle {handle}; shell.start gives one`)
end

-- The shell needs all of its input at the start, so a command that may read it waits for its end.
function shell.start(command: string, isInteractive: boolean?): number
	checkCommand("start", command)
	if isInteractive then
		host.raise("this engine has no interactive shell")
	end
	local session = { command = command, input = {}, offset = 0, mayRead = host.mayReadInput(command) }
	if not session.mayRead then
		-- The caller may be about to give the whole input.
		task.defer(function()
			if session.input then
				launch(session, nil)
			end
		end)
	end
	lastHandle += 1
	sessions[lastHandle], sessions[lastHandle - MAX_HANDLES] = session, nil
	return lastHandle
end

function shell.write(handle: number, bytes: string, isLast: boolean?): boolean
	local session = sessionOf(handle)
	if session.input then
		table.insert(session.input, bytes)
		if isLast then
			launch(session, table.concat(session.input))
		end
	end
	return true
end

function shell.read(handle: number)
	local session = sessionOf(handle)
	local reply, first = session.reply or { stdout = "", stderr = "" }, session.offset + 1
	if session.problem then
		host.raise(session.problem)
	elseif session.reply then
		session.offset += PIECE
	end
	return {
		stdoutBase64 = string.sub(reply.stdout, first, session.offset),
		stderrBase64 = string.sub(reply.stderr, first, session.offset),
		exitCode = if session.offset >= math.max(#reply.stdout, #reply.stderr) then reply.exit_code else nil,
		wantsInput = session.mayRead and session.input ~= nil,
	}
end

function shell.interrupt(handle: number)
	local session = sessionOf(handle)
	if not session.reply then
		host.stopErrand(session.errand or 0)
		session.input, session.reply = nil, { stdout = "", stderr = "", exit_code = 130 }
	end
end

function shell.close(handle: number)
	shell.interrupt(handle)
	sessions[handle] = nil
end
