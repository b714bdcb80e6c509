-- `search_tools` and `use_tool`, over the built-in toolboxes and the world's `*.toolbox.luau` files.
local host = ...

local MAX_MATCHES = 200

local function grep(pattern: string, folder: string?)
	local matches = {}
	for _, path in vfs.walk(folder or "/source") do
		for number, line in string.split(vfs.read(path), "\n") do
			if string.find(line, pattern) then
				table.insert(matches, { path = path, line = number, text = string.sub(line, 1, 200) })
				if #matches == MAX_MATCHES then
					return { matches = matches, truncated = true }
				end
			end
		end
	end
	return { matches = matches, truncated = false }
end

local function check(folder: string?)
	local report = { checked = 0, errors = {} }
	for _, path in vfs.walk(folder or "/source") do
		if string.match(path, "%.luau?$") then
			local _, problem = loadstring(vfs.read(path), path)
			report.checked += 1
			report.errors[#report.errors + 1] = problem
		end
	end
	return report
end

local function exports(name: string)
	local module = require(name)
	if type(module) ~= "table" then
		return typeof(module)
	end
	local types = {}
	for key, value in pairs(module) do
		types[key] = typeof(value)
	end
	return types
end

local function tool(description: string, args: { string }, run)
	return { description = description, args = args, run = run }
end

local BUILT_IN = {
	files = {
		description = "Look through the world's files",
		tools = {
			tree = tool("List every file under a folder", { "folder?" }, function(folder)
				return vfs.walk(folder or "/source")
			end),
			grep = tool("Search files for lines that match a Luau pattern", { "pattern", "folder?" }, grep),
		},
	},
	modules = {
		description = "Inspect Luau modules",
		tools = {
			check = tool("Find syntax errors in scripts without running them", { "folder?" }, check),
			exports = tool("Require a module and list what it exports", { "module" }, exports),
		},
	},
	tasks = {
		description = "Manage background tasks and threads",
		tools = {
			list = tool("List background tasks with their status", {}, tasks.list),
			threads = tool("List waiting threads, such as loops, and the calls that started them", {}, tasks.threads),
			cancel = tool("Stop a background task, or the threads that a call started", { "taskId" }, tasks.cancel),
			restart = tool("Restart Luau: stop all threads, and forget globals and modules", {}, tasks.restart),
		},
	},
}

local function loadToolbox(path: string)
	local toolbox = require(path)
	local valid = type(toolbox) == "table" and type(toolbox.tools) == "table"
	for _, entry in if valid then toolbox.tools else {} do
		valid = valid and type(entry) == "table" and type(entry.run) == "function"
	end
	return if valid then toolbox else error(path .. " must return { tools = { name = { run = f } } }", 0)
end

-- The world's own come first, so that a library's never takes the place of one.
local function toolboxFiles(): { string }
	local own, ofLibraries = {}, {}
	for _, path in host.toolboxFiles() do
		if string.match(path, "^/source/") then
			table.insert(if string.match(path, "^/source/libs/@") then ofLibraries else own, path)
		end
	end
	return table.move(ofLibraries, 1, #ofLibraries, #own + 1, own)
end

-- All toolboxes by name, and what is wrong with those that do not load.
local function discover()
	local toolboxes, problems, taken = table.clone(BUILT_IN), {}, table.clone(BUILT_IN)
	for _, path in toolboxFiles() do
		local name = string.match(path, "([^/]+)%.toolbox%.luau$")
		if name and taken[name] then
			table.insert(problems, `{path} is left out: another toolbox is named '{name}'`)
		elseif name then
			-- One that does not load keeps its name too, or a copy would run in its place.
			taken[name] = true
			local ok, result = pcall(loadToolbox, path)
			if ok then
				toolboxes[name] = result
			else
				table.insert(problems, host.show(result))
			end
		end
	end
	return toolboxes, if #problems > 0 then problems else nil
end

local function pick(toolboxes, problems: { string }?, name: string?)
	if name and not toolboxes[name] then
		local known = table.concat(host.sortedKeys(toolboxes), ", ")
		local broken = if problems then ". Not loaded: " .. table.concat(problems, "; ") else ""
		error(`no toolbox '{name}'; there are: {known}{broken}`, 0)
	end
	return if name then { [name] = toolboxes[name] } else toolboxes
end

-- The tools that share the most words with the query come first.
local function search(toolboxes, query: string)
	local hits, rank = {}, {}
	for boxName, toolbox in toolboxes do
		for name, entry in toolbox.tools do
			local text = string.lower(`{boxName} {name} {entry.description or ""}`)
			local score = if query == "" then 1 else 0
			for word in string.gmatch(string.lower(query), "%w+") do
				score += if string.find(text, word, 1, true) then 1 else 0
			end
			if score > 0 then
				local hit = { toolbox = boxName, tool = name, description = entry.description, args = entry.args }
				rank[hit] = { score = score, text = text }
				table.insert(hits, hit)
			end
		end
	end
	table.sort(hits, function(first, second)
		local a, b = rank[first], rank[second]
		return if a.score == b.score then a.text < b.text else a.score > b.score
	end)
	return hits
end

function host.methods.search_tools(params)
	local toolboxes, problems = discover()
	if params.query or params.toolbox then
		local hits = search(pick(toolboxes, problems, params.toolbox), params.query or "")
		local shown = table.move(hits, 1, math.min(#hits, params.limit or 20), 1, {})
		return { tools = shown, total = #hits, problems = problems }
	end
	local overview = {}
	for index, name in host.sortedKeys(toolboxes) do
		local toolbox = toolboxes[name]
		overview[index] = { name = name, description = toolbox.description, tools = host.sortedKeys(toolbox.tools) }
	end
	return { toolboxes = overview, problems = problems }
end

local function invoke(call)
	local toolboxes, problems = discover()
	local boxName, name = string.match(call.tool, "^(.+)%.([^.]+)$")
	name = name or call.tool
	local owners = {}
	for owner, toolbox in pick(toolboxes, problems, call.toolbox or boxName) do
		owners[#owners + 1] = if toolbox.tools[name] then owner else nil
	end
	if #owners == 0 then
		error(`no tool '{call.tool}'; search_tools lists those that exist`, 0)
	elseif #owners > 1 then
		error(`'{name}' is in several toolboxes ({table.concat(owners, ", ")}); name one as toolbox`, 0)
	end
	local args = call.args or {}
	return toolboxes[owners[1]].tools[name].run(table.unpack(args, 1, table.maxn(args)))
end

tools = {}

function tools.use(toolbox: string, name: string, ...)
	return invoke({ toolbox = toolbox, tool = name, args = { ... } })
end

local function use(call)
	local started = os.clock()
	local ok, result = pcall(invoke, call)
	local reply = { ok = ok, tool = call.tool, durationMs = host.milliseconds(started) }
	reply[if ok then "value" else "error"] = if ok then result else host.show(result)
	return reply
end

local function useInOrder(calls)
	local results = {}
	for index, call in calls do
		results[index] = use(call)
		if not results[index].ok then
			break
		end
	end
	return results
end

local function useTogether(calls)
	local results, pending = {}, #calls
	for index, call in calls do
		task.spawn(function()
			results[index] = use(call)
			pending -= 1
		end)
	end
	while pending > 0 do
		task.wait()
	end
	return results
end

function host.methods.use_tool(params)
	if not params.calls then
		return use(params)
	end
	for _, call in params.calls do
		call.toolbox = call.toolbox or params.toolbox
	end
	local results = (if params.mode == "parallel" then useTogether else useInOrder)(params.calls)
	local ok = true
	for _, result in results do
		ok = ok and result.ok
	end
	return { batch = true, mode = params.mode, ok = ok, ran = #results, total = #params.calls, results = results }
end
