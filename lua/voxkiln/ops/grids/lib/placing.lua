-- Where a fit starts, and which part of the fixed volume it looks at.
local frame = require("lib.frame")
local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local affine, grid, vector = kit.affine, kit.grid, kit.vector

local placing = {}

local SURROUND = 4 -- voxels about a mask's box, for the blur
local LEAST_RANGE = 32 -- voxels about the moving volume in which it is looked for

-- The box that holds a mask, and some more.
---@param mask Volume
---@return Block
function placing.box_about(mask)
  local from, size = vector.new(0, 0, 0), mask.size
  for axis, name in ipairs({ "x", "y", "z" }) do
    local first, last
    for i, mean in ipairs(mask:profile({ axis = name }):column("mean")) do
      if mean > 0 then
        first, last = first or i - 1, i - 1
      end
    end
    if not first then
      kit.fail("the mask is empty, so there is nothing to match")
    end
    from[axis] = math.max(first - SURROUND, 0)
    size[axis] = math.min(last + SURROUND + 1, size[axis]) - from[axis]
  end
  return { from = from, size = size }
end

-- Brings an image into the plane of the fixed one, as two slices of a stack need.
---@param start Affine
---@param moving Grid
---@param f FitFrame
---@return Affine
local function in_plane(start, moving, f)
  local order, dimensions = frame.axes(moving)
  if dimensions ~= f.dimensions then
    kit.fail("the moving volume is %dD, but the fixed one %dD", dimensions, f.dimensions)
  end
  local own = matrix.move_grid(affine.compose(f.from_world, start), moving)
  local off = vector.new(0, 0, 0)
  for flat = dimensions + 1, 3 do
    off[flat] = -own.origin[flat]
    for i = 1, dimensions do
      if math.abs(own.direction[order[i]][flat]) > 1e-6 then
        kit.fail("the two images lie in planes that are not parallel; if their pixels correspond, "
          .. "give one the other's direction, by with{direction=}")
      end
    end
  end
  return matrix.shifted(start, affine.turn(f.to_world, off))
end

-- The middle of `b` and half its width, in the voxels of `a` along one of their axes.
---@param a Grid
---@param b Grid
---@param axis integer
---@return number middle
---@return number half
local function shadow(a, b, axis)
  local row = affine.compose(affine.to_voxels(a), affine.to_world(b))[axis]
  local middle, half = row[4], 0
  for k, length in ipairs(b.size) do
    middle, half = middle + row[k] * (length - 1) / 2, half + math.abs(row[k]) * length / 2
  end
  return middle, half
end

---@param a Grid
---@param b Grid
---@return boolean
local function are_apart_along_first(a, b)
  for axis, length in ipairs(a.size) do
    local middle, half = shadow(a, b, axis)
    if math.abs(middle - (length - 1) / 2) >= half + length / 2 then
      return true
    end
  end
  return false
end

-- The first guess, from the moving world to the fixed one.
---@param moving Grid
---@param box Block what counts of the fixed volume
---@param o table the options of register
---@return Affine
function placing.start(moving, box, o)
  local part = grid.box(o.to.grid, box.from, box.size)
  local apart = vector.add(frame.center(o.to.grid), frame.center(moving), -1)
  local given = o.start == "centers" and matrix.shifted(matrix.IDENTITY, apart)
    or o.start and matrix.read(o.start, "start")
  local start = in_plane(given or matrix.IDENTITY, moving, frame.new(part))
  local placed = matrix.move_grid(start, moving)
  if are_apart_along_first(part, placed) or are_apart_along_first(placed, part) then
    kit.fail("the moving volume does not overlap %s in the world: their centres are at %s and %s; "
      .. 'give start="centers", or a matrix', o.mask and "the mask" or "the fixed one",
      frame.center(placed), frame.center(part))
  end
  return start
end

-- The part of a box that is within the moving volume's own width of it. A small scan then costs
-- no more in a large one than in its like.
---@param fixed Grid
---@param box Block
---@param placed Grid
---@return Block
function placing.within_range(fixed, box, placed)
  local from, size = {}, {}
  for axis = 1, 3 do
    local middle, half = shadow(fixed, placed, axis)
    local range, last = half + math.max(2 * half, LEAST_RANGE), box.from[axis] + box.size[axis] - 1
    from[axis] = math.floor(math.max(box.from[axis], middle - range))
    size[axis] = math.ceil(math.min(last, middle + range)) - from[axis] + 1
  end
  return { from = from, size = size }
end

return placing
