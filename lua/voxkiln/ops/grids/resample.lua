local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local resampling = require("lib.resampling")
local upright = require("lib.upright")
local vox = require("voxkiln")
local grid, vector = kit.grid, kit.vector

-- A grid with the same centre and, as nearly as whole voxels allow, the same extent.
---@param from Grid
---@param o {spacing: Vector?, size: Vector?}
---@return Grid
local function rescaled(from, o)
  local size = o.size
    or vector.build(function(axis)
      if axis == 3 and from.size.z == 1 and o.spacing.z == o.spacing.x then
        return 1 -- one number for the spacing leaves an image 2D
      end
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

---@param v Volume
---@param o table
---@return Grid
local function target(v, o)
  local ways = (o.like and 1 or 0) + (o.spacing and 1 or 0) + (o.size and 1 or 0)
  if o.like and o.upright then
    kit.fail("takes like= or upright=, not both")
  elseif ways > 1 or (ways == 0 and not o.upright and not o.matrix) then
    kit.fail("needs exactly one of like=, spacing= and size=, or else upright=true or matrix=")
  elseif o.like then
    return o.like.unit and o.like or grid.new({ unit = v.unit }, o.like)
  end
  local g = o.upright and upright(v.grid, o.upright) or v.grid
  return ways == 1 and rescaled(g, o) or g
end

---@param v Volume
---@return "linear"|"nearest"
local function default_method(v)
  local is_named, look = kit.volume.is_mask_or_labels(v), kit.volume.looks_like(v)
  if is_named and look == "grey" then
    kit.warn_once('takes u32 as labels, but these look like grey values; give method="linear" to '
      .. 'interpolate them, or method="nearest"')
  elseif not is_named and look == "labels" then
    kit.warn_once("takes %s as grey values, but these look like labels, and blending makes false "
      .. 'ones; give method="nearest" to keep them, or method="linear"', v.dtype)
  end
  return is_named and "nearest" or "linear"
end

vox.operation({
  name = "resample",
  summary = "Samples a volume on another grid.",
  description = [[
    Give like, spacing or size. The last two keep the volume's centre and extent. `upright` removes
    shear, such as a gantry's tilt, alone or with spacing or size: the slices keep their planes, and
    the grid grows to hold them.

    `matrix` first moves the volume in the world, and alone it keeps the grid. `fit` is the second
    result of `register`, or the .csv file that the shell wrote it to.

    Nothing is smoothed first, so blur before shrinking a lot. `linear` and `cubic` give f32, or f64
    from f64 and from 32- and 64-bit integers, and `nearest` keeps the type. Devices agree exactly.

    `cubic` is the B-spline through the voxels, as SciPy's order 3 with the mode mirror. It blurs
    least, but overshoots at sharp edges. Within 14 voxels of NaN or infinity (26 in f64) it is
    linear, so that those do not spread. It needs room for two copies of the volume in floats.
  ]],
  options = {
    like = { type = "grid", optional = true, help = "the new grid, anywhere in the world" },
    spacing = { type = "numbers", optional = true, above = 0, help = "the new voxel size" },
    size = { type = "size", optional = true, above = 0, help = "the new voxel counts" },
    upright = {
      type = "boolean|choice",
      choices = { "world" },
      default = false,
      help = "true puts the axes at right angles, and world along the world's x, y and z",
    },
    matrix = { type = "list", optional = true, help = "rows of an affine map of its world" },
    fit = { type = "table|data table", optional = true, help = "from register, for its matrix" },
    method = {
      choices = { "linear", "nearest", "cubic" },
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
  cannot = { mixed_units = "refuse" },
  example = [[
    local thick = vox.volume{size={8, 8, 2}, spacing={1, 1, 4}}
    assert(thick:resample{spacing=1}.size.z == 8)
  ]],
  run = function(v, o)
    if o.fit and o.matrix then
      kit.fail("takes matrix= or fit=, not both")
    end
    o.matrix = o.matrix or o.fit and matrix.of_fit(o.fit)
    local g = target(v, o)
    local method = o.method or default_method(v)
    local reaches_out = o.like or o.upright or o.matrix
    local outside = o.outside or (reaches_out and v:min() or 0)
    local moved <close> = o.matrix
      and kit.volume.share(v, matrix.move_grid(matrix.read(o.matrix, "matrix"), v.grid))
    return (o.stream and resampling.streamed or resampling.whole)(moved or v, g, method, outside)
  end,
})
