local pathfinding = require("./init")

local start, goal = { x = 1, y = 1 }, { x = 3, y = 1 }

return {
	["goes around a wall"] = function()
		local path = pathfinding.find(pathfinding.grid({ ".#.", "..." }), start, goal)
		assert(#path == 5 and path[1].x == 1 and path[3].y == 2 and path[5].x == 3)
	end,
	["gives nil when there is no way"] = function()
		assert(pathfinding.find(pathfinding.grid({ ".#.", ".#." }), start, goal) == nil)
	end,
}
