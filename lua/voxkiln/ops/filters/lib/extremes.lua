-- Grey dilation and erosion, and the operations that are made of them.
local kit = require("voxkiln.kit")
local separable = require("lib.separable")
local window = require("lib.window")
local volume = kit.volume

local extremes = {}

---@class Element: Border
---@field radius Vector
---@field shape "box"|"ball"

---@param others? table<string, Parameter>
---@return table<string, Parameter>
function extremes.options(others)
  others = window.options(others or {})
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
function extremes.halo(o)
  return o.radius, o.border == "wrap"
end

---@param o Element
---@return integer[]
---@return boolean wraps
function extremes.double_halo(o)
  return kit.vector.new(2 * o.radius.x, 2 * o.radius.y, 2 * o.radius.z), o.border == "wrap"
end

-- The rows of an ellipsoid, grouped by how far they reach along x. Offsets longer than the volume
-- see nothing that shorter ones miss.
---@param radius Vector
---@param size Vector
---@return table<integer, integer[]>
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
---@param radius Vector
---@param o Border
---@return Volume
local function ball(v, op, radius, o)
  local rows, out = chords(radius, v.size), volume.empty(v.grid, v.dtype)
  local widened, reached, has_begun = volume.share(v), 0, false
  for reach = 0, math.min(radius.x, v.size.x) do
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
---@param o Element
---@return Volume
function extremes.filter(v, op, o)
  return (o.shape == "ball" and ball or separable.box)(v, op, window.within(v, o.radius), o)
end

---@param v Volume
---@param o Element
---@return Volume
function extremes.opening(v, o)
  local eroded <close> = extremes.filter(v, "MIN", o)
  return extremes.filter(eroded, "MAX", o)
end

---@param v Volume
---@param o Element
---@return Volume
function extremes.closing(v, o)
  local dilated <close> = extremes.filter(v, "MAX", o)
  return extremes.filter(dilated, "MIN", o)
end

return extremes
