-- Transfer functions: opacity and colour as piecewise linear functions of a voxel's value.
local kit = require("voxkiln.kit")
local class = kit.class

local transfer = {}

---@alias Point {[1]: number, [2]: number, [3]: number[]} value, opacity and colour

---@class Transfer
---@field points Point[]
---@field per number?
---@field labels boolean
---@field _points Point[]
---@field _per number?
---@field _labels boolean any voxel that is not 0 counts as 1

transfer.MOST_POINTS = 65536
transfer.IVORY = { 0.95, 0.89, 0.78 }
local LARGEST_F32 = 3.4e38

local Transfer = class.define({
  class = "transfer",
  shown = { "labels", "per" },
  advice = "make another with vox.transfer",
  encode = function(self)
    return { self._points, self._per, self._labels }
  end,
  decode = function(parts)
    return transfer.new(parts[1], parts[2], parts[3])
  end,
})

---@param self Transfer
function Transfer.fields.points(self)
  local copy = {}
  for i, point in ipairs(self._points) do
    copy[i] = { point[1], point[2], { table.unpack(point[3]) } }
  end
  return copy
end

function Transfer.__tostring(self)
  local points = self._points
  return self._labels and "transfer function for labels"
    or ("transfer function of %d points, from %g to %g"):format(#points, points[1][1],
      points[#points][1])
end

---@param value any
---@return boolean
local function is_fraction(value)
  return type(value) == "number" and value >= 0 and value <= 1
end

---@param point any
---@param i integer
---@param previous Point?
local function check_point(point, i, previous)
  if class.of(point) ~= "table" or type(point[1]) ~= "number" or #point < 2 or #point > 3 then
    kit.fail("point %d must be {value, opacity} or {value, opacity, {r, g, b}}, not %s",
      i, class.describe(point))
  end
  local value, opacity, color = point[1], point[2], point[3] or transfer.IVORY
  if value ~= value or math.abs(value) > LARGEST_F32 then
    kit.fail("point %d has the value %s; it must be finite, and fit f32", i, value)
  elseif previous and value < previous[1] then
    kit.fail("the points must be sorted by value, but point %d (%s) follows %s",
      i, value, previous[1])
  elseif not is_fraction(opacity) then
    kit.fail("point %d has the opacity %s; it must be from 0 to 1", i, class.describe(opacity))
  elseif
    type(color) ~= "table"
    or #color ~= 3
    or not (is_fraction(color[1]) and is_fraction(color[2]) and is_fraction(color[3]))
  then
    kit.fail("point %d has the colour %s; it must be {r, g, b}, each from 0 to 1",
      i, class.describe(color))
  end
end

-- A point without a colour has that of the one before it, or else of the first that has one.
---@param given any[]
---@param per? number
---@param for_labels? boolean
---@return Transfer
function transfer.new(given, per, for_labels)
  if #given < 1 or #given > transfer.MOST_POINTS then
    kit.fail("needs from 1 to %d points, not %d", transfer.MOST_POINTS, #given)
  end
  local points, color = {}, nil
  for i = 1, #given do
    check_point(given[i], i, given[i - 1])
    color = color or given[i][3]
  end
  for i, point in ipairs(given) do
    color = point[3] or color or transfer.IVORY
    points[i] = { point[1], point[2], { color[1], color[2], color[3] } }
  end
  return setmetatable({ _points = points, _per = per, _labels = for_labels or false }, Transfer)
end

-- Colours are given as sRGB, and light adds up linearly.
---@param color number[]
---@return number[]
function transfer.linear(color)
  local linear = {}
  for i, c in ipairs(color) do
    linear[i] = c <= 0.04045 and c / 12.92 or ((c + 0.055) / 1.055) ^ 2.4
  end
  return linear
end

-- The lowest value that may have any opacity.
---@param points Point[]
---@return number
local function visible_from(points)
  for i, point in ipairs(points) do
    local before = points[i - 1]
    if point[2] > 0 and not before then
      return -math.huge
    elseif point[2] > 0 then
      -- Just above the foot of a ramp, so that a background of exactly that value is skipped.
      local foot = before[1]
      return math.min(foot + math.max(math.abs(foot) * 2 ^ -23, 2 ^ -126), point[1])
    end
  end
  return math.huge
end

-- The three arguments of `k` that make a Transfer in templates/light/medium.cuh. Close the first.
---@param tf Transfer
---@param k Kernel
---@return Array pieces
---@return integer count
---@return number visible_from
function transfer.upload(tf, k)
  local points, pieces, visible = tf._points, {}, 0
  for i = 0, #points do
    local from, to = points[math.max(i, 1)], points[math.min(i + 1, #points)]
    local a, b = transfer.linear(from[3]), transfer.linear(to[3])
    local through = visible + ((from[2] > 0 or to[2] > 0) and 1 or 0)
    pieces[i + 1] = {
      start = from[1],
      per_width = to[1] > from[1] and math.min(1 / (to[1] - from[1]), LARGEST_F32) or 0,
      opacity = from[2],
      opacity_rise = to[2] - from[2],
      color = a,
      color_rise = kit.vector.add(b, a, -1),
      visible_before = visible,
      visible_through = through,
    }
    visible = through
  end
  return k:array("pieces", pieces), #pieces, visible_from(points)
end

Transfer.upload = transfer.upload -- for the viewer, which launches kernels of its own

-- The template parameters that say how a volume is seen through `tf`.
---@param v Volume
---@param tf Transfer
---@return table<string, any>
function transfer.params(v, tf)
  return { T = v.dtype, LABELS = tf._labels and 1 or 0 }
end

return transfer
