local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local affine, array, mesh = kit.affine, kit.array, kit.mesh

-- Quarter turns are exact.
---@param axis integer
---@param degrees number
---@return Affine
local function rotation(axis, degrees)
  local cos, sin = math.cos(math.rad(degrees % 360)), math.sin(math.rad(degrees % 360))
  if degrees % 90 == 0 then
    cos, sin = math.floor(cos + 0.5), math.floor(sin + 0.5)
  end
  local map, u, v = affine.scaling({ 1, 1, 1 }), axis % 3 + 1, (axis + 1) % 3 + 1
  map[u][u], map[u][v], map[v][u], map[v][v] = cos, -sin, sin, cos
  return map
end

---@param o table
---@return Affine
local function from_steps(o)
  local map = affine.scaling(o.scale or { 1, 1, 1 })
  for axis, degrees in ipairs(o.rotate or {}) do
    map = affine.compose(rotation(axis, degrees), map)
  end
  return affine.compose(affine.scaling({ 1, 1, 1 }, o.translate), map)
end

---@param m Mesh
---@param map Affine
---@return table
local function moved_parts(m, map)
  local kernels, from, count = kit.kernels("mesh/vertices"), mesh.parts(m), m.vertex_count
  local parts, each = { vertices = array.empty("f32", 3 * count) }, { over = count }
  local overflowed <close> = array.zeros("u32", 1)
  kernels.move:launch(each, parts.vertices, from.vertices, count, affine.fields(map), overflowed)
  if array.get(overflowed, 0) ~= 0 then
    kit.fail("a vertex would lie beyond 3.4e38, the limit of f32")
  end
  if from.normals then
    parts.normals = array.empty("f32", 3 * count)
    kernels.turn_normals:launch(each, parts.normals, from.normals, count,
      affine.fields(affine.of_normals(map)))
  end
  if affine.determinant(map) < 0 then
    parts.faces = array.empty("u32", #from.faces)
    kernels.reverse_faces:launch({ over = m.face_count }, parts.faces, from.faces, m.face_count)
  end
  return parts
end

vox.operation({
  name = "transform",
  summary = "Scales, turns and moves a mesh.",
  description = [[
    It is scaled, then turned about the world's x, y and z axes in that order, then moved. Faces
    still point outward after a mirroring.
  ]],
  inputs = { "mesh" },
  options = {
    scale = { type = "numbers", optional = true, help = "about the origin; negative mirrors" },
    rotate = { type = "vector", optional = true, help = "degrees, counterclockwise about each" },
    translate = { type = "vector", optional = true, help = "in world units" },
    matrix = { type = "list", optional = true, help = "rows of an affine map, instead" },
  },
  results = { "mesh" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, faces={{0, 1, 2}}}
    local _, high = m:transform{scale=2, rotate={90, 0, 0}, translate={0, 0, 1}}:bounds()
    assert(high.z == 3)
  ]],
  ---@param m Mesh
  run = function(m, o)
    if o.matrix and (o.scale or o.rotate or o.translate) then
      kit.fail("takes matrix, or else scale, rotate and translate")
    end
    local map = o.matrix and affine.from_rows(o.matrix, "matrix") or from_steps(o)
    if affine.determinant(map) == 0 then
      kit.fail("this would flatten the mesh: a scale or the matrix's determinant is 0")
    end
    return mesh.change(m, "transform", function(piece)
      return moved_parts(piece, map)
    end)
  end,
})
