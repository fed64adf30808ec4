-- convert takes all the channels and time points that were not chosen among, if the output can
-- hold them, and an image's labels. They stay on disk until they are written.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local header = require("voxkiln.io.header")
local input = require("voxkiln.io.input")
local paths = require("voxkiln.base.paths")
local slices = require("voxkiln.io.slices")
local source = require("voxkiln.io.source")
local values = require("voxkiln.front.cli.values")

---@param chosen any
---@param count integer?
---@return any[]
local function choices(chosen, count)
  local list = { chosen }
  for i = 1, chosen == nil and (count or 1) or 0 do
    list[i] = i - 1
  end
  return list
end

-- What the input says of its channels and times goes on, unless the command says otherwise.
---@param h Header
---@param region Region of the first volume
---@param points Volume[][]
---@param writing table
local function pass_on(h, region, points, writing)
  local names = {}
  for i = 1, h.channel_names and #points[1] or 0 do
    local name = h.channel_names[region.channel + i]:gsub("%c", " ")
    names[i] = require("voxkiln.io.formats.json").as_utf8(name)
  end
  writing.channel_names = writing.channel_names or names[1] and names
  writing.time_step = writing.time_step or #points > 1 and h.time_step or nil
end

-- The channels as time points, and the time points as channels.
---@param points Volume[][]
---@return Volume[][]
local function exchanged(points)
  local lists = {}
  for t, channels in ipairs(points) do
    for c, v in ipairs(channels) do
      lists[c] = lists[c] or {}
      lists[c][t] = v
    end
  end
  return lists
end

---@param label string
---@param h Header
---@param o table the options of read
---@param writing table those of write
---@return Volume[][] # each time point's channels
local function read_all(label, h, o, writing)
  local points, channels, times = {}, choices(o.channel, h.channels), choices(o.time, h.times)
  if o.stream == nil then
    o.stream = #channels * #times > 1
  end
  for t, time in ipairs(times) do
    points[t] = {}
    for c, channel in ipairs(channels) do
      o.channel, o.time = channel, time
      points[t][c] = input.read(label, h, o)
    end
  end
  o.channel = channels[1]
  if #times == 1 and writing.along == "time" or #channels == 1 and writing.along == "channel" then
    writing.along = nil -- the file has taken one for the other
    return exchanged(points)
  end
  pass_on(h, header.region(label, h, o), points, writing)
  return points
end

---@param path string
---@param names string
---@param reason string
local function warn_of_labels(path, names, reason)
  core.warn(("the labels of %s (%s) are not converted with it: %s; convert each alone, with "
    .. "labels=NAME"):format(path, names, reason))
end

-- A volume for each time point, if the labels can be read as the image is and then lie on its grid.
---@param file Pending
---@param name string
---@param image Volume
---@return Volume[]
local function read_labels(file, name, image)
  local o = source.check(values.load_all(file.options))
  o.labels, o.channel, o.stream = name, nil, true
  local h, list = assert(source.open(file.paths[1], o)), {}
  for t, time in ipairs(choices((h.times or 1) > 1 and o.time or nil, h.times)) do
    o.time = time
    list[t] = input.read(file.paths[1], h, o)
  end
  grid.check_same(image.grid, list[1].grid, "the image and its labels")
  return list
end

---@param file Pending
---@param names string[]
---@param image Volume
---@param writing table
local function pass_on_labels(file, names, image, writing)
  for _, name in ipairs(names) do
    local is_read, outcome = pcall(read_labels, file, name, image)
    if is_read then
      writing.labels = writing.labels or {}
      writing.labels[name] = outcome
    else
      warn_of_labels(file.paths[1], name, errors.bare(tostring(outcome)))
    end
  end
end

-- Changes how the call's input is read.
---@param call Call
return function(call)
  local output, file = call.outputs[1], call.inputs[1]
  if not (formats.holds_several(output) and file.options) or slices.namer(output) then
    return
  end
  call.inputs[1] = values.pending(function()
    local o = source.check(values.load_all(file.options))
    local h, _, label = source.open(file.paths[1], o)
    if not h then
      return file.load()
    end
    local writing = call.writing[output]
    if not formats.of(paths.name(output)) then -- labels that join an image, which has the rest
      return read_all(label, h, o, { along = writing.along })
    end
    local points, names = read_all(label, h, o, writing), not writing.labels and h.labels or {}
    if assert(formats.of(output)).write_options.labels and writing.ome ~= false then
      pass_on_labels(file, names, points[1][1], writing)
    elseif names[1] then
      warn_of_labels(label, table.concat(names, ", "), output .. " has no place for them")
    end
    return points
  end, file.paths)
end
