-- Grey dilation and erosion, and the operations that are made of them.
local kit = require("voxkiln.kit")
local mask_ball = require("lib.mask_ball")
local separable = require("lib.separable")
local window = require("lib.window")

local extremes = {}

---@class Element: Border
---@field radius Vector
---@field shape "box"|"ball"

---@alias Chords table<integer, integer[]> the rows' offsets as Taps has them, by their reach

---@param others? table<string, Parameter>
---@return table<string, Parameter>
function extremes.options(others)
  others = kit.options.border(others or {})
  others.radius = window.radius
  others.shape = {
    choices = { "box", "ball" },
    default = "box",
    help = "a ball has the voxels within radius of its centre; three radii give an ellipsoid",
  }
  return others
end

---@param o Element
---@return integer[]
---@return boolean wraps
function extremes.double_halo(o)
  return kit.vector.scale(o.radius, 2), o.border == "wrap"
end

-- The rows of an ellipsoid, grouped by how far they reach along x. Offsets longer than the volume
-- see nothing that shorter ones miss.
---@param radius Vector
---@param size Vector
---@return Chords
local function chords(radius, size)
  local rows = {}
  local reach_y, reach_z = math.min(radius.y, size.y), math.min(radius.z, size.z)
  for dz = -reach_z, reach_z do
    for dy = -reach_y, reach_y do
      -- The margin keeps the voxels that lie exactly on the surface, whatever the rounding.
      local left = 1 + 1e-15 - (dy / math.max(radius.y, 1)) ^ 2 - (dz / math.max(radius.z, 1)) ^ 2
      if left >= 0 then
        local reach = math.min(math.floor(radius.x * math.sqrt(left)), size.x)
        rows[reach] = rows[reach] or {}
        table.move({ 0, dy, dz }, 1, 3, #rows[reach] + 1, rows[reach])
      end
    end
  end
  return rows
end

-- The volume is widened along x step by step, and each row of the ball reads it once it is as wide
-- as that row. So the work grows with the ball's cross-section, not with its volume.
---@param v Volume
---@param op Combination
---@param rows Chords
---@param o Border
---@return Volume
local function grey_ball(v, op, rows, o)
  local out = kit.volume.empty(v.grid, v.dtype)
  local widened, reached, has_begun = kit.volume.share(v), 0, false
  for reach = 0, v.size.x do
    if rows[reach] then
      while reached < reach do -- in steps of powers of two, so that few variants are compiled
        local narrower <close> = widened
        local step = 1 << math.floor(math.log(reach - reached, 2))
        widened, reached = separable.box(narrower, op, { step, 0, 0 }, o), reached + step
      end
      window.apply(out, widened, op, { offsets = rows[reach] }, o, has_begun)
      has_begun = true
    end
  end
  widened:free()
  return out
end

---@param v Volume
---@param op Combination
---@param radius Vector
---@param o Border
---@return Volume
local function ball(v, op, radius, o)
  local rows = chords(radius, v.size)
  -- The grey way serves a mask too, where a list of variants has no other.
  return kit.if_possible(mask_ball, v, op, radius, rows, o) or grey_ball(v, op, rows, o)
end

-- The filter that takes each of these extremes in turn.
---@param first "MIN"|"MAX"
---@param second? "MIN"|"MAX"
---@return fun(v: Volume, o: Element): Volume
function extremes.filter(first, second)
  return function(v, o)
    local apply, radius = o.shape == "ball" and ball or separable.box, window.within(v, o.radius)
    local between <close> = second and apply(v, first, radius, o)
    return apply(between or v, second or first, radius, o)
  end
end

return extremes
