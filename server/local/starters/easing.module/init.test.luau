local easing = require("./init")

return {
	["every curve runs from 0 to 1"] = function()
		for name, curve in easing do
			if name ~= "between" then
				assert(math.abs(curve(0)) < 1e-9 and math.abs(curve(1) - 1) < 1e-9, name)
			end
		end
	end,
	["between follows the curve and clamps"] = function()
		assert(easing.between(0, 100, 0.5, easing.inQuad) == 25)
		assert(easing.between(0, 100, 0.5, easing.outQuad) == 75)
		assert(easing.between(vector.zero, vector.one, 7) == vector.one)
	end,
}
