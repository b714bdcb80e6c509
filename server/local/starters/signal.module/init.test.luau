local Signal = require("./init")

return {
	["listeners hear events until they disconnect"] = function()
		local signal, heard = Signal.new(), {}
		local function hear(value)
			table.insert(heard, value)
		end
		local disconnect = signal:connect(hear)
		signal:once(hear)
		signal:fire("a")
		signal:fire("b")
		disconnect()
		signal:fire("c")
		assert(table.concat(heard) == "aab")
	end,
	["wait gives the next event's values"] = function()
		local signal = Signal.new()
		task.delay(0, signal.fire, signal, 42)
		assert(signal:wait() == 42)
	end,
}
