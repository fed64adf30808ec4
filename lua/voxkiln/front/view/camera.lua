-- The camera of the 3D view. It is that of `render` with look_at= and radius=.
local kit = require("voxkiln.kit")
local query = require("voxkiln.front.view.query")
local affine, vector = kit.affine, kit.vector

local camera = {}

local HALF_VIEW = math.tan(math.rad(12.5)) -- across the picture's shorter side, at zoom 1
local FARTHEST_LOOK = 3 -- radii from the scene's centre, which keeps the eye outside of it

---@class ViewCamera
---@field width integer in samples
---@field height integer
---@field eye Vector
---@field axes Vector[] right, up and forward
---@field radius number the unit of depths
---@field zoom number
---@field is_perspective boolean
---@field clip? {normal: Vector, point: Vector}
local Camera = {}
Camera.__index = Camera

---@param q Query
---@param scene ViewScene
---@return ViewCamera
function camera.read(q, scene)
  local self = setmetatable({ radius = scene.radius }, Camera)
  self.width, self.height = query.size(q)
  self.zoom, self.is_perspective = query.number(q, "zoom", 1e-3, 1e3), not query.flag(q, "parallel")
  self.axes = {
    vector.view_axes({
      azimuth = query.number(q, "azimuth", -360, 360),
      elevation = query.number(q, "elevation", -360, 360),
      up = query.direction(q, "up"),
    }),
  }
  local look_at = query.vector(q, "look_at")
  query.within(vector.length(vector.add(look_at, scene.centre, -1)) / scene.radius,
    "the distance of look_at in radii", 0, FARTHEST_LOOK)
  self.eye = vector.add(look_at, self.axes[3], -scene.radius * math.sqrt(1 + HALF_VIEW ^ -2))
  if q.clip_normal then
    local normal = query.direction(q, "clip_normal")
    self.clip = { normal = normal, point = query.vector(q, "clip_point") }
  end
  return self
end

-- A sample's size: an angle's tangent, or for parallel rays a length of the world.
---@return number
function Camera:pixel()
  local half_side = self.is_perspective and HALF_VIEW or self.radius
  return 2 * half_side / math.min(self.width, self.height) / self.zoom
end

-- How far a place in the picture is from its middle, to the right and upwards, in those units.
---@param x number
---@param y number
---@return number
---@return number
function Camera:aside(x, y)
  return (x - self.width / 2) * self:pixel(), (self.height / 2 - y) * self:pixel()
end

-- The point of the world at a place in the picture.
---@param x number
---@param y number
---@param depth number in radii
---@return Vector
function Camera:point(x, y, depth)
  local ahead, right, up = depth * self.radius, self:aside(x, y)
  local spread = self.is_perspective and ahead or 1
  local middle = vector.add(self.eye, self.axes[3], ahead)
  return vector.add(vector.add(middle, self.axes[1], right * spread), self.axes[2], up * spread)
end

-- A direction of the world as a gradient in a grid's voxels.
---@param direction Vector
---@param g Grid
---@return Vector
function Camera.gradient(direction, g)
  local edges = kit.grid.edges(g)
  return vector.build(function(axis)
    return vector.dot(direction, edges[axis])
  end)
end

-- The Camera of templates/light/ray.cuh, and the gradient of depth in those voxels.
---@param g Grid
---@return table
---@return Vector
function Camera:within(g)
  local smallest, to_voxels = math.min(table.unpack(g.spacing)), affine.to_voxels(g)
  local function axis(i)
    return affine.turn(to_voxels, vector.scale(self.axes[i], smallest))
  end
  local clip = self.clip
  local normal = clip and vector.unit(Camera.gradient(clip.normal, g), "normal") or { 0, 0, 0 }
  return {
    eye = kit.grid.to_voxel(g, self.eye),
    right = axis(1),
    up = axis(2),
    forward = axis(3),
    pixel = self:pixel() / (self.is_perspective and 1 or smallest),
    is_perspective = self.is_perspective,
    width = self.width,
    height = self.height,
    clip_normal = normal,
    clip_offset = clip and vector.dot(normal, kit.grid.to_voxel(g, clip.point)) or 1,
  }, vector.scale(Camera.gradient(self.axes[3], g), 1 / self.radius)
end

-- The View of templates/light/mesh.cu. Given a place, it has only the one sample there.
---@param x? number
---@param y? number
---@return table
function Camera:for_mesh(x, y)
  local right, up = self:aside(x or self.width / 2, y or self.height / 2)
  local rows, aside = { self.axes[1], vector.scale(self.axes[2], -1), self.axes[3] },
    {
      right,
      -up,
      0,
    }
  local map = {}
  for i, row in ipairs(rows) do
    map[i] = { table.unpack(vector.add(row, rows[3], self.is_perspective and -aside[i] or 0)) }
    map[i][4] = -vector.dot(map[i], self.eye) - (self.is_perspective and 0 or aside[i])
  end
  return {
    to_eye = affine.fields(map),
    scale = 1 / self:pixel(),
    is_perspective = self.is_perspective,
    size = x and { 1, 1 } or { self.width, self.height },
    clip_normal = self.clip and self.clip.normal or { 0, 0, 0 },
    clip_offset = self.clip and vector.dot(self.clip.normal, self.clip.point) or 1,
  }
end

return camera
