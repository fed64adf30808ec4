local frames = require("lib.frames")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@param stack Volume
---@return Volume
local function average(stack)
  local mean = kit.volume.empty(kit.grid.bare(stack.size.x, stack.size.y, 1), "f32")
  local k = kit.kernels("tomography/normalize", { T = stack.dtype }).average
  k:launch(kit.launch.elements(mean.voxels), mean, stack, mean.voxels, stack.size.z)
  return mean
end

-- One f32 frame: the mean of a stack, or a number everywhere.
---@param stack Volume|number
---@param name string
---@param size Vector of the projections
---@return Volume
local function mean_frame(stack, name, size)
  if type(stack) == "number" then
    return vox.volume({ size = { size.x, size.y, 1 }, fill = stack })
  elseif stack.size.x ~= size.x or stack.size.y ~= size.y then
    kit.fail("%s is %s, but the projections have %d columns and %d rows",
      name, kit.vector.join(stack.size, " x "), size.x, size.y)
  end
  return frames.by_rows("normalize", stack, 4, average)
end

vox.operation({
  name = "normalize",
  summary = "Flat-field correction, to line integrals: -log((counts - dark) / (flat - dark)).",
  description = [[
    A stack of flats or darks is averaged. The result is always finite: a pixel whose flat is not
    above its dark gives 0, and remove_rings then fills it in from its neighbours.
  ]],
  options = {
    flat = { type = "volume|finite", help = "counts with the beam on and no object" },
    dark = { type = "volume|finite", default = 0, help = "counts with the beam off" },
    min_transmission = {
      type = "finite",
      default = 1e-6,
      range = { 1e-30, 1 },
      help = "used where counts are at or below the dark field",
    },
  },
  results = { { type = "volume", help = "an f32 volume" } },
  stream = true,
  example = [[
    local counts = vox.volume{size={2, 1, 1}, dtype="u16", data={1100, 600}}
    local p = counts:normalize{flat=1100, dark=100}
    assert(p:get(0) == 0 and math.abs(p:get(1) - math.log(2)) < 1e-6)
  ]],
  ---@param o {flat: Volume|number, dark: Volume|number, min_transmission: number}
  run = function(counts, o)
    local flat <close> = mean_frame(o.flat, "flat", counts.size)
    local dark <close> = mean_frame(o.dark, "dark", counts.size)
    if flat:mean() < dark:mean() then
      kit.fail(
        "the flat (mean %g) is darker than the dark (mean %g); are they the right way round?",
        flat:mean(), dark:mean())
    end
    return frames.by_views("normalize", counts, function(views)
      local out = kit.volume.empty(views.grid, "f32")
      local k = kit.kernels("tomography/normalize", { T = views.dtype }).normalize
      local shape = kit.launch.elements(out.voxels)
      k:launch(shape, out, views, out.size, flat, dark, o.min_transmission)
      return out
    end)
  end,
})
