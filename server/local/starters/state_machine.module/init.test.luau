local StateMachine = require("./init")

return {
	["takes only the events of its state"] = function()
		local opener
		local door = StateMachine.new("closed", {
			closed = { on = { push = "open" } },
			open = {
				enter = function(who)
					opener = who
				end,
			},
		})
		assert(not door:send("pull") and door.state == "closed")
		assert(door:send("push", "wind") and door.state == "open" and opener == "wind")
		assert(not door:can("push"))
	end,
	["refuses a transition to nowhere"] = function()
		assert(not pcall(StateMachine.new, "a", { a = { on = { go = "b" } } }))
	end,
}
