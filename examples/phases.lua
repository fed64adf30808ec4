-- From a noisy scan to the share of each phase.
--
--   voxkiln run examples/phases.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Denoises a scan, divides it into phases by grey value, and finds their fractions.",
  description = [[
    Without PATH, it makes a rock of its own. The results go to the current folder: NAME_phases.csv
    has a row for each phase, darkest first, NAME_phases.nrrd has their labels, and NAME_phases.png
    shows the middle slice as it was, denoised, and in phases.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
  },
  options = {
    classes = { type = "integer", range = { 2, 16 }, default = 3, help = "how many phases" },
    strength = { type = "finite", range = { 0, 10 }, default = 1, help = "of denoising, or 0" },
    mask = { type = "path", optional = true, help = "a volume that is 0 outside the sample" },
  },
})

local AROUND = { radius = 1 } -- a voxel's neighbours

---@param grid Grid
---@param seed integer
---@return Volume noise whose standard deviation is 1
local function noise(grid, seed)
  return 100 * vox.volume({ like = grid }):add_noise({ photons = 1e4, seed = seed })
end

-- Pores, grains and a dense mineral, with a scanner's blur and noise.
---@return Volume
local function rock()
  local grid = vox.grid({ size = { 128, 128, 32 }, spacing = 2, unit = "um" })
  local smooth = { sigma = 4, border = "wrap" }
  local a, b = noise(grid, 1):gaussian(smooth), noise(grid, 2):gaussian(smooth)
  local grey = vox.map("a < -0.8 ? 40 : b > 1 ? 180 : 100", { a = a / a:std(), b = b / b:std() })
  local shares = {}
  for i, count in ipairs((grey:histogram({ bins = 3 }))) do
    shares[i] = ("%.4f"):format(count / grey.voxels)
  end
  print("made a rock whose true fractions are " .. table.concat(shares, ", "))
  return grey:gaussian({ sigma = 0.6 }) + 20 * noise(grid, 3)
end

---@param scan Volume
---@param inside Volume?
---@return Volume
local function denoise(scan, inside)
  local level = args.strength > 0 and scan:noise_level({ mask = inside }) or 0
  if level == 0 then
    return scan
  end
  print(("the noise level is %.4g"):format(level))
  return scan:nl_means({ h = 0.6 * args.strength * level, sigma = level, search = 3 })
end

-- Where each voxel lies between its darkest neighbour, at -1, and its brightest, at 1.
---@param clean Volume
---@return Volume
local function standing_of(clean)
  local low <close> = clean:erode(AROUND)
  local high <close> = clean:dilate(AROUND)
  local rule = "high > low ? (2 * v - low - high) / (high - low) : 1"
  return vox.map(rule, { v = clean, low = low, high = high }, { dtype = "f32" })
end

-- A voxel partway up an edge is a mixture of two phases, so it is kept out of the histogram.
---@param clean Volume
---@param standing Volume
---@param inside Volume?
---@return number[]
local function find_levels(clean, standing, inside)
  local inputs = { standing = standing, inside = inside or 1 }
  local pure <close> = vox.map("abs(standing) > 0.5 && inside", inputs, { dtype = "u8" })
  return clean:multi_otsu({ classes = args.classes, mask = pure })
end

-- Where a dark phase meets a bright one, the mixture passes for a film of those in between. So a
-- voxel that touches both a darker and a brighter phase goes to the one that is nearer in grey.
---@param phases Volume
---@param standing Volume
---@return Volume
local function remove_films(phases, standing)
  local darker <close> = vox.map("p > 0 ? p : 255", { p = phases }, { dtype = "u8" }):erode(AROUND)
  local brighter <close> = phases:dilate(AROUND)
  local inputs = { p = phases, darker = darker, brighter = brighter, standing = standing }
  local rule = "darker < p && p < brighter ? (standing > 0 ? brighter : darker) : p"
  return vox.map(rule, inputs, { dtype = "u32" })
end

---@param phases Volume
---@param scan Volume
---@param levels number[]
---@return DataTable
local function fractions(phases, scan, levels)
  local rows, total = {}, phases:count()
  for i, phase in ipairs(phases:measure({ intensity = scan })) do
    rows[i] = {
      phase = phase.label,
      fraction = phase.voxels / total,
      volume = phase.volume,
      unit = phase.unit,
      mean = phase.mean,
      std = phase.std,
      above = levels[phase.label - 1],
      at_most = levels[phase.label],
    }
  end
  local columns = { "phase", "fraction", "volume", "unit", "mean", "std", "above", "at_most" }
  return vox.table(rows, { columns = columns })
end

-- The middle slices of three volumes, side by side.
---@param ... Volume
---@return Volume
local function side_by_side(...)
  local panels = {}
  for i, v in ipairs({ ... }) do
    local slice, width = v:slice({ z = v.size.z // 2 }), v.size.x
    local before, after = { (i - 1) * width, 0, 0 }, { (3 - i) * width, 0, 0 }
    local placed = slice:pad({ width = before, after = after })
    panels[("abc"):sub(i, i)] = placed:with({ origin = { 0, 0, 0 } })
  end
  return vox.map("a + b + c", panels)
end

local scan = args.path and vox.read(args.path) or rock()
local inside = args.mask and vox.read(args.mask)
local name = (args.path or "rock"):match("([^/]*)/*$"):match("^[^.*?]+") or "scan"
print(scan)

local clean = denoise(scan, inside)
local standing = standing_of(clean)
local levels = find_levels(clean, standing, inside)
local phases = remove_films(clean:classify({ levels = levels, first = 1, mask = inside }), standing)
local found = fractions(phases, scan, levels)
print(found)

found:write(name .. "_phases.csv")
phases:astype({ dtype = "u8" }):write(name .. "_phases.nrrd")
local nothing = vox.volume({ like = phases:slice({ z = 0 }), dtype = "u8" })
side_by_side(scan, clean, clean):picture({
  overlay = side_by_side(nothing, nothing, phases),
  window = scan:percentile({ q = { 0.5, 99.5 }, mask = inside }),
  zoom = math.max(1, 400 // math.max(scan.size.x, scan.size.y)),
}):write(name .. "_phases.png")
print(("wrote %s_phases.csv, %s_phases.nrrd and %s_phases.png"):format(name, name, name))
