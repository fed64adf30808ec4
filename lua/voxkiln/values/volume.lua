-- A volume: an array of voxels, x fastest, on a grid.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local vector = require("voxkiln.base.vector")

local volume = {}

---@class Volume
---@field dtype string
---@field size Vector
---@field spacing Vector
---@field origin Vector
---@field direction Vector[]
---@field unit string?
---@field voxels integer
---@field grid Grid
---@field streamed boolean
---@field _array Array the engine looks for this name; a streamed volume has none,
---@field _store Store? but this
---@field _grid Grid
---@field [string] any its methods
---@operator add(Volume|number): Volume
---@operator sub(Volume|number): Volume
---@operator mul(Volume|number): Volume
---@operator div(Volume|number): Volume
---@operator unm: Volume

local Volume = class.define({
  class = "volume",
  advice = "use with{spacing=, origin=, unit=} for its grid, astype for its type, set for a voxel",
})

for name, field in pairs(grid.fields) do
  Volume.fields[name] = function(self)
    return field(self._grid)
  end
end

---@param self Volume
function Volume.fields.grid(self)
  return self._grid
end

---@param self Volume
function Volume.fields.dtype(self)
  return self._store and self._store.dtype or (core.array_info(self._array))
end

---@param self Volume
function Volume.fields.streamed(self)
  return self._store ~= nil
end

function Volume.__close(self)
  if self._store then
    self._store = { dtype = self.dtype, is_freed = true }
    collectgarbage() -- which removes the files that no other volume shares
  else
    core.array_free(self._array)
  end
end

function Volume.__tostring(self)
  local own = self._store
  local is_freed = own and own.is_freed or (not own and select(3, core.array_info(self._array)))
  local state = is_freed and " (freed)" or own and ", streamed" or ""
  local size, place = vector.join(self._grid._size, " x "), grid.describe(self._grid)
  return ("volume %s %s, %s%s"):format(size, self.dtype, place, state)
end

for event, symbol in pairs({ __add = "+", __sub = "-", __mul = "*", __div = "/" }) do
  Volume[event] = function(a, b)
    local result = require("voxkiln.kit.arithmetic")(symbol, a, b)
    return result -- not a tail call, which would hide the script's line from an error
  end
end

function Volume.__unm(self)
  return self * -1
end

function Volume.__lt()
  errors.fail(
    'volumes cannot be compared with < or >; use v:threshold{above=t} or vox.map("a > t", ...)'
  )
end
Volume.__le = Volume.__lt

---@param voxels Array
---@param g Grid
---@return Volume
function volume.wrap(voxels, g)
  assert(#voxels == g._voxels, "the array does not fit the grid")
  return setmetatable({ _array = voxels, _grid = g }, Volume)
end

-- Until the first is made, operations need not look for streamed volumes.
volume.has_streamed = false

---@param own Store
---@param g Grid
---@return Volume
function volume.on_disk(own, g)
  volume.has_streamed = true
  return setmetatable({ _store = own, _grid = g }, Volume)
end

-- For a streamed volume; the engine checks the others.
---@param v Volume
function volume.check_alive(v)
  if v._store and v._store.is_freed then
    errors.fail("the volume was freed")
  end
end

-- The voxels are undefined.
---@param g Grid
---@param dtype string
---@return Volume
function volume.empty(g, dtype)
  return volume.wrap(array.empty(dtype, g._voxels), g)
end

---@param g Grid
---@param dtype string
---@return Volume
function volume.zeros(g, dtype)
  return volume.wrap(array.zeros(dtype, g._voxels), g)
end

-- A volume of its own that copies nothing until either is written.
---@param v Volume
---@param g? Grid
---@return Volume
function volume.share(v, g)
  if v._store then
    volume.check_alive(v)
    return volume.on_disk(v._store, g or v._grid)
  end
  return volume.wrap(core.array_share(v), g or v._grid)
end

-- `v` as u8, non-zero where it is set, for a kernel's `const u8 *`. Close it when done. No mask
-- gives false, which is the null pointer.
---@param v Volume?
---@return Volume|false
function volume.as_mask(v)
  if not v or v.dtype == "u8" then
    return v ~= nil and volume.share(v)
  end
  local mask = volume.empty(v._grid, "u8")
  local kernels = kernel.builtin("core/nonzero", { T = v.dtype })
  kernels.nonzero:launch(launch.elements(v.voxels), mask, v, v.voxels)
  return mask
end

-- Whether its values are names, which must not be blended: u32, or u8 of 0 and 1.
---@param v Volume
---@return boolean
function volume.is_mask_or_labels(v)
  return v.dtype == "u32" or (v.dtype == "u8" and v:max() <= 1)
end

-- Adds the sizes NX, NY and NZ to a template's parameters.
---@param v Volume|Grid
---@param params table<string, any>
---@return table<string, any>
function volume.sized(v, params)
  params.NX, params.NY, params.NZ = table.unpack(v.size)
  return params
end

-- The index in memory of a voxel, or of an array's element, which must exist.
---@param target Volume|Array
---@param x integer
---@param y? integer
---@param z? integer
---@return integer
function volume.index(target, x, y, z)
  if class.of(target) == "array" then
    if y or x < 0 or x >= #target then
      errors.fail("this array takes one index, from 0 to %d", #target - 1)
    end
    return x
  end
  local size = target._grid._size
  y, z = y or (size[2] == 1 and 0 or nil), z or (size[3] == 1 and 0 or nil)
  if not (y and z) then
    errors.fail("a voxel of a %s volume needs x, y and z", vector.join(size, " x "))
  elseif math.min(x, y, z) < 0 or x >= size[1] or y >= size[2] or z >= size[3] then
    errors.fail(
      "voxel %d, %d, %d is outside the volume, which runs from 0, 0, 0 to %d, %d, %d",
      x,
      y,
      z,
      size[1] - 1,
      size[2] - 1,
      size[3] - 1
    )
  end
  return (z * size[2] + y) * size[1] + x
end

return volume
