-- What a format says of a volume before any voxel is read, and reading the volume from that.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.grid")
local vector = require("voxkiln.vector")
local volume = require("voxkiln.volume")

local header = {}

-- Whoever makes one has checked that the file is large enough for it.
---@class Header
---@field size integer[]
---@field dtype string
---@field spacing? number[] z may be unknown
---@field origin? number[]
---@field direction? number[][]
---@field unit? string
---@field channels? integer
---@field channel_names? string[]
---@field times? integer
---@field series? integer how many the file has; `open` has chosen one with header.choose
---@field swapped? "yxz"|"zyx" the order in which the file has the axes, if x is not fastest
---@field queue fun(loader: Loader, planes: Planes) tells the loader how to decode them

-- Planes as they lie in the file, counted from 0.
---@class Planes
---@field first integer
---@field count integer
---@field step integer
---@field channel integer
---@field time integer

local NOUNS = {
  channel = { "channel", "channels" },
  time = { "time point", "time points" },
  series = { "series", "series" },
}
local MOST_LISTED = 12

-- The user's choice among `count`, which is needed if there are several.
---@param path string
---@param option "channel"|"time"|"series"
---@param chosen integer?
---@param count integer
---@param names? string[]
---@return integer
function header.choose(path, option, chosen, count, names)
  if (chosen and chosen < count) or (not chosen and count == 1) then
    return chosen or 0
  elseif count == 1 then
    formats.fail(path, "it has one %s, so %s can only be 0", NOUNS[option][1], option)
  end
  local listed = {}
  for i = 1, math.min(#(names or {}), MOST_LISTED) do
    listed[i] = ("\n  %s=%d  %s"):format(option, i - 1, (assert(names)[i]:gsub("%c", " ")))
  end
  local problem = "it has %d %s; choose one with %s=, from 0 to %d%s"
  return formats.fail(
    path,
    problem,
    count,
    NOUNS[option][2],
    option,
    count - 1,
    table.concat(listed)
  )
end

---@param path string
---@param h Header
---@param o table
---@return Grid
function header.grid(path, h, o)
  local spacing = h.spacing and { h.spacing[1], h.spacing[2], h.spacing[3] }
  if spacing and not spacing[3] then
    spacing[3] = h.size[3] > 1 and spacing[1] or 1
    if h.size[3] > 1 and not o.spacing and (h.unit or spacing[1] ~= 1) then
      core.note(("%s gives no z spacing, so that of x is used; spacing= sets it"):format(path))
    end
  end
  local fields =
    { size = h.size, spacing = spacing, origin = h.origin, direction = h.direction, unit = h.unit }
  local g = formats.make(path, grid.new, fields)
  g = o.unit and grid.convert(g, o.unit) or g
  if not o.spacing then
    return g
  end
  local is_in_voxels = not h.unit and g.spacing == vector.new(1, 1, 1)
  local origin = vector.build(function(axis)
    return g.origin[axis] * (is_in_voxels and o.spacing[axis] or 1)
  end)
  return grid.new({ spacing = o.spacing, origin = origin }, g)
end

-- The grid of every `step`th voxel of a region.
---@param path string
---@param whole Grid
---@param from Vector
---@param size Vector?
---@param step Vector
---@return Grid
local function region(path, whole, from, size, step)
  size = size
    or vector.build(function(axis)
      return math.max(whole.size[axis] - from[axis], 1)
    end)
  local counts, spacing = {}, {}
  for axis = 1, 3 do
    if size[axis] > whole.size[axis] - from[axis] then
      local problem = "the region of size %s from %s reaches outside its %s voxels"
      formats.fail(path, problem, size, from, vector.join(whole.size, " x "))
    end
    counts[axis], spacing[axis] =
      (size[axis] - 1) // step[axis] + 1, 1.0 * whole.spacing[axis] * step[axis]
  end
  return grid.new({ size = counts, spacing = spacing, origin = grid.to_world(whole, from) }, whole)
end

---@param v Vector
---@param order string?
---@return integer[]
local function in_file_order(v, order)
  return vector.build(function(axis)
    return v[(order or "xyz"):sub(axis, axis)]
  end)
end

-- `o` holds the options of vox.read.
---@param path string
---@param h Header
---@param o table
---@return Volume
function header.read(path, h, o)
  header.choose(path, "series", o.series, h.series or 1)
  local channel = header.choose(path, "channel", o.channel, h.channels or 1, h.channel_names)
  local time = header.choose(path, "time", o.time, h.times or 1)
  local corner, every = o.from or vector.new(0, 0, 0), o.step or vector.new(1, 1, 1)
  local g = region(path, header.grid(path, h, o), corner, o.size, every)

  local from, size = in_file_order(corner, h.swapped), in_file_order(g.size, h.swapped)
  local step = in_file_order(
    vector.build(function(axis)
      return math.min(every[axis], h.size[axis]) -- so that strides cannot overflow
    end),
    h.swapped
  )
  local stored <close> = volume.empty(grid.new({ size = size }), h.dtype)
  local loader <close> = core.loader_open(stored, {
    x = from[1],
    y = from[2],
    width = size[1],
    height = size[2],
    step_x = step[1],
    step_y = step[2],
  })
  h.queue(
    loader,
    { first = from[3], count = size[3], step = step[3], channel = channel, time = time }
  )
  core.loader_run(loader)
  local turned <close> = h.swapped and stored:permute({ axes = h.swapped })
  return volume.share(turned or stored, g)
end

return header
