local color_bar = require("lib.color_bar")
local colormaps = require("lib.colormaps")
local draw_scale_bar = require("lib.scale_bar")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local launch, volume = kit.launch, kit.volume

local COLORS = {
  red = { 1, 0, 0 },
  green = { 0, 1, 0 },
  blue = { 0, 0, 1 },
  cyan = { 0, 1, 1 },
  magenta = { 1, 0, 1 },
  yellow = { 1, 1, 0 },
}
local BY_LABEL = { -1, -1, -1 }

---@class Cut
---@field axis string that the slice is across
---@field index integer
---@field right string the axis that runs to the right
---@field down string

---@param v Volume
---@param o table
---@return Cut
local function choose_cut(v, o)
  local axis = o.x and "x" or o.y and "y" or "z"
  if (o.x and o.y) or (axis ~= "z" and o.z) then
    kit.fail("takes one of x, y and z")
  end
  local index = o[axis] or v.size[axis] // 2
  if index < 0 or index >= v.size[axis] then
    kit.fail("%s must be from 0 to %d, not %d", axis, v.size[axis] - 1, index)
  end
  local right, down = ("xyz"):gsub(axis, ""):match("(.)(.)")
  return { axis = axis, index = index, right = right, down = down }
end

-- What holds the slice in memory, and the cut through that. Close it.
---@param v Volume
---@param cut Cut
---@return Volume
---@return Cut
local function in_memory(v, cut)
  if v.streamed then
    return v:slice({ [cut.axis] = cut.index }), { axis = "z", index = 0, right = "x", down = "y" }
  end
  return volume.share(v), cut
end

---@param v Volume
---@param cut Cut
---@param finite_only boolean
---@return Volume
local function take_slice(v, cut, finite_only)
  local size = v.size
  local steps = { x = 1, y = size.x, z = size.x * size.y }
  local columns, rows = size[cut.right], size[cut.down]
  local plane = volume.empty(kit.grid.bare(columns, rows, 1), "f64")
  local first, right, down = cut.index * steps[cut.axis], steps[cut.right], steps[cut.down]
  local take = kit.kernels("io/picture", { T = v.dtype }).take_slice
  take:launch(launch.elements(plane.voxels), plane, columns, rows, v, first, right, down,
    finite_only)
  return plane
end

---@param overlay Volume
---@param cut Cut
---@return Volume
local function take_overlay(overlay, cut)
  local held <close>, through = in_memory(overlay, cut)
  return take_slice(held, through, false)
end

-- The range of the slice's finite values. A slice of one value is white if that is above 0.
---@param v Volume
---@param cut Cut
---@return number low
---@return number high
local function find_window(v, cut)
  local plane <close> = take_slice(v, cut, true)
  local summary = kit.summarize(plane)
  if summary.min < summary.max then
    return summary.min, summary.max
  end
  return 0, summary.max > 0 and summary.max or 1
end

-- A mask is whatever has one value besides 0, in the whole volume, so that all its slices agree.
---@param o table
---@return number[]
local function choose_color(o)
  if o.color or not o.overlay then
    return COLORS[o.color] or o.color or COLORS.red
  end
  local summary = kit.summarize(o.overlay)
  return summary.sum == summary.nonzero * summary.max and COLORS.red or BY_LABEL
end

---@param axis string
---@return Parameter
local function position(axis)
  return { type = "integer", optional = true, help = ("the slice at this %s"):format(axis) }
end

vox.operation({
  name = "picture",
  summary = "Shows one slice, with a colour map, a mask or labels over it, and its scales.",
  description = [[
    The slice is the middle one in z, unless x, y or z says which. Of the other two axes, the first
    runs to the right and the second down. Pixels are square whatever the spacing, and each shows
    the nearest voxel. An overlay with one value besides 0 is red, and otherwise each label has a
    colour of its own, the same in every picture. NaN is black.
  ]],
  options = {
    x = position("x"),
    y = position("y"),
    z = position("z"),
    window = {
      type = "interval",
      optional = true,
      help = "the values at the ends of the colour map, by default the slice's range",
    },
    colormap = {
      type = "choice|list",
      choices = colormaps.NAMES,
      default = "grey",
      help = "by name, or evenly spaced {r, g, b}",
    },
    scale_bar = {
      type = "boolean|finite",
      default = false,
      above = 0,
      help = "true for a round length, or its length in world units",
    },
    color_bar = color_bar.option,
    overlay = { type = "aligned", optional = true, help = "a mask or labels" },
    color = {
      type = "choice|vector",
      choices = kit.sorted_keys(COLORS),
      range = { 0, 1 },
      optional = true,
      help = "one colour for all of the overlay, by name or as red, green and blue",
    },
    opacity = { type = "number", default = 0.6, range = { 0, 1 }, help = "of the overlay" },
    zoom = { type = "finite", default = 1, above = 0, help = "pixels on a voxel's shorter side" },
  },
  results = { "picture" },
  stream = true,
  example = [[
    local v = vox.volume{size={2, 1, 1}, dtype="u16", spacing={1, 2, 1}, data={100, 900}}
    local p = v:picture{zoom=8}
    assert(p.size[1] == 16 and p.size[2] == 16 and p:get(15, 0) == 255)
    p:write("slice.png")
  ]],
  run = function(v, o)
    local cut = choose_cut(v, o)
    if o.window and o.window[1] == o.window[2] then
      kit.fail("window must have its low below its high")
    end
    local thickness = v.size
    thickness[cut.axis] = 1
    kit.check_limits({ shear = "warn" }, { kit.grid.new({ size = thickness }, v.grid) })
    local pixel = math.min(v.spacing[cut.right], v.spacing[cut.down]) / o.zoom
    local function pixels(axis)
      return math.max((v.size[axis] * v.spacing[axis] / pixel + 0.5) // 1, 1)
    end
    local result = kit.picture.empty(pixels(cut.right), pixels(cut.down))
    local held <close>, through = in_memory(v, cut)
    local low, high = table.unpack(o.window or { find_window(held, through) })
    local plane <close> = take_slice(held, through, false)
    local overlay <close> = o.overlay and take_overlay(o.overlay, cut) or false
    local width, height = table.unpack(result.size)
    local map <close> = colormaps.upload(o.colormap)
    local kernels = kit.kernels("io/picture", { T = v.dtype })
    kernels.paint:launch(launch.elements(width * height), result, width, height, plane, overlay,
      plane.size.x, plane.size.y, low, high, map, #map // 3, choose_color(o), o.opacity)
    if o.scale_bar then
      local extent = v.size[cut.right] * v.spacing[cut.right]
      draw_scale_bar(result, extent, v.unit, o.scale_bar ~= true and o.scale_bar or nil)
    end
    return color_bar.beside(result, o, { map = map, low = low, high = high })
  end,
})
