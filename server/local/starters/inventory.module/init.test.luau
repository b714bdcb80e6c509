local Inventory = require("./init")

return {
	["fills stacks, then slots"] = function()
		local bag = Inventory.new(2, 10)
		assert(bag:add("arrow", 4) == 4 and bag:add("rope") == 1)
		assert(bag:add("arrow", 20) == 6 and bag:add("gem") == 0)
	end,
	["removes all or nothing"] = function()
		local bag = Inventory.new(1)
		bag:add("coin", 3)
		assert(not bag:remove("coin", 4) and bag:count("coin") == 3)
		assert(bag:remove("coin", 3) and bag:freeSlots() == 1)
	end,
}
