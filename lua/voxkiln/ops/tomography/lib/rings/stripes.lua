-- The default method of remove_rings: an offset for each sound pixel, and a verdict on the others.
local frames = require("lib.frames")
local kit = require("voxkiln.kit")
local array, launch, volume = kit.array, kit.launch, kit.volume

local stripes = {}

stripes.MOST_RADIUS = 50
local GROUPS = 24 -- of consecutive views, each averaged
local PIXEL_FLOATS = 14 -- in the template's Pixel

-- A frame with each pixel's excess, which is NaN for one that is bad.
---@param projections Volume
---@param radius integer
---@return Volume
local function find(projections, radius)
  local k, size = kit.kernels("tomography/rings"), projections.size
  local pixels, groups = size.x * size.y, math.min(launch.divide_up(size.z, 2), GROUPS)
  local values <close> = projections:astype({ dtype = "f32" })
  local means <close> = array.empty("f32", pixels * groups)
  local prominences <close> = array.empty("f32", pixels * groups)
  local found <close> = array.empty("f32", pixels * PIXEL_FLOATS)
  local excess <close> = array.empty("f32", pixels)
  local frame = volume.empty(kit.grid.bare(size.x, size.y, 1), "f32")
  local shape, grouped = launch.threads(pixels), { size.x, size.y, groups }
  k.profile:launch(shape, means, found, values, pixels, size.z, groups)
  k.find_prominences:launch(launch.threads(#means), prominences, means, #means, size.x, radius)
  k.find_offsets:launch(shape, found, means, prominences, grouped, radius)
  k.find_drifts:launch(shape, found, prominences, grouped)
  k.find_spikes:launch(shape, found, values, size)
  k.find_round_parts:launch(shape, found, { size.x, size.y }, radius)
  k.diagnose:launch(shape, excess, found, means, size, radius)
  k.refine:launch(shape, frame, excess, found, { size.x, size.y }, radius)
  return frame
end

-- Subtracts a frame from each view, and interpolates whatever is then not finite.
---@param views Volume
---@param frame Volume
---@return Volume
function stripes.correct(views, frame)
  local values <close> = views:astype({ dtype = "f32" })
  local out = volume.empty(views.grid, "f32")
  local k = kit.kernels("tomography/rings").correct
  k:launch(launch.elements(out.voxels), out, values, out.size, frame)
  return out
end

---@param projections Volume
---@param o {radius: integer, report: boolean}
---@return Volume
---@return table? found
function stripes.remove(projections, o)
  local converted = projections.dtype == "f32" and 0 or projections.size.z
  local memory = 4 * (2 * GROUPS + PIXEL_FLOATS + 2 + converted)
  local frame <close> = frames.by_rows("remove_rings", projections, memory, function(rows)
    return find(rows, o.radius)
  end)
  local out = frames.by_views("remove_rings", projections, function(views)
    return stripes.correct(views, frame)
  end)
  local bad = o.report and frame.voxels - kit.summarize(frame).valid
  return out, bad and { interpolated = bad, replaced = 0 } or nil
end

return stripes
