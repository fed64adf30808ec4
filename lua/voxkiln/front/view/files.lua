-- The layers of a file: each of its channels, and the labels that it keeps beside them.
local kit = require("voxkiln.kit")
local names = require("voxkiln.front.view.names")
local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")
local voxels = require("voxkiln.front.view.voxels")

local SHARE_OF_MEMORY = 3 -- a GPU also takes a copy as a texture

---@param base table
---@param changes table
---@return table
local function with(base, changes)
  local joined = {}
  for _, options in ipairs({ base, changes }) do
    for name, value in pairs(options) do
      joined[name] = value
    end
  end
  return joined
end

---@param path string
---@param o table
---@return {path: string, options: string}
local function as_lua(path, o)
  return { path = names.literal(path), options = names.literal(o):sub(2, -2) }
end

-- A pyramid stays on disk, and so does whatever would crowd memory.
---@param path string
---@param o table the options of read
---@param info table
---@param name string
---@param budget {bytes: number} that the layers so far have left
---@return ViewLayer
local function volume_layer(path, o, info, name, budget)
  local is_part = o.level or o.from or o.size or o.step or o.spacing
  local levels, times = is_part and 1 or info.levels, o.time and 1 or info.times
  if o.stream == nil and (levels > 1 or SHARE_OF_MEMORY * info.bytes > budget.bytes) then
    o = with(o, { stream = true })
  end
  budget.bytes = budget.bytes - (o.stream and 0 or SHARE_OF_MEMORY * info.bytes)
  local function open(level, time)
    return vox.read(path,
      with(o, {
        level = level > 0 and level or nil,
        time = times > 1 and time or nil,
      }))
  end
  local layer = { name = name, voxels = voxels.new(open, o.stream and levels or 1, times) }
  layer.read = as_lua(path, o)
  return layer
end

---@param path string
---@param o table the options of read
---@param budget {bytes: number} of memory, from which it takes its own
---@return ViewLayer[]
return function(path, o, budget)
  local name = paths.name(path:match("^(.-[^/])/*$") or path)
  local info, value = vox.info(path, with(o, {}))
  if info.holds ~= "volume" and info.holds ~= "mesh" then
    kit.fail("%s holds a %s, and not a volume or a mesh", path, info.holds)
  elseif info.holds == "mesh" then
    return { { name = name, read = as_lua(path, o), mesh = value, kind = "mesh" } }
  elseif value then -- its format has no header, so it has been read
    return { { name = name, read = as_lua(path, o), voxels = voxels.of(value) } }
  end
  local layers, is_split = {}, info.channels > 1 and not o.channel
  for channel = 0, is_split and info.channels - 1 or 0 do
    local own = is_split and (info.channel_names or {})[channel + 1] or name .. " " .. channel
    local layer = volume_layer(path, with(o, { channel = is_split and channel or nil }), info,
      is_split and own or name, budget)
    layer.is_channel, layer.kind = is_split, o.labels and "labels" or is_split and "image" or nil
    layer.colormap = is_split and info.format == "PNG" and info.channels >= 3
      and ({ "red", "green", "blue" })[channel + 1] or nil
    layers[#layers + 1] = layer
  end
  for _, labels in ipairs(not o.labels and info.labels or {}) do
    local own = with(o, { labels = labels })
    own.channel = nil
    layers[#layers + 1] = volume_layer(path, own, vox.info(path, with(own, {})), labels, budget)
    layers[#layers].kind = "labels"
  end
  return layers
end
