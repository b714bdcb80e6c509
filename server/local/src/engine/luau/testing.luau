-- `luau_test`: runs the world's `*.test.luau` files.
local host = ...

local WHOLE_FILE = "(the file itself)"

-- As `pcall`, but an error in a thread that ends meanwhile counts too.
local function attempt(work): (boolean, any)
	local ok, result = xpcall(work, host.explain)
	local threadError = host.takeThreadError()
	if ok and threadError then
		return false, threadError
	end
	return ok, result
end

-- A file returns its tests by name, or its only test. One that returns neither is itself a test.
local function runFile(path: string, wanted: (string) -> boolean, record)
	local source = ""
	local ok, cases = attempt(function()
		source = vfs.read(path)
		return host.load(source, path)()
	end)
	if ok and type(cases) == "function" then
		cases = { [WHOLE_FILE] = cases }
	end
	if not ok or type(cases) ~= "table" then
		-- A file that fails to load has no list of tests, so a wanted one is looked for in its text.
		if wanted(if ok then "" else source) then
			record(path, WHOLE_FILE, ok, cases)
		end
		return
	end
	for _, name in host.sortedKeys(cases) do
		if wanted(tostring(name)) then
			-- The pause gives each test the whole time limit.
			task.wait(0)
			record(path, name, attempt(cases[name]))
		end
	end
end

function host.methods.luau_test(params)
	local started = os.clock()
	local filter = string.lower(params.filter or "")
	local report = { passed = 0, failed = 0, tests = {} }

	local function record(file: string, name: string, ok: boolean, problem: any)
		report[if ok then "passed" else "failed"] += 1
		local reason = if ok then nil else host.show(problem)
		if params.list_passed or not ok then
			table.insert(report.tests, { file = file, name = name, ok = ok, error = reason })
		end
	end

	-- Copies elsewhere, and libraries' own tests, run only for a filter that names their path.
	for _, path in if params.file then { params.file } else host.endingIn(".test.luau") do
		local isNamed = #filter > 1 and string.sub(string.lower(path), 1, #filter) == filter
		if isNamed or string.match(path, "^/source/") then
			runFile(path, function(name)
				return string.find(string.lower(`{path} {name}`), filter, 1, true) ~= nil
			end, record)
		end
	end

	report.total = report.passed + report.failed
	report.ok = report.failed == 0 and report.total > 0
	report.durationMs = host.milliseconds(started)
	if report.failed > 0 then
		report.message = `{report.failed} of {report.total} tests failed.`
	elseif report.total == 0 then
		local cause = if filter == "" then "No test ran." else "No test matches the filter."
		report.message = `{cause} Tests are in files named *.test.luau under /source; see the guide 'testing'.`
	end
	return report
end
