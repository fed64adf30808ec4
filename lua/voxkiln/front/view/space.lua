-- The 3D view of all the layers.
local faces = require("voxkiln.front.view.faces")
local kit = require("voxkiln.kit")
local rays = require("voxkiln.front.view.rays")
local array = kit.array

local space = {}

local BYTES = 36 -- for each sample, while a mesh is drawn
local MOST_SAMPLES = 1 << 24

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
    (style.layer.mesh and faces or rays).draw(samples, style, camera, pause)
  end
  local rgb <close> = array.empty("u8", 3 * pixels)
  kit.kernels("view/frame").develop:launch(kit.launch.elements(pixels), rgb, size, samples, per_side)
  return array.read(rgb)
end

---@class Pick
---@field point Vector
---@field depth number
---@field style Style
---@field value? number of a mesh

-- The nearest thing at a place in the picture. What can be seen through counts only if nothing
-- opaque is behind it.
---@param camera ViewCamera
---@param styles Style[]
---@param pixel number[]
---@param pause Pause
---@return Pick?
function space.pick(camera, styles, pixel, pause)
  local best
  for _, style in ipairs(in_turn(styles)) do
    local point, depth, value = (style.layer.mesh and faces or rays).pick(style, camera, pixel, pause)
    local tf = turn_of(style) == 3 and style.transfer
    local is_dense = tf and tf.per and tf.per < 2 * math.min(table.unpack(style.layer.voxels:level(0).spacing))
    local may_hide = not best or turn_of(style) == turn_of(best.style) or is_dense
    if point and may_hide and (not best or depth < best.depth) then
      best = { point = point, depth = depth, style = style, value = value }
    end
  end
  return best
end

return space
