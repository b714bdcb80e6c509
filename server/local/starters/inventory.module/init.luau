local Inventory = {}
Inventory.__index = Inventory

local function whole(amount: number?): number
	local value = amount or 1
	assert(value >= 0 and value % 1 == 0, "an amount is a whole number, 0 or more")
	return value
end

function Inventory.new(slots: number, stackSize: number?)
	return setmetatable({ slots = slots, stackSize = stackSize or 99, items = {} }, Inventory)
end

function Inventory:count(item: string): number
	return self.items[item] or 0
end

function Inventory:freeSlots(): number
	local free = self.slots
	for _, count in self.items do
		free -= math.ceil(count / self.stackSize)
	end
	return free
end

function Inventory:add(item: string, amount: number?): number
	local roomInLastStack = -self:count(item) % self.stackSize
	local added = math.min(whole(amount), roomInLastStack + self:freeSlots() * self.stackSize)
	if added > 0 then
		self.items[item] = self:count(item) + added
	end
	return added
end

function Inventory:remove(item: string, amount: number?): boolean
	local left = self:count(item) - whole(amount)
	if left >= 0 then
		self.items[item] = if left > 0 then left else nil
	end
	return left >= 0
end

return Inventory
