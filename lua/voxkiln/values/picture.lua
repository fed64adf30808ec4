-- A picture: rows of 8-bit red, green and blue on the device, top row first.
local array = require("voxkiln.values.array")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

local picture = {}

---@class Picture
---@field size integer[] width and height
---@field _array Array a kernel takes the picture as `u8 *`
---@field _width integer
---@field _height integer
---@field [string] function

picture.MOST_PIXELS = 1 << 28

local Picture = class.define({
  class = "picture",
  encode = function(self)
    return { self._width, self._height, self._array }
  end,
  decode = function(parts)
    local result = picture.empty(parts[1], parts[2])
    core.array_copy(result, 0, parts[3], 0, #parts[3])
    return result
  end,
})

---@param self Picture
function Picture.fields.size(self)
  return { self._width, self._height }
end

-- Red, green and blue, from 0 to 255.
---@param self Picture
---@param x any
---@param y any
---@return integer ...
function Picture.methods.get(self, x, y)
  local column, row = math.tointeger(x or -1) or -1, math.tointeger(y or -1) or -1
  if column < 0 or row < 0 or column >= self._width or row >= self._height then
    errors.fail("a pixel is from 0, 0 to %d, %d, not %s, %s",
      self._width - 1, self._height - 1, x, y)
  end
  return core.array_read(self._array, 3 * (row * self._width + column), 3):byte(1, 3)
end

---@param self Picture
function Picture.methods.free(self)
  core.array_free(self._array)
end
Picture.__close = Picture.methods.free

function Picture.__tostring(self)
  local is_freed = select(3, core.array_info(self._array))
  return ("picture %d x %d%s"):format(self._width, self._height, is_freed and " (freed)" or "")
end

-- The pixels are undefined.
---@param width number
---@param height number
---@return Picture
function picture.empty(width, height)
  if 1.0 * width * height > picture.MOST_PIXELS then
    errors.fail("a picture of %.0f x %.0f is beyond the limit of 2^28 pixels", width, height)
  end
  local w, h = math.floor(width), math.floor(height)
  return setmetatable({ _array = array.empty("u8", 3 * w * h), _width = w, _height = h }, Picture)
end

return picture
