-- `task`, for threads and promises, and `tasks`, for the calls that have started them.
local host = ...

local FRAME = 1 / 60

local checked = host.checked
local sleep = checked(host.sleep)
-- The function that each delayed thread will run. Until then the thread has no place of its own.
local delayed = setmetatable({}, { __mode = "k" })
-- A script holds only the key, so it cannot change a promise's state.
local promises = setmetatable({}, { __mode = "k" })

local function checkMayPause(name: string)
	if not coroutine.isyieldable() then
		host.raise(`{name} cannot pause inside a metamethod or a callback such as table.sort's`)
	end
end

task = {}

function task.wait(seconds: number?): number
	checkMayPause("task.wait")
	local started = host.now()
	sleep(seconds or FRAME, coroutine.running())
	coroutine.yield()
	-- The clock counts whole nanoseconds, and rounding must not make a pause look shorter than it was.
	return math.round((host.now() - started) * 1e9) / 1e9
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
	delayed[thread] = work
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

function task.status(thread: thread): string
	return coroutine.status(thread)
end

function task.active(): number
	return #host.sleepers()
end

-- Gives a promise, and the function that settles it with a value or else with a problem.
function host.promise()
	local promise, state = table.freeze({}), { waiting = {} }
	promises[promise] = state
	return promise, function(value: any, problem: string?)
		local waiting = state.waiting
		state.value, state.problem, state.waiting = value, problem, nil
		for _, thread in waiting do
			if coroutine.status(thread) == "suspended" then
				task.spawn(thread)
			end
		end
	end
end

function task.await(promise)
	local state = promises[promise]
	if not state then
		host.raise("task.await takes a promise, such as shell.runAsync gives")
	end
	if state.waiting then
		checkMayPause("task.await")
		table.insert(state.waiting, coroutine.running())
		repeat
			coroutine.yield()
		until not state.waiting
	end
	if state.problem then
		host.raise(state.problem)
	end
	return state.value
end

function vfs.readAsync(path: string, options)
	local promise, settle = host.promise()
	local ok, result = pcall(host.read, path, options)
	settle(if ok then result else nil, if ok then nil else host.describe(result))
	return promise
end

local cancel = checked(host.cancel)
tasks = {
	list = checked(host.tasks),
	status = checked(host.status),
	result = checked(host.result),
	logs = checked(host.logs),
	restart = checked(host.restart),
}

function tasks.cancel(id: number): boolean
	local wasActive, thread = cancel(id)
	if thread and coroutine.status(thread) == "suspended" then
		coroutine.close(thread)
	end
	return wasActive
end

function tasks.threads()
	local threads = {}
	for place, sleeper in host.sleepers() do
		local path, line = host.caller(sleeper.thread)
		if not path and delayed[sleeper.thread] then
			path, line = debug.info(delayed[sleeper.thread], "sl")
		end
		threads[place] = { taskId = sleeper.taskId, at = path and `{path}:{line}` }
	end
	return threads
end
