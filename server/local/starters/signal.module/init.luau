local Signal = {}
Signal.__index = Signal

function Signal.new()
	return setmetatable({ connections = {} }, Signal)
end

function Signal:connect(listener: (...any) -> ()): () -> ()
	local connection = { listener = listener }
	table.insert(self.connections, connection)
	return function()
		if connection.listener then
			connection.listener = nil
			table.remove(self.connections, table.find(self.connections, connection))
		end
	end
end

function Signal:once(listener: (...any) -> ()): () -> ()
	local disconnect
	disconnect = self:connect(function(...)
		disconnect()
		listener(...)
	end)
	return disconnect
end

function Signal:wait(): ...any
	local thread = coroutine.running()
	self:once(function(...)
		task.spawn(thread, ...)
	end)
	return coroutine.yield()
end

function Signal:fire(...)
	-- Listeners may connect and disconnect while this runs.
	for _, connection in table.clone(self.connections) do
		if connection.listener then
			task.spawn(connection.listener, ...)
		end
	end
end

return Signal
