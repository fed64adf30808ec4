-- A volume: an array of voxels, x fastest, on a grid.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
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
---@field _feed Feed? which the engine's writers then take its voxels from
---@field [string] any its methods
---@operator add(Volume|number): Volume
---@operator sub(Volume|number): Volume
---@operator mul(Volume|number): Volume
---@operator div(Volume|number): Volume
---@operator unm: Volume

local Volume = class.define({
  class = "volume",
  shown = { "grid" },
  advice = "use with{spacing=, origin=, unit=} for its grid, astype for its type, set for a voxel",
  encode = function(self)
    return { self._grid, self._array, volume.store(self) }
  end,
  decode = function(parts)
    return parts[2] and volume.wrap(parts[2], parts[1]) or volume.on_disk(parts[3], parts[1])
  end,
})

for name, field in pairs(grid.fields) do
  Volume.fields[name] = function(self)
    return field(self._grid)
  end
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
  local size, place = vector.join(self.size, " x "), grid.describe(self._grid)
  return ("volume %s %s, %s%s"):format(size, self.dtype, place, state)
end

-- The kit, which has the kernels, puts its function here.
---@type fun(symbol: string, a: Volume|number, b: Volume|number): Volume
volume.arithmetic = nil

for event, symbol in pairs({ __add = "+", __sub = "-", __mul = "*", __div = "/" }) do
  Volume[event] = function(a, b)
    local result = volume.arithmetic(symbol, a, b)
    return result -- not a tail call, which would hide the script's line from an error
  end
end

function Volume.__unm(self)
  return self * -1
end

function Volume.__lt()
  errors.fail(
    'volumes cannot be compared with < or >; use v:threshold{above=t} or vox.map("a > t", ...)')
end
Volume.__le = Volume.__lt

---@param voxels Array
---@param g Grid
---@return Volume
function volume.wrap(voxels, g)
  assert(#voxels == g.voxels, "the array does not fit the grid")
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

-- Nil for a volume that is in memory.
---@param v Volume
---@return Store?
function volume.store(v)
  return v._store and v._store.is_freed and errors.fail("the volume was freed") or v._store
end

-- Changes a streamed volume in place. Others that shared its store keep that.
---@param v Volume
---@param own Store
function volume.set_store(v, own)
  v._store = own
end

-- Names the unit of a volume that was just made, in place, so that nothing else holds its memory.
---@param v Volume
---@param unit string
function volume.set_unit(v, unit)
  v._grid = grid.new({ unit = unit }, v._grid)
end

---@param v Volume
---@param feed Feed
---@return Volume
function volume.fed(v, feed)
  return rawset(volume.share(v), "_feed", feed)
end

-- The voxels are undefined.
---@param like Grid|Volume
---@param name string
---@return Volume
function volume.empty(like, name)
  return volume.wrap(array.empty(name, like.voxels), rawget(like, "_grid") or like)
end

---@param like Grid|Volume
---@param name string
---@return Volume
function volume.zeros(like, name)
  return volume.wrap(array.zeros(name, like.voxels), rawget(like, "_grid") or like)
end

---@param like Grid|Volume
---@param name? string a type, if not the volume's own
---@return integer
function volume.plane_bytes(like, name)
  ---@cast like Volume
  return like.voxels // like.size.z * dtype.info[name or like.dtype].size
end

-- A volume of its own that copies nothing until either is written.
---@param v Volume
---@param g? Grid
---@return Volume
function volume.share(v, g)
  if v._store then
    return volume.on_disk(assert(volume.store(v)), g or v._grid)
  end
  return volume.wrap(core.array_share(v), g or v._grid)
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
  local size = target.size
  y, z = y or (size[2] == 1 and 0 or nil), z or (size[3] == 1 and 0 or nil)
  if not (y and z) then
    errors.fail("a voxel of a %s volume needs x, y and z", vector.join(size, " x "))
  elseif math.min(x, y, z) < 0 or x >= size[1] or y >= size[2] or z >= size[3] then
    errors.fail("voxel %d, %d, %d is outside the volume, which runs from 0, 0, 0 to %d, %d, %d",
      x, y, z, size[1] - 1, size[2] - 1, size[3] - 1)
  end
  return (z * size[2] + y) * size[1] + x
end

return volume
