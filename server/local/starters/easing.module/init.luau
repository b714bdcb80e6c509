type Curve = (number) -> number

local OVERSHOOT = 1.70158

local easing = {}

function easing.linear(t: number): number
	return t
end

-- Derives the `out` and `inOut` forms from the `in` form.
local function family(name: string, curve: Curve)
	easing["in" .. name] = curve
	easing["out" .. name] = function(t)
		return 1 - curve(1 - t)
	end
	easing["inOut" .. name] = function(t)
		return if t < 0.5 then curve(2 * t) / 2 else 1 - curve(2 - 2 * t) / 2
	end
end

family("Quad", function(t)
	return t ^ 2
end)
family("Cubic", function(t)
	return t ^ 3
end)
family("Sine", function(t)
	return 1 - math.cos(t * math.pi / 2)
end)
family("Back", function(t)
	return t * t * ((OVERSHOOT + 1) * t - OVERSHOOT)
end)

function easing.between(from, to, t: number, curve: Curve?)
	return from + (to - from) * (curve or easing.linear)(math.clamp(t, 0, 1))
end

return easing
