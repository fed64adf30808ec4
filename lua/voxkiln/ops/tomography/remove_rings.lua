local frames = require("lib.frames")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local array, launch, volume = kit.array, kit.launch, kit.volume

local GROUPS = 24 -- of consecutive views, each averaged

-- A frame with each pixel's excess, which is NaN for one that is stuck.
---@param projections Volume
---@param radius integer
---@return Volume
local function find_stripes(projections, radius)
  local kernels, size = kit.kernels("tomography/rings"), projections.size
  local pixels, groups = size.x * size.y, math.min(launch.divide_up(size.z, 2), GROUPS)
  local values <close> = projections:astype({ dtype = "f32" })
  local means <close> = array.empty("f32", pixels * groups)
  local activity <close> = array.empty("f32", pixels)
  local excess <close> = array.empty("f32", pixels)
  local stripes = volume.empty(kit.grid.bare(size.x, size.y, 1), "f32")
  local shape = launch.threads(pixels)
  kernels.profile:launch(shape, means, activity, values, pixels, size.z, groups)
  kernels.diagnose:launch(shape, excess, means, activity, { size.x, size.y, groups }, radius)
  kernels.refine:launch(shape, stripes, excess, { size.x, size.y }, radius)
  return stripes
end

vox.operation({
  name = "remove_rings",
  summary = "Removes the sinogram stripes that cause ring artefacts.",
  description = [[
    It takes line integrals. It subtracts each detector pixel's median offset from its neighbours in
    the row. Stuck pixels and values that are not finite are interpolated from their neighbours. A
    real ring about the axis that is thinner than `radius` is weakened too.
  ]],
  options = {
    radius = {
      type = "integer",
      default = 5,
      range = { 1, 50 },
      help = "the widest stripe to remove, in columns",
    },
  },
  results = { { type = "volume", help = "an f32 volume" } },
  stream = true,
  example = [[
    local striped = vox.map("z + 0.5 * (x == 9)", {}, {like=vox.grid{size={20, 1, 8}}})
    assert(striped:remove_rings():get(9, 0, 3) == 3)
  ]],
  ---@param o {radius: integer}
  run = function(projections, o)
    local memory = 4 * (GROUPS + 3 + (projections.dtype == "f32" and 0 or projections.size.z))
    local stripes <close> = frames.by_rows("remove_rings", projections, memory, function(rows)
      return find_stripes(rows, o.radius)
    end)
    return frames.by_views("remove_rings", projections, function(views)
      local values <close> = views:astype({ dtype = "f32" })
      local out = volume.empty(views.grid, "f32")
      local k = kit.kernels("tomography/rings").correct
      k:launch(launch.elements(out.voxels), out, values, out.size, stripes, o.radius)
      return out
    end)
  end,
})
