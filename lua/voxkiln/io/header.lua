-- What a format says of a volume before any voxel is read, and reading the volume from that.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local vector = kit.vector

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
---@field time_step? number seconds
---@field levels? integer how many its pyramid has; `open` has chosen one
---@field labels? string[] the names of the labels that are kept with it
---@field chunk_depth? integer planes that are decoded together
---@field series? integer how many the file has; `open` has chosen one with header.choose
---@field swapped? string the order of the axes in the file, fastest first, if it is not xyz
---@field encoded? RawData|false its voxels, if they are one stream that can only be read in order
---@field decoded_bytes? integer the length of that stream
---@field unpacked? ScratchFile where they are once they have been decoded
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
  return formats.fail(path, problem, count, NOUNS[option][2], option, count - 1,
    table.concat(listed))
end

-- The channels of a name. Case counts only if that leaves any.
---@param names string[]
---@param name string
---@return integer[]
local function channels_named(names, name)
  local exact, alike = {}, {}
  for i, own in ipairs(names) do
    if own:lower() == name:lower() then
      table.insert(own == name and exact or alike, i - 1)
    end
  end
  return exact[1] and exact or alike
end

---@param path string
---@param name string
---@param count integer
---@param names string[]?
local function refuse_name(path, name, count, names)
  if not names then
    local problem = "it does not name its channels, so channel= must be from 0 to %d, not '%s'"
    return formats.fail(path, problem, count - 1, name)
  end
  local nearest, all = errors.nearest(name, names), table.concat(names, ", "):gsub("%c", " ")
  local hint = nearest and ("; did you mean %s?"):format(nearest) or ""
  formats.fail(path, "it has no channel named %s, only %s%s", name, all, hint)
end

-- A number that is beyond the channels may be a name, such as a wavelength.
---@param path string
---@param h Header
---@param chosen integer|string|nil
---@return integer
local function choose_channel(path, h, chosen)
  local count, names = h.channels or 1, h.channel_names
  if not chosen or type(chosen) == "number" and chosen >= 0 and chosen < count then
    return header.choose(path, "channel", chosen --[[@as integer?]], count, names)
  end
  local found = channels_named(names or {}, tostring(chosen))
  if found[2] then
    formats.fail(path, "its channels %s are all named %s; choose one by its number",
      table.concat(found, " and "), chosen)
  elseif not found[1] and type(chosen) == "string" then
    refuse_name(path, chosen, count, names)
  end
  return found[1] or header.choose(path, "channel", count, count, names) -- which refuses it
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
  local fields = {
    size = h.size, spacing = spacing, origin = h.origin, direction = h.direction, unit = h.unit,
  }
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
local function region_grid(path, whole, from, size, step)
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

-- The voxels of a file that were asked for.
---@class Region
---@field grid Grid
---@field header Header
---@field corner integer[]
---@field step integer[]
---@field channel integer
---@field time integer

-- `o` holds the options of vox.read.
---@param path string
---@param h Header
---@param o table
---@return Region
function header.region(path, h, o)
  header.choose(path, "series", o.series, h.series or 1)
  local corner, every = o.from or vector.new(0, 0, 0), o.step or vector.new(1, 1, 1)
  return {
    header = h,
    channel = choose_channel(path, h, o.channel),
    time = header.choose(path, "time", o.time, h.times or 1),
    grid = region_grid(path, header.grid(path, h, o), corner, o.size, every),
    corner = corner,
    step = vector.build(function(axis)
      return math.min(every[axis], h.size[axis]) -- so that strides cannot overflow
    end),
  }
end

---@param region Region
---@param from integer[]
---@param size integer[]
---@param stored Volume
---@return Loader
local function open_loader(region, from, size, stored)
  local h = region.header
  local corner = vector.build(function(axis)
    return region.corner[axis] + from[axis] * region.step[axis]
  end)
  local start, step = in_file_order(corner, h.swapped), in_file_order(region.step, h.swapped)
  size = in_file_order(vector.copy(size), h.swapped)
  local loader = core.loader_open(stored, {
    x = start[1],
    y = start[2],
    width = size[1],
    height = size[2],
    step_x = step[1],
    step_y = step[2],
  })
  local planes = { first = start[3], count = size[3], step = step[3] }
  planes.channel, planes.time = region.channel, region.time
  h.queue(loader, planes)
  return loader
end

-- A loader for a box within the region, and the volume that it fills. Both are to be closed.
---@param region Region
---@param from integer[]
---@param size integer[]
---@return Loader
---@return Volume
function header.queue(region, from, size)
  local h = region.header
  local stored =
    kit.volume.empty(grid.new({ size = in_file_order(vector.copy(size), h.swapped) }), h.dtype)
  return open_loader(region, from, size, stored), stored
end

-- The box on its grid, once its loader has run.
---@param region Region
---@param stored Volume
---@param g Grid
---@return Volume
function header.finish(region, stored, g)
  local order = vector.build(function(axis)
    return (assert((region.header.swapped or "xyz"):find(("xyz"):sub(axis, axis))))
  end)
  return kit.volume.permute(stored, g, order)
end

-- The files that hold the region's voxels.
---@param region Region
---@return table<string, true>
function header.files(region)
  local unused <close> = kit.volume.empty(grid.new({ size = { 1, 1, 1 } }), region.header.dtype)
  local loader <close> = open_loader(region, { 0, 0, 0 }, region.grid.size, unused)
  return core.loader_paths(loader)
end

-- `o` holds the options of vox.read.
---@param path string
---@param h Header
---@param o table
---@return Volume
function header.read(path, h, o)
  local region = header.region(path, h, o)
  local loader <close>, stored = header.queue(region, { 0, 0, 0 }, region.grid.size)
  local _ <close> = stored
  core.loader_run(loader)
  return header.finish(region, stored, region.grid)
end

return header
