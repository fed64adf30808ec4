-- Places a camera so that what is shown fills the picture. Lengths are in units of the smallest
-- spacing, so the picture does not depend on the volume's scale.
local directions = require("lib.directions")
local kit = require("voxkiln.kit")
local grid, vector = kit.grid, kit.vector

local camera = {}

local FAR = 1e30 -- voxels: beyond any volume, and within f32
local HALF_VIEW = math.tan(math.rad(12.5)) -- across the picture's shorter side
local FILL = 0.94 -- of the picture

-- Directions in the world, each as a gradient in voxels: its dot product with a point in voxels
-- is that point's distance along the direction.
---@param g Grid
---@param axes Vector[]
---@return Vector[]
local function as_gradients(g, axes)
  local gradients, direction, spacing = {}, g.direction, g.spacing
  for i, world in ipairs(axes) do
    gradients[i] = vector.build(function(axis)
      return vector.dot(world, direction[axis]) * spacing[axis]
    end)
  end
  return gradients
end

-- The plane in voxel coordinates, as a normal and an offset. No clip is a plane that cuts nothing.
---@param clip table?
---@param g Grid
---@param centre Vector in voxels
---@return Vector
---@return number
local function clip_plane(clip, g, centre)
  if not clip then
    return vector.new(0, 0, 0), 1
  end
  for key in pairs(clip) do
    if key ~= "normal" and key ~= "point" then
      kit.fail("clip takes {normal=, point=}, not %s", key)
    end
  end
  local normal = directions.unit(clip.normal, "clip's normal")
  local point = clip.point
    and grid.to_voxel(g, kit.check(clip.point, { type = "vector" }, "clip's point"))
    or centre
  local gradient = directions.unit(as_gradients(g, { normal })[1], "clip's normal")
  return gradient, math.max(-FAR, math.min(vector.dot(gradient, point), FAR))
end

-- Of a box of voxels. On a sheared grid its four diagonals differ.
---@param g Grid
---@param size Vector
---@return number
local function longest_diagonal(g, size)
  local to_world, longest = kit.affine.to_world(g), 0
  for _, signs in ipairs({ { 1, 1 }, { 1, -1 }, { -1, 1 }, { -1, -1 } }) do
    local diagonal = kit.affine.turn(to_world, { signs[1] * size.x, signs[2] * size.y, size.z })
    longest = math.max(longest, vector.length(diagonal))
  end
  return longest
end

---@class Fit
---@field eye number[] its distances along right, up and forward
---@field half_side number of the picture's shorter side, for parallel rays

-- Slides the four sides of the view up against what is shown. `reach` has how far that goes along
-- each side's outward normal: right, left, top and bottom.
---@param reach number[]
---@param aspect number[] the width and the height over the shorter of them
---@param behind number a place along forward from which parallel rays miss nothing
---@param is_perspective boolean
---@return Fit
local function fit_tightly(reach, aspect, behind, is_perspective)
  local half_side = math.max((reach[1] + reach[2]) / aspect[1], (reach[3] + reach[4]) / aspect[2])
    / 2
    / FILL
  local depth = is_perspective and -half_side / HALF_VIEW or behind
  return {
    eye = { (reach[1] - reach[2]) / 2, (reach[3] - reach[4]) / 2, depth },
    half_side = half_side,
  }
end

-- Frames a ball: the one around what is shown, unless the options move it or give its radius.
---@param o table the options of render
---@param own Grid of the volume
---@param along Vector[] the gradients of right, up and forward
---@param centre Vector of what is shown, in voxels
---@param radius number of what is shown
---@return Fit
local function fit_steadily(o, own, along, centre, radius)
  local middle = kit.affine.turn(along, centre)
  if o.look_at then
    local moved = kit.affine.turn(along, grid.to_voxel(own, o.look_at))
    middle, radius = moved, radius + vector.length(vector.add(moved, middle, -1))
  end
  radius = o.radius and o.radius / math.min(table.unpack(own.spacing)) or radius
  local depth = middle.z - radius * math.sqrt(1 + HALF_VIEW ^ -2)
  return { eye = { middle.x, middle.y, depth }, half_side = radius }
end

-- The Camera of templates/light/ray.cuh.
---@param grid_of_volume Grid
---@param reach_of fun(gradients: number[][]): number[] how far what is shown goes along each
---@param o table the options of render
---@return table
---@return Vector low the corners of the box around what is shown, in voxels
---@return Vector high
function camera.place(grid_of_volume, reach_of, o)
  local spacing, is_perspective = grid_of_volume.spacing, o.projection == "perspective"
  local g = grid.new({ spacing = vector.scale(spacing, 1 / math.min(table.unpack(spacing))) },
    grid_of_volume)
  local axes, shorter = { vector.view_axes(o) }, math.min(o.size[1], o.size[2])
  local along, aspect = as_gradients(g, axes), { o.size[1] / shorter, o.size[2] / shorter }

  local asked = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 }, { -1, 0, 0 }, { 0, -1, 0 }, { 0, 0, -1 } }
  for side = 0, 3 do
    local lean = is_perspective and HALF_VIEW * FILL * aspect[side // 2 + 1] or 0
    asked[7 + side] = vector.add(vector.scale(along[side // 2 + 1], (-1) ^ side), along[3], -lean)
  end
  if o.radius then
    asked[11] = vector.scale(along[3], -1)
  end
  local reach = reach_of(asked)
  local high, low = { table.unpack(reach, 1, 3) }, vector.scale({ table.unpack(reach, 4, 6) }, -1)
  local centre = vector.scale(vector.add(low, high), 0.5)
  local radius = longest_diagonal(g, vector.add(high, low, -1)) / 2
  local fit = fit_steadily(o, grid_of_volume, along, centre, radius)
  if o.radius and fit.eye[3] >= -reach[11] then
    kit.fail("with radius=%g, some of what is shown is behind the eye; use a larger one, and zoom=",
      o.radius)
  elseif not (o.frame == "steady" or o.look_at or o.radius) then
    fit = fit_tightly({ table.unpack(reach, 7, 10) }, aspect, fit.eye[3], is_perspective)
  end

  local to_voxels, eye = kit.affine.to_voxels(g), vector.new(0, 0, 0)
  for i = 1, 3 do
    axes[i] = kit.affine.turn(to_voxels, axes[i])
    eye = vector.add(eye, axes[i], fit.eye[i])
  end
  local pixel = 2 * (is_perspective and HALF_VIEW or fit.half_side) / shorter / o.zoom
  local normal, offset = clip_plane(o.clip, grid_of_volume, centre)
  return {
    eye = eye,
    right = axes[1],
    up = axes[2],
    forward = axes[3],
    pixel = pixel,
    is_perspective = is_perspective,
    width = o.size[1],
    height = o.size[2],
    clip_normal = normal,
    clip_offset = offset,
  }, low, vector.copy(high)
end

return camera
