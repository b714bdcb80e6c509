-- `shell.runAsync`, and `task.await` for the promise that it gives.
local host = ...

local startShell = host.checked(host.startShell)
-- A script holds only the key, so it cannot change a promise's state.
local states = setmetatable({}, { __mode = "k" })

shell = {}

function shell.runAsync(command: string)
	if type(command) ~= "string" then
		host.raise("shell.runAsync takes a command line, as a string")
	end
	local promise, state = table.freeze({}), { waiting = {} }
	states[promise] = state
	startShell(
		command,
		coroutine.create(function(reply, problem)
			state.result = reply and { stdout = reply.stdout, stderr = reply.stderr, exitCode = reply.exit_code }
			state.problem = problem
			local waiting = state.waiting
			state.waiting = nil
			for _, thread in waiting do
				if coroutine.status(thread) == "suspended" then
					task.spawn(thread)
				end
			end
		end)
	)
	return promise
end

function task.await(promise)
	local state = states[promise]
	if not state then
		host.raise("task.await takes the promise that shell.runAsync gives")
	end
	if state.waiting then
		if not coroutine.isyieldable() then
			host.raise("task.await cannot pause inside a metamethod or a callback such as table.sort's")
		end
		table.insert(state.waiting, coroutine.running())
		repeat
			coroutine.yield()
		until not state.waiting
	end
	if state.problem then
		host.raise(state.problem)
	end
	return state.result
end
