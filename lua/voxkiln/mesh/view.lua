-- A quick picture of a mesh: see templates/mesh/view.cu.
local array = require("voxkiln.array")
local camera = require("voxkiln.light.camera")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local mesh = require("voxkiln.mesh")
local picture = require("voxkiln.picture")
local vector = require("voxkiln.vector")

local SAMPLES = 2
local FRAME_STEPS = 1 << 20 -- to the mesh's longest side

-- The Affine that turns to the axes, scales, and puts `centre` at `place`.
---@param axes Vector[]
---@param scale number
---@param centre Vector
---@param place number[]
---@return string
local function affine(axes, scale, centre, place)
  local rows, shift = {}, {}
  for i, axis in ipairs(axes) do
    rows[i] = ("<ddd"):pack(table.unpack(vector.scale(axis, scale)))
    shift[i] = place[i] - scale * vector.dot(axis, centre)
  end
  return table.concat(rows) .. ("<ddd"):pack(table.unpack(shift))
end

-- The largest picture that fits, with no margin. The mesh must have faces.
---@param m Mesh
---@param most_width integer
---@param most_height integer
---@param eye {azimuth: number, elevation: number, up: Vector} as for render
---@return Picture
return function(m, most_width, most_height, eye)
  local kernels, parts, count = kernel.builtin("mesh/view", {}), m._parts, m.face_count
  local measures, across, up, forward = mesh.measure(m), camera.axes(eye)
  local axes = { across, vector.scale(up, -1), vector.scale(forward, -1) }
  local centre = vector.scale(vector.add(measures.low, measures.high), 0.5)
  local step = measures.extent > 0 and measures.extent / FRAME_STEPS or 1
  local each_face = launch.threads(count)

  local box <close> =
    array.from_list("i32", { 2 * FRAME_STEPS, 2 * FRAME_STEPS, -2 * FRAME_STEPS, -2 * FRAME_STEPS })
  kernels.frame:launch(
    each_face,
    box,
    parts.vertices,
    parts.faces,
    count,
    affine(axes, 1 / step, centre, { 0, 0, 0 })
  )
  local left, top, right, bottom = table.unpack(box:totable())
  local wide, high = math.max(right - left, 1), math.max(bottom - top, 1)
  local zoom = math.min(most_width / wide, most_height / high)
  local result = picture.empty(math.max(wide * zoom + 0.5, 1), math.max(high * zoom + 0.5, 1))

  local size, scale = result.size, SAMPLES * zoom
  local view =
    affine(axes, scale / step, centre, { -left * scale, -top * scale, FRAME_STEPS * scale })
  local nearest <close> = array.zeros("u64", SAMPLES * SAMPLES * size[1] * size[2])
  kernels.cover:launch(each_face, nearest, size, parts.vertices, parts.faces, count, view)
  local each_pixel, colors = launch.threads(size[1] * size[2]), parts.colors or false
  kernels.shade:launch(each_pixel, result, size, nearest, parts.vertices, parts.faces, colors, view)
  return result
end
