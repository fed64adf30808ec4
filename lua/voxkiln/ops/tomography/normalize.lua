local errors = require("voxkiln.errors")
local grid = require("voxkiln.grid")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local vector = require("voxkiln.vector")
local volume = require("voxkiln.volume")
local vox = require("voxkiln")

-- One f32 frame: the mean of a stack, or a number everywhere.
---@param frames Volume|number
---@param name string
---@param size Vector of the projections
---@return Volume
local function mean_frame(frames, name, size)
  local one = grid.new({ size = { size.x, size.y, 1 } })
  if type(frames) == "number" then
    return vox.volume({ like = one, fill = frames })
  elseif frames.size.x ~= size.x or frames.size.y ~= size.y then
    errors.fail(
      "%s is %s, but the projections have %d columns and %d rows",
      name,
      vector.join(frames.size, " x "),
      size.x,
      size.y
    )
  end
  local mean = volume.empty(one, "f32")
  kernel
    .builtin("tomography/normalize", { T = frames.dtype }).average
    :launch(launch.elements(mean.voxels), mean, frames, mean.voxels, frames.size.z)
  return mean
end

vox.operation({
  name = "normalize",
  summary = "Turns a detector's counts into line integrals: -log((counts - dark) / (flat - dark)).",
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
      help = "what a pixel at or below its dark is taken to have let through",
    },
  },
  returns = "an f32 volume",
  example = [[
    local counts = vox.volume{size={2, 1, 1}, dtype="u16", data={1100, 600}}
    local p = counts:normalize{flat=1100, dark=100}
    assert(p:get(0) == 0 and math.abs(p:get(1) - math.log(2)) < 1e-6)
  ]],
  ---@param counts Volume
  ---@param o {flat: Volume|number, dark: Volume|number, min_transmission: number}
  ---@return Volume
  run = function(counts, o)
    local flat <close> = mean_frame(o.flat, "flat", counts.size)
    local dark <close> = mean_frame(o.dark, "dark", counts.size)
    if flat:mean() < dark:mean() then
      errors.fail(
        "the flat (mean %g) is darker than the dark (mean %g); are they the right way round?",
        flat:mean(),
        dark:mean()
      )
    end
    local out = volume.empty(counts.grid, "f32")
    kernel
      .builtin("tomography/normalize", { T = counts.dtype }).normalize
      :launch(launch.elements(out.voxels), out, counts, out.size, flat, dark, o.min_transmission)
    return out
  end,
})
