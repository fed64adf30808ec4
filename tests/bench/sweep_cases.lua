-- What sweep.lua runs. Each operation has its input, its plain options and the numbers to vary.
-- Choices, flags, connectivities and axes come from its declaration.
--
-- A series is {option, power, values...}: the work should grow with that power of the value, as
-- 2 * radius + 1 for a radius. A function stands for what it makes of the inputs. `growth` is that
-- power for the number of voxels. The options in `methods` choose other work, so they are timed but
-- not compared, and the option `except` is not varied.

local function input(name)
  return function(inputs)
    return inputs[name]
  end
end

local RADII = { "radius", 1, 1, 2, 3, 5, 10, 20 }
local BALLS = { "radius", 2, 1, 2, 3, 5, 10, 20, with = { shape = "ball" } }
local HEIGHTS = { "h", 0, 5, 20, 80 }
local SCAN = { geometry = input("geometry") }
local ITERATED = { geometry = input("geometry"), iterations = 2 }

local cases = {
  add_noise = { "lines", { photons = 1000 } },
  ambient_occlusion = { "grey", { rays = 16 }, { "rays", 1, 16, 64 }, except = "method" },
  astype = { "grey", { dtype = "f32" } },
  backproject = { "lines", SCAN, growth = 4 / 3 },
  cgls = { "lines", ITERATED, growth = 4 / 3 },
  clear_border = { "labels" },
  crop = { "grey", { from = { 1, 1, 1 } } },
  distance = { "mask" },
  fbp = { "lines", SCAN, growth = 4 / 3 },
  fill = { "grey", { value = 1 } },
  fill_holes = { "mask" },
  find_center = { "lines", SCAN },
  flip = { "grey", { axis = "z" } },
  gaussian = { "grey", { sigma = 1 }, { "sigma", 1, 1, 2, 3, 6, 12, 40 } },
  histogram = { "grey", {}, { "bins", 1, 256, 4096, 65536 } },
  isosurface = { "grey", { level = input("level") } },
  label = { "mask" },
  local_thickness = { "mask" },
  measure = { "labels" },
  median = { "grey", { radius = 1 }, { "radius", 3, 1, 2, 3, 5, 8 } },
  nonzero = { "mask" },
  normalize = { "grey", { flat = 255 } },
  pad = { "grey", { width = 3 } },
  paint = { "labels", { values = input("measures"), column = "volume" } },
  percentile = { "grey", { q = 50 } },
  project = { "grey", SCAN, growth = 4 / 3 },
  reconstruct = { "lowered", { limit = input("grey") }, except = "method" },
  remove_outliers = { "grey", { threshold = 100 }, { "radius", 3, 1, 2, 3 } },
  remove_rings = { "lines", {}, { "radius", 1, 5, 20, 50 }, except = "method" },
  remove_small = { "mask", { min_voxels = 50 } },
  render = { "grey" },
  resample = { "grey", { spacing = 1.3 } },
  select = { "labels", { labels = { 1, 2, 3 } } },
  sirt = { "lines", ITERATED, growth = 4 / 3 },
  slice = { "grey", { x = 3 } },
  smooth = { "mesh", {}, { "iterations", 1, 10, 100 } },
  split = { "mask", { h = 1 }, { "h", 0, 0.2, 1, 5 } },
  surfaces = { "labels" },
  threshold = { "grey", { above = input("level") } },
  transform = { "mesh", { scale = 2 } },
  voxelize = {
    "mesh",
    { resolution = 128 },
    { "resolution", 3, 128, 512 },
    methods = { mode = true, rule = true },
  },
  watershed = { "relief", { markers = input("labels") } },
}

for name in ([[copy count gradient local_maxima local_minima max mean min otsu permute picture
  profile replace_invalid std sum texture unique]]):gmatch("%S+") do
  cases[name] = { "grey" }
end
for name in ("area bounds enclosed_volume is_closed silhouette topology weld"):gmatch("%S+") do
  cases[name] = { "mesh", { resolution = name == "silhouette" and 512 or nil } }
end
for name in ("closing dilate erode opening top_hat"):gmatch("%S+") do
  cases[name] = { "grey", { radius = 2 } }
end
cases.dilate = { "grey", { radius = 2 }, RADII, BALLS }
cases.erode = { "mask", { radius = 2 }, RADII, BALLS }
for name in ("h extended suppress"):gmatch("%S+") do
  cases[name .. "_maxima"] = { "grey", { h = 20 }, name == "h" and HEIGHTS or nil }
  cases[name .. "_minima"] = { "grey", { h = 20 } }
end
cases.sample = { "mesh", { volume = input("grey") } }
cases.opacity = { "grey", { transfer = input("transfer") } }

-- These do no work that grows, or have rows of their own.
for name in ("color equals free get load set show stream totable view with write"):gmatch("%S+") do
  cases[name] = false
end

return cases
