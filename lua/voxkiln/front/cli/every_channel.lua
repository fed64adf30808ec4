-- convert takes all the channels and time points that were not chosen among, if the output can
-- hold them. They stay on disk until they are written.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local input = require("voxkiln.io.input")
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
  if #times == 1 and writing.along == "time" then -- the file's channels are really time points
    return points[1]
  end
  pass_on(h, header.region(label, h, o), points, writing)
  return points
end

---@param label string
---@param names string[]
---@param output string
local function warn_of_labels(label, names, output)
  local remedy = assert(formats.of(output)).write_options.labels
    and ("add labels.NAME=%s/labels/NAME"):format(label) or "convert each alone, with labels=NAME"
  core.warn(("the labels of %s (%s) are not converted with it; %s"):format(label,
    table.concat(names, ", "), remedy))
end

-- Changes how the call's input is read.
---@param call Call
return function(call)
  local output, file = call.outputs[1], call.inputs[1]
  if not (formats.holds_several(output) and file.options) then
    return
  end
  call.inputs[1] = values.pending(function()
    local o = source.check(values.load_all(file.options))
    local h, _, label = source.open(file.paths[1], o)
    if h and h.labels and h.labels[1] and not call.writing[output].labels then
      warn_of_labels(label, h.labels, output)
    end
    return h and read_all(label, h, o, call.writing[output]) or file.load()
  end, file.paths)
end
