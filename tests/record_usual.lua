-- Writes templates/usual.variants: the variants of the built-ins that everyday work on the usual
-- types needs, on a GPU and on the CPU. Run it through `./dev usual`.
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local paths = require("voxkiln.base.paths")
local variant_list = require("voxkiln.front.precompile.variant_list")
local product = require("voxkiln")

-- What this script and the demo take for the product, so as to tell their expressions from those of
-- built-in operations.
local vox, is_own_map = setmetatable({}, { __index = product }), false
function vox.map(...)
  is_own_map = true
  local result = product.map(...)
  is_own_map = false
  return result
end

local function look_at(v)
  v:min()
  v:histogram()
  v:percentile({ q = 99 })
  v:crop({ from = { 1, 1, 1 }, size = { 8, 8, 8 } })
  v:resample({ spacing = 2 })
  v:astype({ dtype = "f32" })
  v:picture({ scale_bar = true })
  v:render({ size = { 16, 16 } })
end

-- What the viewer's page first asks for: a slice, and a frame in each way that it may draw one.
local function view(v)
  local respond = require("voxkiln.front.view.routes")
  local showing = { scene = require("voxkiln.front.view.scene").new(v, {}), version = 1 }
  local q = { version = "1", size = "16,16", corner = "0,0,0", right = "1,0,0", down = "0,1,0" }
  q.azimuth, q.elevation, q.up, q.zoom, q.look_at = "30", "20", "0,0,1", "1", "16,16,16"
  q.t0 = "1,0,0,0,200,1,16777215"
  for mode = 0, 1 do
    q.l0 = ("1,0,200,1,%d,0,0,0"):format(mode)
    for _, name in ipairs({ "scene", "slice", "frame" }) do
      respond(showing, name, q, function() end)
    end
  end
end

local function segment(v)
  v:median({ radius = 1 })
  v:gaussian({ sigma = 2 })
  v:h_maxima({ h = 20 })
  v:isosurface({ level = 100 })
  local smooth = v:gaussian({ sigma = 1 })
  local mask = smooth:threshold({ above = smooth:otsu() })
  v:threshold({ above = v:otsu() }):label():measure({ intensity = v })
  return mask
end

local function analyse(mask)
  mask:opening({ radius = 1 }):closing({ radius = 1 }):fill_holes():count()
  mask:remove_small({ min_voxels = 8 }):clear_border()
  mask:local_thickness():mean()
  mask:split({ h = 1 }):measure()
  local surface = mask:isosurface({ level = 0.5, closed = true }):smooth()
  surface:voxelize({ resolution = 16 })
end

local function reconstruct(v)
  local scan = { detector = { 48, 48 }, views = 16 }
  local parallel = vox.parallel(scan)
  scan.source_to_axis, scan.axis_to_detector = 400, 100
  for _, geometry in ipairs({ parallel, vox.cone(scan) }) do
    v:project({ geometry = geometry }):remove_rings():fbp({ geometry = geometry, extend = false })
  end
  v:linearize({ coefficients = { 1, 0.1 } })
  local counts = v:astype({ dtype = "u16" })
  counts:normalize({ flat = counts, dark = counts:slice({ z = 0 }) * 0 })
end

-- Rays cross a tilted part along each of its axes. On a GPU, a single row has a kernel of its own,
-- as have views that are far apart.
local function project_tilted(v)
  local tilted = v:with({ direction = { { 2, 2, -1 }, { -1, 2, 2 }, { 2, -1, 2 } } })
  for _, rows in ipairs({ 1, 48 }) do
    tilted:project({ geometry = vox.parallel({ detector = { 48, rows }, views = 90 }) })
  end
end

-- The zingers of a scan with few views are sought within each, and of others between views.
local function write_scans(v)
  local files = {}
  for i, views in ipairs({ 12, 90 }) do
    local lines = v:project({ geometry = vox.parallel({ detector = { 48, 48 }, views = views }) })
    local counts = (lines / lines:max()):add_noise({ photons = 3e4, counts = true })
    files[i] = os.tmpname()
    os.remove(files[i])
    files[i] = files[i] .. ".nrrd"
    counts:astype({ dtype = "u16" }):write(files[i])
  end
  return files
end

-- The demo has the rest of a whole job. What it writes is left out, but not what makes it.
local function inspect()
  local write = assert(require("voxkiln.declare.registry").find("write"))
  local run = write.run
  function write.run(value, path, o)
    return path:find("counts") and run(value, path, o) or nil -- which the demo reads, and removes
  end
  local demo = paths.folder(paths.templates) .. "/examples/inspect_part.lua"
  arg = { [0] = demo, "size=64" } -- luacheck: ignore 121
  local globals = setmetatable({ print = type }, { __index = _G })
  function globals.require(name)
    return name == "voxkiln" and vox or require(name)
  end
  assert(loadfile(demo, "t", globals))()
end

local list = arg[1] or paths.usual_variants
os.remove(list)
local note, save = variant_list.recorder(list)

-- A size is no part of the variant, and that of a mesh's values may differ among machines.
local function of_any_size(state)
  local params = {}
  for name, value in pairs(state.params) do
    params[name] = name:find("^N[XYZ]$") and 1 or value
  end
  return { origin = state.origin, instance = state.instance, params = params }
end

-- One line for each launch-time variant. A script's own expressions and kernels are not usual.
local is_noted = {}
local function note_once(state)
  local name = state.origin.builtin
  local key = name and name .. state.instance .. core.template_fill(state.template, state.params)
  if key and not is_noted[key] and not (is_own_map and name == "core/map") then
    is_noted[key] = true
    note(name == "core/map" and of_any_size(state) or state)
  end
end

local waves = "100 + 90 * sin(x / 3) * sin(y / 4) * sin(z / 5)"
local field = vox.map(waves, {}, { like = vox.grid({ size = { 32, 32, 32 } }) })
local scans = write_scans(vox.phantom({ like = field }))
for _, is_for_cpu in ipairs({ true, false }) do
  kernel.record(note_once, is_for_cpu)
  for _, dtype in ipairs({ "u8", "u16", "f32" }) do
    local v = field:astype({ dtype = dtype })
    look_at(v)
    view(v)
    analyse(segment(v))
  end
  view(field:threshold({ above = 100 }))
  view((field:threshold({ above = 150 }):label()))
  reconstruct(field)
  project_tilted(field)
  for i, scan in ipairs(scans) do
    vox.reconstruct_scan(scan, { arc = 180, flat = 3e4, roll = i == 2, quiet = true })
  end
  inspect()
end
for _, scan in ipairs(scans) do
  os.remove(scan)
end
save()
