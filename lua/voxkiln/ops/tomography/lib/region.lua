-- A scan with no isocenter is centred on the volume. A crop of the default reconstruction is the
-- exception: it is a region of interest, and stays where it was.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local grid, vector = kit.grid, kit.vector

local region = {}

local TOLERANCE = 1e-3 -- voxels

-- The voxel of `whole` whose centre is at a point, if there is one.
---@param whole Grid
---@param point Vector
---@return Vector?
local function voxel_at(whole, point)
  local at, size = grid.to_voxel(whole, point), whole.size
  for axis = 1, 3 do
    local index = math.floor(at[axis] + 0.5)
    if math.abs(at[axis] - index) > TOLERANCE or index < 0 or index >= size[axis] then
      return nil
    end
    at[axis] = index
  end
  return at
end

-- Whether `part` is a box of the voxels of `whole`, with its axes in any order.
---@param part Grid
---@param whole Grid
---@return boolean
local function is_crop(part, whole)
  local first, size = voxel_at(whole, part.origin), part.size
  for axis, edge in ipairs(grid.edges(part)) do
    local steps = size[axis] - 1
    local last = first and voxel_at(whole, vector.add(part.origin, edge, steps))
    if not (first and last) or vector.length(vector.add(last, first, -1)) ~= steps then
      return false
    end
  end
  return true
end

---@param on Grid
---@return boolean
local function is_centred(on)
  local zero, size = grid.to_voxel(on, { 0, 0, 0 }), on.size
  return vector.length(vector.build(function(axis)
    return zero[axis] - (size[axis] - 1) / 2
  end)) <= TOLERANCE
end

-- A file does not keep its grid's frame, so a crop that was read is known by its voxels alone. But
-- where the field of view has a voxel at 0, any volume that begins there has such voxels too, and
-- so do its crops.
---@param g Geometry
---@param on Grid
---@return "crop"|"doubtful"|"other"
local function judge(g, on)
  local is_derived, zero = grid.frame(on) == geometry.FRAME, vector.new(0, 0, 0)
  if g.isocenter or (on.origin == zero and not is_derived) or is_centred(on) then
    return "other"
  end
  local has_view, view = pcall(geometry.field_of_view, g)
  if not (has_view and is_crop(on, view)) then
    return is_derived and "doubtful" or "other"
  end
  local may_be_chance = voxel_at(view, zero) and math.min(table.unpack(on.origin)) >= 0
  return may_be_chance and not is_derived and "doubtful" or "crop"
end

-- The geometry that holds for a volume on the grid `on`.
---@param g Geometry
---@param on Grid
---@return Geometry
function region.place(g, on)
  local is_region = geometry.remember(g, "region", judge, on) == "crop"
  return is_region and geometry.remember(g, "about 0", geometry.about_zero) or g
end

-- The grid that `projections` are reconstructed on, once they are known to fit, and the geometry
-- that holds for it.
---@param projections Volume
---@param o {geometry: Geometry, like: Grid?}
---@return Grid
---@return Geometry
function region.target(projections, o)
  local g = o.geometry
  geometry.check_fit(g, projections)
  local on = o.like or geometry.field_of_view(g)
  if g.unit and not on.unit then
    on = geometry.remember(g, "named", function()
      return grid.new({ unit = g.unit }, on)
    end, on)
  end
  if geometry.remember(g, "region", judge, on) == "doubtful" then
    kit.warn_once("the scan is centred on the middle of like=, which may be meant as a region off "
      .. "centre; give the geometry isocenter={0, 0, 0} to reconstruct it where it lies")
  end
  return on, region.place(g, on)
end

return region
