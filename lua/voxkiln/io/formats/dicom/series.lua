-- DICOM frames as a volume: grouped by series and orientation, and ordered by position.
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local frames = require("voxkiln.io.formats.dicom.frames")
local header = require("voxkiln.io.header")
local lengths = require("voxkiln.io.lengths")
local paths = require("voxkiln.base.paths")
local raw = require("voxkiln.io.raw")
local vector = require("voxkiln.base.vector")

local SAME_PLACE, SAME_AXIS = 1e-4, 1e-3 -- millimetres; of a unit vector
local STRAY = 0.1 -- of a gap, which allows for positions rounded to few decimals
local DIGITS = 10
local CHANNEL_NAMES = { RGB = { "red", "green", "blue" }, YBR = { "Y", "Cb", "Cr" } }

---@param a Vector
---@param b Vector
---@return number
local function distance(a, b)
  return vector.length(vector.add(a, b, -1))
end

---@param a Frame
---@param b Frame
---@return boolean
local function belong_together(a, b)
  return a.series == b.series
    and not a.position == not b.position
    and distance(a.axes[1], b.axes[1]) + distance(a.axes[2], b.axes[2]) < SAME_AXIS
end

---@param files string[]
---@return Frame[][]
local function find_stacks(files)
  local stacks = {}
  local progress <close> = core.progress("checking slices", #files)
  for i, file in ipairs(files) do
    for _, frame in ipairs(frames.read(file)) do
      local at = #stacks
      while at > 0 and not belong_together(stacks[at][1], frame) do
        at = at - 1
      end
      if at == 0 then
        stacks[#stacks + 1] = { frame }
      else
        table.insert(stacks[at], frame)
      end
    end
    progress:update(i)
  end
  return stacks
end

-- All that the frames of a stack must have in common.
---@param f Frame
---@return string
local function describe(f)
  local pixel = f.pixel and (" of %.5g x %.5g mm"):format(f.pixel[1], f.pixel[2]) or ""
  local samples = f.samples > 1 and (" in %d channels"):format(f.samples) or ""
  return ("%d x %d %s pixels%s%s"):format(f.width, f.height, f.type, pixel, samples)
end

---@param a Frame
---@param b Frame
---@return boolean
local function was_taken_before(a, b)
  if a.instance ~= b.instance then
    return a.instance < b.instance
  end
  return a.path < b.path or (a.path == b.path and a.number < b.number)
end

-- For each place along the normal, the frames that are there: one for each time or echo.
---@param label string
---@param stack Frame[]
---@return Frame[][]
local function find_places(label, stack)
  local normal, heights, places = stack[1].axes[3], {}, {}
  table.sort(stack, was_taken_before)
  for i, frame in ipairs(stack) do
    heights[frame] = frame.position and vector.dot(frame.position, normal) or i
  end
  table.sort(stack, function(a, b)
    return heights[a] < heights[b]
  end)
  for i, frame in ipairs(stack) do
    if i == 1 or heights[frame] - heights[stack[i - 1]] > SAME_PLACE then
      places[#places + 1] = {}
    end
    table.insert(places[#places], frame)
  end
  for _, place in ipairs(places) do
    table.sort(place, was_taken_before)
    if #place ~= #places[1] then
      local problem = "a slice is missing or repeated: the place of %s has %d, and that of %s has "
        .. "%d"
      formats.fail(label, problem, paths.name(place[1].path), #place, paths.name(places[1][1].path),
        #places[1])
    end
  end
  return places
end

---@param label string
---@param places Frame[][]
---@param step Vector
local function check_even(label, places, step)
  local is_even, least, most, after = true, math.huge, 0, 2
  for i = 2, #places do
    local position = places[i][1].position --[[@as Vector]]
    local gap = distance(position, places[i - 1][1].position)
    least, most, after = math.min(least, gap), math.max(most, gap), gap > most and i or after
    is_even = is_even
      and distance(position, vector.add(places[1][1].position, step, i - 1))
      < STRAY * vector.length(step)
  end
  if not is_even then
    local problem = "a slice is missing or the gaps are uneven: from %.4g to %.4g mm, the widest "
      .. "between %s and %s; spacing= stacks the slices as they are"
    formats.fail(label, problem, least, most, paths.name(places[after - 1][1].path),
      paths.name(places[after][1].path))
  end
end

-- The z axis runs from slice to slice, so a tilted gantry gives a sheared grid.
---@param label string
---@param h Header
---@param places Frame[][]
---@param o table
local function place(label, h, places, o)
  local first, last = places[1][1], places[#places][1]
  local pixel = first.pixel or { 1, 1 }
  h.unit = (first.pixel or first.position) and "mm" or nil
  h.spacing, h.origin = { pixel[1], pixel[2], first.thickness }, first.position
  h.direction = { first.axes[1], first.axes[2], first.axes[3] }
  if first.position and #places > 1 then
    local step = vector.scale(vector.add(last.position, first.position, -1), 1 / (#places - 1))
    if not o.spacing then
      check_even(label, places, step)
    end
    local length = vector.length(step)
    local is_square = distance(vector.scale(step, 1 / length), first.axes[3]) < SAME_AXIS
    h.spacing[3], h.direction[3] = lengths.tidy(length, DIGITS), is_square and first.axes[3] or step
  end
end

-- One type for all frames, whose scales may differ.
---@param stack Frame[]
---@return string
local function set_codings(stack)
  local name, fits_i16 = stack[1].type, true
  for _, frame in ipairs(stack) do
    local coding = raw.scaled(frame.type, frame.slope, frame.intercept)
    name, fits_i16 = coding.form and coding.dtype or name, fits_i16 and frame.fits_i16
  end
  for _, frame in ipairs(stack) do
    frame.form, frame.stored = (name ~= frame.type) and "scaled" or nil, frame.type
  end
  return name ~= stack[1].type and fits_i16 and "i16" or name
end

-- A file is decoded once for all the frames that follow one another.
---@param loader Loader
---@param places Frame[][]
---@param planes Planes
local function queue(loader, places, planes)
  local run = {}
  for i = 0, planes.count - 1 do
    local z = planes.first + i * planes.step + 1
    local frame = places[z][planes.time + 1]
    run[#run + 1] = frame
    if i == planes.count - 1 or places[z + planes.step][planes.time + 1].path ~= frame.path then
      c_module("dicom").queue(loader, frame.path, run, planes.channel)
      run = {}
    end
  end
end

---@param label string
---@param files string[]
---@param o table
---@return Header
return function(label, files, o)
  local stacks, names = find_stacks(files), {}
  if #stacks == 0 then
    formats.fail(label,
      "it has no image, or is cut short before it; read the folder that holds the slices")
  end
  for i, stack in ipairs(stacks) do
    names[i] = ("%q, %d of %s, from %s"):format(stack[1].description, #stack, describe(stack[1]),
      paths.name(stack[1].path))
  end
  local stack = stacks[1 + header.choose(label, "series", o.series, #stacks, names)]
  local first = stack[1]
  for _, frame in ipairs(stack) do
    if describe(frame) ~= describe(first) then
      formats.fail(frame.path, "it has %s, but %s has %s",
        describe(frame), first.path, describe(first))
    end
  end
  first.warn() -- only now, so that nothing is said of the other series
  local places = find_places(label, stack)
  ---@type Header
  local h = {
    size = { first.width, first.height, #places },
    dtype = set_codings(stack),
    channels = first.samples,
    channel_names = CHANNEL_NAMES[first.colours:sub(1, 3)],
    times = #places[1],
    series = #stacks,
    queue = function(loader, planes)
      queue(loader, places, planes)
    end,
  }
  place(label, h, places, o)
  return h
end
