export type Options = { seed: number?, scale: number?, octaves: number?, persistence: number?, height: number? }

local noise = {}

function noise.fractal(x: number, y: number, options: Options?): number
	local settings: Options = options or {}
	-- The seed picks a slice of 3D noise. Whole coordinates are avoided: the noise is 0 there.
	local slice = ((settings.seed or 0) * 97.618034 + 0.37) % 256
	local frequency, amplitude = 1 / (settings.scale or 32), 1
	local sum, weight = 0, 0
	for octave = 1, settings.octaves or 4 do
		sum += amplitude * math.noise(x * frequency, y * frequency, slice + octave * 7.3)
		weight += amplitude
		frequency *= 2
		amplitude *= settings.persistence or 0.5
	end
	return math.clamp(sum / weight, -1, 1)
end

function noise.heightmap(width: number, depth: number, options: Options?): { { number } }
	local height = options and options.height or 1
	local rows = table.create(depth)
	for y = 1, depth do
		rows[y] = table.create(width)
		for x = 1, width do
			rows[y][x] = (noise.fractal(x, y, options) + 1) / 2 * height
		end
	end
	return rows
end

return noise
