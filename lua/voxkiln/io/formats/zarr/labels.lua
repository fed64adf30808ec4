-- The labels of an OME-Zarr image are images of their own, with its axes and its levels.
local core = require("voxkiln.core")
local describe = require("voxkiln.io.formats.zarr.describe")
local grid = require("voxkiln.values.grid")
local header = require("voxkiln.io.header")
local hyperstack = require("voxkiln.io.hyperstack")
local image = require("voxkiln.io.formats.zarr.image")
local kit = require("voxkiln.kit")
local ledger = require("voxkiln.base.ledger")
local node = require("voxkiln.io.formats.zarr.node")
local pyramid = require("voxkiln.io.formats.zarr.pyramid")
local target = require("voxkiln.io.formats.zarr.target")

local labels = {}

---@param stack Hyperstack
---@param name string
---@param owner ZarrPlan of the image
---@return ZarrPlan
local function plan_for(stack, name, owner)
  local times = owner.stack.times
  if kit.dtype.info[stack.dtype].is_float then
    kit.fail("the labels %s must be integers, not %s; use astype", name, stack.dtype)
  elseif stack.channels > 1 or (stack.times > 1 and stack.times ~= times) then
    kit.fail("the labels %s must be one volume, or one for each of the image's %d time points",
      name, times)
  end
  grid.check_same(owner.stack.grid, stack.grid, "the image and its labels " .. name)
  stack.grid, stack.time_step = owner.stack.grid, owner.stack.time_step
  return {
    stack = stack,
    version = owner.version,
    axes = owner.axes,
    levels = owner.levels,
    is_labels = true,
  }
end

-- From the option labels=, by name.
---@param o table
---@param owner ZarrPlan
---@return table<string, ZarrPlan>
function labels.plan_given(o, owner)
  local plans, is_alone = {}, kit.class.of(o.labels) == "volume" or o.labels[1]
  for name, value in pairs(is_alone and { labels = o.labels } or o.labels) do
    target.check_name(name)
    plans[name] = plan_for(hyperstack.of(value, { unit = o.unit, along = "time" }), name, owner)
  end
  return plans
end

-- As nearly as whole factors allow. Other programs may round the sizes down.
---@param im ZarrImage
---@return PyramidLevel[]
local function levels_of(im)
  local finer = image.header(im, 0)
  local levels = { pyramid.base(finer.size) }
  for index = 1, image.level_count(im) - 1 do
    local h = image.header(im, index)
    local level = pyramid.after(levels[index], kit.vector.build(function(axis)
      local ratio = (h.spacing[axis] or 1) / (finer.spacing[axis] or 1)
      return ratio > 1 and math.floor(math.min(ratio, finer.size[axis] + 1) + 0.5) or 1
    end))
    for axis, length in ipairs(h.size) do
      level.size[axis] = math.min(level.size[axis], length)
    end
    levels[index + 1], finer = level, h
  end
  return levels
end

-- For labels that join an image which exists.
---@param stack Hyperstack
---@param to ZarrTarget
---@return ZarrPlan
function labels.plan_added(stack, to)
  local im = image.all_in(assert(node.read(to.image)))[1]
  local h, places, axes = image.header(im, 0), image.level(im, 0).places, {}
  for name in ("tczyx"):gmatch(".") do
    axes[#axes + 1] = (places[name] or name == "y") and name or nil
  end
  ---@type any all that plan_for asks of the image
  local owner = { version = im.group.version, axes = axes, levels = levels_of(im) }
  local g = header.grid(to.image, h, {})
  owner.stack = { grid = g, times = h.times or 1, time_step = h.time_step }
  return plan_for(stack, to.name, owner)
end

-- Adds a name to the list of an image's labels, and keeps what else that group says.
---@param path string of the image
---@param version 2|3
---@param name string
function labels.enlist(path, version, name)
  local names, group = image.labels(path), node.read(path .. "/labels")
  for _, listed in ipairs(names) do
    if listed == name then
      return
    end
  end
  table.insert(names, name)
  local attributes = describe.wrapped(version, { labels = names })
  for key, value in pairs(group and group.attributes or {}) do
    attributes[key] = attributes[key] or value
  end
  node.write(path .. "/labels", version, attributes)
  ledger.note_written(path .. (version == 3 and "/labels/zarr.json" or "/labels/.zattrs"))
end

-- Consolidated metadata is a copy of all that a store has, which readers trust.
---@param path string of the image
function labels.warn_if_consolidated(path)
  local copy = node.get("table", node.read(path), "fields", "consolidated_metadata")
  if copy or core.file_info(path .. "/.zmetadata") then
    kit.warn("%s has consolidated metadata, which lacks the new labels; renew it with "
      .. "zarr.consolidate_metadata in Python", path)
  end
end

return labels
