-- Meshes to test with, and slow, obvious answers about them.
local t = require("support.testing")
local vector = require("voxkiln.base.vector")
local vox = require("voxkiln")

local meshes = {}

-- Of a box whose corner i has x, y and z in the bits of i. The low x side comes first.
meshes.QUADS =
{ { 0, 4, 6, 2 }, { 1, 3, 7, 5 }, { 0, 1, 5, 4 }, { 2, 6, 7, 3 }, { 0, 2, 3, 1 }, { 4, 5, 7, 6 } }

-- The vertices and faces of boxes, each given as {low, high}.
function meshes.box_lists(...)
  local vertices, faces = {}, {}
  for _, box in ipairs({ ... }) do
    local n = #vertices
    for i = 0, 7 do
      table.insert(vertices, { box[1 + i % 2][1], box[1 + i // 2 % 2][2], box[1 + i // 4][3] })
    end
    for _, q in ipairs(meshes.QUADS) do
      table.insert(faces, { n + q[1], n + q[2], n + q[3] })
      table.insert(faces, { n + q[1], n + q[3], n + q[4] })
    end
  end
  return { vertices = vertices, faces = faces }
end

function meshes.boxes(...)
  return vox.mesh(meshes.box_lists(...))
end

function meshes.ball(side, radius)
  local c = (side - 1) / 2
  return (
    t.volume({ side, side, side }, "f32", function(x, y, z)
      return radius - math.sqrt((x - c) ^ 2 + (y - c) ^ 2 + (z - c) ^ 2)
    end)
  )
end

function meshes.minus(a, b)
  return vector.new(a[1] - b[1], a[2] - b[2], a[3] - b[3])
end

-- Each face as its three corners.
function meshes.triangles(m)
  local lists, triangles = m:totable(), {}
  for i, face in ipairs(lists.faces) do
    local v = lists.vertices
    triangles[i] = { v[face[1] + 1], v[face[2] + 1], v[face[3] + 1] }
  end
  return triangles
end

-- The sum of the triangles' solid angles, over 4 pi.
function meshes.winding(triangles, p)
  local sum, dot = 0, vector.dot
  for _, corners in ipairs(triangles) do
    local a, b, c =
      meshes.minus(corners[1], p), meshes.minus(corners[2], p), meshes.minus(corners[3], p)
    local la, lb, lc = vector.length(a), vector.length(b), vector.length(c)
    local cosine = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
    sum = sum + math.atan(dot(a, vector.cross(b, c)), cosine)
  end
  return sum / (2 * math.pi)
end

-- The faces around each vertex must form one ring: then a mesh is closed, oriented and manifold.
function meshes.assert_manifold(m)
  local corners, fans, sizes = m.faces:totable(), {}, {}
  for i = 0, #corners - 1 do
    local first = i - i % 3 + 1
    local own, from = corners[i + 1], corners[first + (i + 1) % 3]
    fans[own], sizes[own] = fans[own] or {}, (sizes[own] or 0) + 1
    assert(own < m.vertex_count and own ~= from, "a face has a bad corner")
    assert(not fans[own][from], "two faces run along an edge in one direction")
    fans[own][from] = corners[first + (i + 2) % 3]
  end
  for vertex = 0, m.vertex_count - 1 do
    local fan = assert(fans[vertex], "a vertex has no face")
    local start, steps = next(fan), 0
    local at = start
    repeat
      at, steps = assert(fan[at], "there is a hole"), steps + 1
    until at == start or steps > sizes[vertex]
    assert(steps == sizes[vertex] and steps > 2, "the faces at a vertex are not one ring")
  end
end

-- f(voxel, world point, value) for each voxel.
function meshes.each_voxel(v, f)
  local size, values, to_world = v.size, v:totable(), require("voxkiln.values.grid").to_world
  for i = 0, #values - 1 do
    local at = { i % size.x, i // size.x % size.y, i // size.x // size.y }
    f(at, to_world(v.grid, at), values[i + 1])
  end
end

return meshes
