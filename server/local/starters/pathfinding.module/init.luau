export type Cell = { x: number, y: number }
export type IsOpen = (x: number, y: number) -> boolean

local STEPS = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } }

local pathfinding = {}

function pathfinding.grid(rows: { string }): IsOpen
	return function(x, y)
		local row = rows[y]
		return row ~= nil and x >= 1 and x <= #row and string.sub(row, x, x) ~= "#"
	end
end

-- Searches from the goal, so that following the links from the start gives the path in order.
function pathfinding.find(isOpen: IsOpen, start: Cell, goal: Cell): { Cell }?
	if not isOpen(goal.x, goal.y) then
		return nil
	end
	local queue = { { x = goal.x, y = goal.y } }
	local seen = { [vector.create(goal.x, goal.y, 0)] = true }
	local head = 1
	while queue[head] do
		local node = queue[head]
		head += 1
		if node.x == start.x and node.y == start.y then
			local path = {}
			while node do
				table.insert(path, { x = node.x, y = node.y })
				node = node.onward
			end
			return path
		end
		for _, step in STEPS do
			local x, y = node.x + step[1], node.y + step[2]
			local key = vector.create(x, y, 0)
			if not seen[key] and isOpen(x, y) then
				seen[key] = true
				table.insert(queue, { x = x, y = y, onward = node })
			end
		end
	end
	return nil
end

return pathfinding
