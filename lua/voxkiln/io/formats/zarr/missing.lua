-- Zarr takes a missing file for the fill value, so a copy that was cut short reads without
-- complaint. We write every file and say so in the array, which lets us tell.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local node = require("voxkiln.io.formats.zarr.node")
local paths = require("voxkiln.base.paths")

local missing = {}

-- The first file that is not there, among those of the plane `z`.
---@param a ZarrArray
---@param shape integer[]
---@param z integer
---@return string?
local function find(a, shape, z)
  local function file_at(axis, index)
    return index // (a.axes[axis].chunk * a.axes[axis].shard)
  end
  local start, y, x = a.prefix, #shape - 1, #shape
  for axis = 1, y - 1 do
    start = start .. file_at(axis, a.axes[axis].name == "z" and z or a.axes[axis].at) .. "/"
  end
  for row = 0, file_at(y, shape[y] - 1) do
    local names, last = core.list_folder(paths.join(a.path, start .. row)), file_at(x, shape[x] - 1)
    for column = 0, #(names or {}) <= last and last or -1 do
      local name = ("%s%d/%d"):format(start, row, column)
      if not core.file_info(paths.join(a.path, name)) then
        return name
      end
    end
  end
end

-- A function that warns if files are missing among the planes that are about to be read.
---@param n ZarrNode
---@param a ZarrArray
---@return fun(planes: Planes)
function missing.checker(n, a)
  local shape, depth = n.fields.shape, 1
  local is_watching = node.get("boolean", n.attributes, "voxkiln", "has_every_file")
    and a.separator == "/" and #shape > 1 and a.axes[#shape].name == "x"
  for _, axis in ipairs(a.axes) do
    depth = axis.name == "z" and axis.chunk * axis.shard or depth
  end
  return function(planes)
    local z, last = planes.first, planes.first + (planes.count - 1) * planes.step
    while is_watching and z <= last do
      local name = find(a, shape, z)
      if name then
        is_watching = false
        formats.warn(n.path, "lacks the file %s, which it was written with, so those voxels are "
          .. "read as the fill value; if it is a copy, copy it again", name)
      end
      z = (z // depth + 1) * depth
    end
  end
end

return missing
