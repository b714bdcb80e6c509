export type State = { on: { [string]: string }?, enter: ((...any) -> ())?, exit: ((...any) -> ())? }

local StateMachine = {}
StateMachine.__index = StateMachine

function StateMachine.new(initial: string, states: { [string]: State })
	assert(states[initial], `there is no state '{initial}'`)
	for name, state in states do
		for event, target in state.on or {} do
			assert(states[target], `'{event}' leads from '{name}' to '{target}', which is no state`)
		end
	end
	return setmetatable({ state = initial, states = states }, StateMachine)
end

function StateMachine:can(event: string): boolean
	local transitions = self.states[self.state].on
	return transitions ~= nil and transitions[event] ~= nil
end

function StateMachine:send(event: string, ...): boolean
	if not self:can(event) then
		return false
	end
	local old = self.states[self.state]
	if old.exit then
		old.exit(...)
	end
	self.state = old.on[event]
	local new = self.states[self.state]
	if new.enter then
		new.enter(...)
	end
	return true
end

return StateMachine
