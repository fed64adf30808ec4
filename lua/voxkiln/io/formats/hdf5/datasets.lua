-- The datasets of an HDF5 file, and their headers. The last axis of a shape is x.
local c_module = require("voxkiln.base.c_module")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local hdf5 = {}

local AXES = { "x", "y", "z", "time" } -- from the shape's end

---@return Hdf5Module
function hdf5.module()
  return c_module("hdf5")
end

-- In the order of their names, and by name.
---@param path string
---@return Dataset[]
---@return table<string, Dataset>
function hdf5.datasets(path)
  local list, named = hdf5.module().datasets(path), {}
  for _, dataset in ipairs(list) do
    dataset.name = "/" .. dataset.name
    named[dataset.name] = dataset
  end
  return list, named
end

---@param path string
---@param named table<string, Dataset>
---@param name string
---@return Dataset
function hdf5.find(path, named, name)
  local dataset = named[name:gsub("^/*", "/")]
  if not dataset then
    formats.fail(path, "it has no dataset %s; %s",
      name, errors.hint(name:gsub("^/*", "/"), errors.sorted_keys(named)):sub(1, 400))
  end
  return dataset
end

-- The numbers of a dataset or of its attribute, if there are `count` of them or it is not given.
---@param path string
---@param name string
---@param key string?
---@param count integer?
---@return number[]?
function hdf5.numbers(path, name, key, count)
  local found = hdf5.module().values(path, name, key)
  return type(found) == "table" and #found == (count or #found) and found or nil
end

---@param path string
---@param name string
---@param key string?
---@return string?
function hdf5.text(path, name, key)
  local found = hdf5.module().values(path, name, key)
  return type(found) == "string" and found or nil
end

-- By our own attributes, or else by that of ilastik and Fiji.
---@param h Header
---@param path string
---@param name string
local function place(h, path, name)
  local axes = hdf5.numbers(path, name, "direction_xyz", 9)
  local um = hdf5.numbers(path, name, "element_size_um", 3)
  h.spacing, h.origin =
    hdf5.numbers(path, name, "spacing_xyz", 3), hdf5.numbers(path, name, "origin_xyz", 3)
  h.direction = axes
    and { { table.unpack(axes, 1, 3) }, { table.unpack(axes, 4, 6) }, { table.unpack(axes, 7, 9) } }
  h.unit = lengths.common_unit(path, { hdf5.text(path, name, "length_unit") })
  if um and not h.spacing then
    h.spacing, h.unit = {}, "um"
    for axis = 1, 3 do
      h.spacing[axis] = lengths.tidy(um[4 - axis], lengths.FLOAT_DIGITS)
    end
  end
end

---@param path string
---@param dataset Dataset
---@return Header
function hdf5.header(path, dataset)
  if dataset.is_lost then
    formats.fail(path, "%s is a link to a file that is missing", dataset.name)
  elseif #dataset < 1 or #dataset > #AXES or math.min(table.unpack(dataset)) < 1 then
    local problem = "%s has the shape (%s), but a volume's is (z, y, x) or (time, z, y, x)"
    formats.fail(path, problem, dataset.name, table.concat(dataset, ", "))
  end
  local data, axes = hdf5.module().describe(path, dataset.name), {}
  for i, name in ipairs(AXES) do
    axes[i] = { name = name, length = dataset[#dataset + 1 - i] or 1 }
  end
  data.axes = axes
  local h = data.offset >= 0 and raw.header(data)
    or {
      size = { axes[1].length, axes[2].length, axes[3].length },
      dtype = data.dtype,
      times = axes[4].length,
      queue = function(loader, planes)
        hdf5.module().queue(loader, path, dataset.name, planes, data.chunk_depth)
      end,
    }
  place(h, path, dataset.name)
  return h
end

return hdf5
