-- The 3D view of all the layers.
local faces = require("voxkiln.front.view.faces")
local kit = require("voxkiln.kit")
local rays = require("voxkiln.front.view.rays")
local array, vector = kit.array, kit.vector

local space = {}

local BYTES = 36 -- for each sample, while a mesh is drawn
local MOST_SAMPLES = 1 << 24

---@param style Style
---@return table # one of two modules with the same functions
local function drawer_of(style)
  return style.layer.mesh and faces or rays
end

-- What is opaque is drawn first, so that the rest can stop at it.
---@param style Style
---@return integer
local function turn_of(style)
  local kind = style.layer.kind
  if kind == "labels" or kind == "mask" then
    return 1
  elseif kind == "mesh" or style.mode == "surface" then
    return style.opacity == 1 and 1 or 2
  end
  return style.mode == "volume" and 3 or 4
end

---@param styles Style[]
---@return Style[]
local function in_turn(styles)
  local sorted = {}
  for turn = 1, 4 do
    for _, style in ipairs(styles) do
      if style.mode ~= "none" and turn_of(style) == turn then
        table.insert(sorted, style)
      end
    end
  end
  return sorted
end

-- Rows of red, green and blue.
---@param camera ViewCamera
---@param styles Style[]
---@param is_fine boolean on a GPU, each pixel then gets four rays
---@param pause Pause
---@return string
function space.draw(camera, styles, is_fine, pause)
  local size, pixels = { camera.width, camera.height, 1 }, camera.width * camera.height
  local has_room = 4 * pixels <= math.min(MOST_SAMPLES, kit.memory.room() // (2 * BYTES))
  local per_side = is_fine and kit.device().like_gpu and has_room and 2 or 1
  camera.width, camera.height = per_side * size[1], per_side * size[2]
  local samples <close> = array.zeros("f32", 4 * camera.width * camera.height)
  for _, style in ipairs(in_turn(styles)) do
    drawer_of(style).draw(samples, style, camera, pause)
  end
  local rgb <close> = array.empty("u8", 3 * pixels)
  local develop = kit.kernels("view/frame").develop
  develop:launch(kit.launch.elements(pixels), rgb, size, samples, per_side)
  return array.read(rgb)
end

---@class Pick
---@field point Vector
---@field depth number
---@field style Style
---@field value? number of a mesh

---@param style Style
---@return boolean
local function is_clear(style)
  if turn_of(style) ~= 3 then
    return turn_of(style) ~= 1
  end
  return style.transfer.per >= 2 * math.min(table.unpack(style.layer.voxels:level(0).spacing))
end

-- The nearest thing at a place in the picture. What can be seen through counts only if nothing
-- solid is there.
---@param camera ViewCamera
---@param styles Style[]
---@param pixel number[]
---@param pause Pause
---@return Pick?
function space.pick(camera, styles, pixel, pause)
  local nearest = {}
  for _, style in ipairs(in_turn(styles)) do
    local point, depth, value = drawer_of(style).pick(style, camera, pixel, pause)
    local best = nearest[is_clear(style)]
    if point and (not best or depth < best.depth) then
      nearest[is_clear(style)] = { point = point, depth = depth, style = style, value = value }
    end
  end
  return nearest[false] or nearest[true]
end

-- The middle of what is shown, and its extents along the camera's axes. Empty if nothing is shown.
---@param camera ViewCamera
---@param styles Style[]
---@param pause Pause
---@return {middle: Vector?, extents: number[]?}
function space.bounds(camera, styles, pause)
  local directions, farthest = {}, {}
  for i, axis in ipairs(camera.axes) do
    directions[i], directions[i + 3] = axis, vector.scale(axis, -1)
  end
  for _, style in ipairs(in_turn(styles)) do
    for i, reach in ipairs(drawer_of(style).reach(style, camera, directions, pause)) do
      farthest[i] = reach > (farthest[i] or -math.huge) and reach or farthest[i]
    end
  end
  local middle, extents = vector.new(0, 0, 0), {}
  for i = 1, farthest[1] and 3 or 0 do
    middle = vector.add(middle, directions[i], (farthest[i] - farthest[i + 3]) / 2)
    extents[i] = farthest[i] + farthest[i + 3]
  end
  return extents[1] and { middle = middle, extents = extents } or {}
end

return space
