-- A volume as a dataset, in a new HDF5 file or beside what one holds.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")
local raw = require("voxkiln.io.raw")

local BLOCK = 1 << 24 -- bytes that are copied at a time

---@param path string
---@param name string of the dataset that takes their place
local function warn_of_others(path, name)
  local is_hdf5, items = pcall(hdf5.items, path)
  local own, others = ("/" .. name):gsub("/+", "/"), {}
  for _, item in ipairs(is_hdf5 and items or {}) do
    local is_above = own:sub(1, #item.name + 1) == item.name .. "/"
    if item.name ~= own and not is_above and (item.is_link or not item.is_group) then
      table.insert(others, item.name)
    end
  end
  if others[1] then
    core.warn(("writing %s removes %s%s from it; append=true keeps what the file holds"):format(
      path, others[1], others[2] and (" and %d more"):format(#others - 1) or ""))
  end
end

-- The dataset is added to a copy, so that a failure leaves the file as it was.
---@param output Output
---@param path string
local function copy(output, path)
  hdf5.module().find(path, "/") -- refuses what is not HDF5
  local file <close> = raw.open(path)
  for block in file:lines(BLOCK) do
    core.output_write(output, block)
  end
end

---@param v Volume
---@param path string
---@param o {dataset: string, compress: boolean, append: boolean}
return function(v, path, o)
  local numbers, um = { v.size.z, v.size.y, v.size.x }, grid.convert(v.grid, "um").spacing
  local axes = v.direction
  for _, part in ipairs({ v.spacing, v.origin, axes[1], axes[2], axes[3], { um.z, um.y, um.x } }) do
    table.move(part, 1, 3, #numbers + 1, numbers)
  end
  local output <close>, stamp = core.output_open(path), core.file_stamp(path)
  if stamp and o.append then
    copy(output, path)
  elseif stamp then
    warn_of_others(path, o.dataset)
  end
  local fields = { name = o.dataset, unit = v.unit, compress = o.compress }
  fields.append = o.append and stamp ~= nil
  hdf5.module().output(output, v, fields, numbers)
  if o.append and core.file_stamp(path) ~= stamp then
    errors.fail("cannot append to %s: something else wrote to it meanwhile", path)
  end
  core.output_commit(output)
end
