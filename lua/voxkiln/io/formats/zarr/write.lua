-- Writes a store: a plain array, an OME-Zarr image with its labels, or more labels for an image.
local chunks = require("voxkiln.io.formats.zarr.chunks")
local core = require("voxkiln.core")
local describe = require("voxkiln.io.formats.zarr.describe")
local json = require("voxkiln.io.formats.json")
local kit = require("voxkiln.kit")
local labels = require("voxkiln.io.formats.zarr.labels")
local layout = require("voxkiln.io.formats.zarr.layout")
local node = require("voxkiln.io.formats.zarr.node")
local pyramid = require("voxkiln.io.formats.zarr.pyramid")
local ranks = require("voxkiln.stream.ranks")
local slabs = require("voxkiln.stream.slabs")
local target = require("voxkiln.io.formats.zarr.target")

local VERSIONS = { [0.4] = 2, [0.5] = 3, [2] = 2, [3] = 3 }
local WORTH_LOADING = 1 << 28 -- bytes of a streamed volume that is read once, not for each pass

---@class ZarrWriting
---@field plan ZarrPlan
---@field options table
---@field room integer
---@field folders string[] of each level's array
---@field layouts ZarrLayout[]
---@field codec ZarrCodec
---@field ranges? number[][] of each channel's values, if those are to be described

-- Writes the metadata of the arrays.
---@param plan ZarrPlan
---@param folder string
---@param o table
---@return ZarrWriting
local function begin(plan, folder, o)
  local w = { plan = plan, options = o, room = slabs.common_room(), folders = {}, layouts = {} }
  w.codec = chunks.codec(plan.version, o.compress)
  for i, level in ipairs(plan.levels) do
    w.folders[i] = o.ome and ("%s/%d"):format(folder, i - 1) or folder
    w.layouts[i] = layout.of(level.size, plan.stack.dtype, plan.version, o, w.room // chunks.SHARE)
    ranks.first("describing an array", node.write, w.folders[i], plan.version,
      describe.array_attributes(plan, not o.ome),
      describe.array(plan, level.size, w.layouts[i], w.codec))
  end
  return w
end

---@param w ZarrWriting
---@param level integer from 1
---@param place table<string, integer> c and t, from 0
---@return ZarrDestination
local function destination(w, level, place)
  local to = { layout = w.layouts[level], codec = w.codec, room = w.room, has_z = false }
  to.start = w.folders[level] .. (w.plan.version == 3 and "/c/" or "/")
  for _, name in ipairs(w.plan.axes) do
    to.start = to.start .. (place[name] and place[name] .. "/" or "")
    to.has_z = to.has_z or name == "z"
  end
  return to
end

-- A viewer's first window for a channel. JSON has no infinities.
---@param range number[]?
---@param v Volume
---@return number[]
local function widened(range, v)
  local summary = kit.summarize(v)
  local low, high = summary.min, summary.max
  if not (math.abs(low) < math.huge and math.abs(high) < math.huge) then
    return range or { 0, 1 }
  end
  return { math.min(low, range and range[1] or low), math.max(high, range and range[2] or high) }
end

---@param w ZarrWriting
---@param v Volume
---@return Volume
local function at_hand(w, v)
  local bytes = kit.volume.plane_bytes(v) * v.size.z
  local is_small = bytes <= math.min(WORTH_LOADING, w.room // 4) and select(2, ranks.place()) == 1
  return v.streamed and is_small and kit.volume.read_planes(v, 0, v.size.z) or kit.volume.share(v)
end

-- All the levels of one channel and time point.
---@param w ZarrWriting
---@param v Volume
---@param place table<string, integer>
---@param methods table<integer, "mean"|"mode"> of the channels so far
local function write_volume(w, v, place, methods)
  local held <close> = kit.memory.holding({ at_hand(w, v) })
  if w.ranges then
    w.ranges[place.c + 1] = widened(w.ranges[place.c + 1], held[1])
  end
  for i, level in ipairs(w.plan.levels) do
    if i > 1 then
      local finer <close> = held[1]
      methods[place.c] = methods[place.c] or w.plan.is_labels and "mode" or w.options.downsample
        or pyramid.method_for(finer)
      local shrunk <close> = pyramid.shrink(finer, level, methods[place.c], w.room // 4)
      held[1] = at_hand(w, shrunk)
    end
    chunks.write(destination(w, i, place), held[1])
  end
end

---@param plan ZarrPlan
---@param folder string
---@param name string
---@param o table
local function write_image(plan, folder, name, o)
  local w, stack, methods = begin(plan, folder, o), plan.stack, {}
  w.ranges = o.ome and (stack.channels > 1 or stack.channel_names) and {} or nil
  for i, v in ipairs(stack.volumes) do
    write_volume(w, v, { c = (i - 1) % stack.channels, t = (i - 1) // stack.channels }, methods)
  end
  plan.method = methods[0]
  if o.ome then
    ranks.first("describing an image", node.write, folder, plan.version,
      describe.image(plan, json.as_utf8(name), w.ranges))
  end
end

---@param o table
---@param names string[]
---@param reason string
local function refuse(o, names, reason)
  for _, name in ipairs(names) do
    if o[name] then
      kit.fail("%s= does not apply to %s", name, reason)
    end
  end
end

---@param plan ZarrPlan
---@param o table
local function check_storage(plan, o)
  layout.check(o, plan.version)
  if plan.version == 2 and not o.compress then
    core.note("Zarr 2 without compression has no checksums, so damage to it will not be found")
  end
end

---@param stack Hyperstack
---@param o table
---@return ZarrPlan
local function plan_image(stack, o)
  if not o.ome then
    refuse(o, { "levels", "downsample", "labels" }, "a plain array")
  end
  local axes = { "z", "y", "x" }
  if stack.channels > 1 then
    table.insert(axes, 1, "c")
  end
  if stack.times > 1 then
    table.insert(axes, 1, "t")
  end
  local levels = pyramid.plan(stack.grid, o.ome and o.levels or not o.ome and 1 or nil)
  return { stack = stack, version = VERSIONS[o.version] or 3, axes = axes, levels = levels }
end

---@param stack Hyperstack
---@param to ZarrTarget
---@param o table
local function write_store(stack, to, o)
  local plan = plan_image(stack, o)
  local label_plans = o.labels and labels.plan_given(o, plan) or {}
  check_storage(plan, o)
  target.make(to, function(folder)
    write_image(plan, folder, (to.name:sub(1, - #".zarr" - 1):gsub("%.ome$", "")), o)
    for _, name in ipairs(kit.sorted_keys(label_plans)) do
      write_image(label_plans[name], folder .. "/labels/" .. name, name, o)
      ranks.first("listing labels", labels.enlist, folder, plan.version, name)
    end
  end)
end

---@param stack Hyperstack
---@param to ZarrTarget
---@param o table
local function add_labels(stack, to, o)
  refuse(o, { "levels", "downsample", "labels", "channel_names", "time_step" },
    "labels that join an image")
  local plan = labels.plan_added(stack, to)
  if not o.ome or (VERSIONS[o.version] or plan.version) ~= plan.version then
    kit.fail("labels that join an image are OME-Zarr of its own version")
  end
  check_storage(plan, o)
  target.make(to, function(folder)
    write_image(plan, folder, to.name, o)
  end)
  ranks.first("listing labels", labels.enlist, to.image, plan.version, to.name)
  ranks.first("checking the image", labels.warn_if_consolidated, to.image)
end

-- Every rank calls this.
---@param stack Hyperstack
---@param path string
---@param o table
return function(stack, path, o)
  local to = target.check(path)
  if to.image then
    add_labels(stack, to, o)
  else
    write_store(stack, to, o)
  end
end
