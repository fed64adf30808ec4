-- A mesh in the 3D view, drawn by the kernels of `render`.
local colors = require("voxkiln.front.view.colors")
local kit = require("voxkiln.kit")
local array, launch, vector = kit.array, kit.launch, kit.vector

local faces = {}

local BUSY, MOST_BANDS = 1 << 17, 256 -- threads that fill a GPU; those for one face

-- The Piece of templates/light/mesh.cu.
---@param m Mesh
---@param has_own_colors boolean
---@return table
local function piece_of(m, has_own_colors)
  local parts = kit.mesh.parts(m)
  return {
    vertices = parts.vertices,
    faces = parts.faces,
    count = m.face_count,
    first = 0,
    normals = parts.normals or false,
    values = parts.values or false,
    colors = has_own_colors and parts.colors or false,
  }
end

-- For each sample, the key of its nearest face. Close it.
---@param piece table
---@param view table
---@return Array
local function cover(piece, view)
  local nearest = array.zeros("u64", view.size[1] * view.size[2])
  if piece.count > 0 then
    local most = kit.device().like_gpu and MOST_BANDS or 1
    local bands = math.min(launch.divide_up(BUSY, piece.count), most)
    local shape = launch.threads(piece.count * bands)
    kit.kernels("light/mesh").cover:launch(shape, nearest, view, piece, bands)
  end
  return nearest
end

---@param samples Array
---@param style Style
---@param camera ViewCamera
function faces.draw(samples, style, camera)
  local piece, view = piece_of(assert(style.layer.mesh), not style.colormap), camera:for_mesh()
  local nearest <close> = cover(piece, view)
  local shaded <close> = array.empty("f32", 3 * #nearest)
  local scale = colors.scale(piece.values and style.colormap or nil, style.low, style.high)
  kit.kernels("light/mesh").shade:launch(launch.threads(#nearest), shaded, view, nearest, piece,
    scale)
  local tint = style.colormap and not piece.values and colors.last(style.colormap) or { 1, 1, 1 }
  kit.kernels("view/frame").add_mesh:launch(launch.elements(#nearest), samples, #nearest, nearest,
    shaded, camera.is_perspective, camera.radius, tint, style.opacity)
end

-- The value at a point of a face.
---@param piece table
---@param face integer
---@param point Vector
---@return number
local function value_at(piece, face, point)
  local numbers, corners = { string.unpack("<I4I4I4", array.read(piece.faces, 12 * face, 12)) }, {}
  for k = 1, 3 do
    local x, y, z = string.unpack("<fff", array.read(piece.vertices, 12 * numbers[k], 12))
    corners[k] = vector.add({ x, y, z }, point, -1)
  end
  local sum, total = 0, 0
  for k = 1, 3 do
    local area = vector.length(vector.cross(corners[k % 3 + 1], corners[(k + 1) % 3 + 1]))
    sum, total = sum + area * array.get(piece.values, numbers[k]), total + area
  end
  return sum / total
end

-- The point that is seen at a place in the picture, its depth, and the mesh's value there.
---@param style Style
---@param camera ViewCamera
---@param pixel number[]
---@return Vector?
---@return number?
---@return number?
function faces.pick(style, camera, pixel)
  local piece = piece_of(assert(style.layer.mesh), false)
  local nearest <close> = cover(piece, camera:for_mesh(pixel[1], pixel[2]))
  local face, key = string.unpack("<I4I4", array.read(nearest))
  if face > 0 then
    local nearness = kit.dtype.from_key("f32", key)
    local depth = (camera.is_perspective and 1 / nearness or -nearness) / camera.radius
    local point = camera:point(pixel[1], pixel[2], depth)
    return point, depth, piece.values and value_at(piece, face - 1, point) or nil
  end
end

-- How far the mesh goes along each direction.
---@param style Style
---@param _ ViewCamera
---@param directions Vector[]
---@return number[]
function faces.reach(style, _, directions)
  local piece, reaches = piece_of(assert(style.layer.mesh), false), {}
  local keys <close> = array.zeros("u64", #directions)
  kit.kernels("light/mesh").reach:launch(launch.threads(math.max(piece.count, 1)), keys, directions,
    #directions, piece)
  for i = 1, #directions do
    local key = string.unpack("<i8", array.read(keys, 8 * (i - 1), 8))
    reaches[i] = key == 0 and -math.huge or kit.dtype.from_key("f64", key)
  end
  return reaches
end

return faces
