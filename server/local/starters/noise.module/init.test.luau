local noise = require("./init")

return {
	["a seed decides the values"] = function()
		assert(noise.fractal(3, 5, { seed = 1 }) == noise.fractal(3, 5, { seed = 1 }))
		assert(noise.fractal(3, 5, { seed = 1 }) ~= noise.fractal(3, 5, { seed = 2 }))
	end,
	["heights are in range, varied and smooth"] = function()
		local rows = noise.heightmap(16, 8, { height = 30 })
		assert(#rows == 8 and #rows[1] == 16 and rows[1][1] ~= rows[8][16])
		for _, row in rows do
			for x, height in row do
				assert(height >= 0 and height <= 30 and math.abs(height - (row[x - 1] or height)) < 3)
			end
		end
	end,
}
