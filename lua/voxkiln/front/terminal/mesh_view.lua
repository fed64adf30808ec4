-- The largest picture of a mesh that fits a terminal, with no margin. The mesh must have faces.
local kit = require("voxkiln.kit")

local FILL = 0.94 -- of its picture, by render

---@param m Mesh
---@param most_width integer
---@param most_height integer
---@param eye {azimuth: number, elevation: number, up: Vector} as for render
---@return Picture
return function(m, most_width, most_height, eye)
  local axes, low, high = { kit.vector.view_axes(eye) }, {}, {}
  kit.mesh.each_piece(m, function(piece)
    if piece.face_count == 0 then
      return
    end
    local turned <close> = piece:transform({ matrix = axes })
    local least, most = turned:bounds()
    for axis = 1, 2 do
      low[axis] = math.min(low[axis] or math.huge, least[axis])
      high[axis] = math.max(high[axis] or -math.huge, most[axis])
    end
  end)
  local wide, tall = math.max(high[1] - low[1], 1e-30), math.max(high[2] - low[2], 1e-30)
  local zoom = math.min(most_width / wide, most_height / tall)
  return m:render({
    size = { math.max((wide * zoom + 0.5) // 1, 1), math.max((tall * zoom + 0.5) // 1, 1) },
    azimuth = eye.azimuth,
    elevation = eye.elevation,
    up = eye.up,
    projection = "orthographic",
    zoom = 1 / FILL,
    background = { 0, 0, 0 },
  })
end
