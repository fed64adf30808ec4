local kit = require("voxkiln.kit")
local resampling = require("lib.resampling")
local vox = require("voxkiln")
local grid, vector = kit.grid, kit.vector

-- A grid with the same centre and, as nearly as whole voxels allow, the same extent.
---@param from Grid
---@param o {spacing: Vector?, size: Vector?}
---@return Grid
local function rescaled(from, o)
  local size = o.size
    or vector.build(function(axis)
      return math.max(1, math.floor(from.size[axis] * from.spacing[axis] / o.spacing[axis] + 0.5))
    end)
  local spacing = o.spacing
    or vector.build(function(axis)
      return from.spacing[axis] * from.size[axis] / size[axis]
    end)
  local first = vector.build(function(axis)
    return (from.size[axis] - 1 - (size[axis] - 1) * spacing[axis] / from.spacing[axis]) / 2
  end)
  return grid.new({ size = size, spacing = spacing, origin = grid.to_world(from, first) }, from)
end

vox.operation({
  name = "resample",
  summary = "Samples a volume on another grid.",
  description = [[
    Give like, spacing or size. The last two keep the volume's centre and extent. Nothing is
    smoothed first, so blur before shrinking a lot. `linear` gives f32, or f64 from f64 and from 32-
    and 64-bit integers, and `nearest` keeps the type. Devices agree exactly.
  ]],
  options = {
    like = { type = "grid", optional = true, help = "the new grid, anywhere in the world" },
    spacing = { type = "numbers", optional = true, above = 0, help = "the new voxel size" },
    size = { type = "size", optional = true, above = 0, help = "the new voxel counts" },
    method = {
      choices = { "linear", "nearest" },
      optional = true,
      help = "by default linear, but nearest for labels (u32) and masks (u8 of 0 and 1)",
    },
    outside = {
      type = "value",
      optional = true,
      help = "beyond the volume; by default its minimum",
    },
    stream = kit.options.stream,
  },
  results = { "volume" },
  stream = true,
  example = [[
    local thick = vox.volume{size={8, 8, 2}, spacing={1, 1, 4}}
    assert(thick:resample{spacing=1}.size.z == 8)
  ]],
  run = function(v, o)
    if (o.like and 1 or 0) + (o.spacing and 1 or 0) + (o.size and 1 or 0) ~= 1 then
      kit.fail("needs exactly one of like=, spacing= and size=")
    end
    local g = o.like or rescaled(v.grid, o)
    grid.check_units(v.unit, g.unit)
    local method = o.method or (kit.volume.is_mask_or_labels(v) and "nearest" or "linear")
    local outside = o.outside or (o.like and v:min() or 0) -- only `like` can reach outside
    return (o.stream and resampling.streamed or resampling.whole)(v, g, method, outside)
  end,
})
