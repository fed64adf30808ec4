-- How a mesh hangs together. Vertices at the same position count as one.
local kit = require("voxkiln.kit")
local array, mesh = kit.array, kit.mesh

local edges = {}

-- For each vertex, the first one at its position.
---@param vertices Array
---@return Array
function edges.firsts(vertices)
  local kernels, count = kit.kernels("mesh/edges"), #vertices // 3
  local firsts = array.empty("u32", count)
  local slots <close> = array.zeros("u32", count * 4 // 3 + 1)
  kernels.enter_positions:launch({ over = count }, slots, firsts, #slots, vertices, count)
  kernels.find_firsts:launch({ over = count }, firsts, slots, count)
  return firsts
end

-- The parts of a mesh without its faces, and with only the vertices whose marks are set.
---@param parts MeshParts
---@param marks Array
---@return table
function edges.marked_vertices(parts, marks)
  ---@type table<string, any>
  local kept = { unit = parts.unit }
  for _, name in ipairs({ "vertices", "normals", "values", "colors" }) do
    if parts[name] then
      local _ <close>, items = kit.compact(marks, parts[name])
      kept[name] = items
    end
  end
  return kept
end

-- The mesh with one vertex at each position.
---@param parts MeshParts
---@return Mesh
function edges.weld(parts)
  local kernels, count = kit.kernels("mesh/edges"), #parts.vertices // 3
  local firsts <close> = edges.firsts(parts.vertices)
  local numbers <close> = array.empty("u32", count)
  kernels.mark_firsts:launch({ over = count }, numbers, firsts, count)
  local corners = #parts.faces
  local welded = edges.marked_vertices(parts, numbers)
  welded.faces = array.empty("u32", corners)
  kit.prefix_sum(numbers, true)
  kernels.renumber:launch({ over = corners }, welded.faces, parts.faces, firsts, numbers, corners)
  return mesh.wrap(welded)
end

-- The faces around each vertex, as templates/include/mesh.cuh has them. Close the list.
---@param m Mesh
---@param firsts Array
---@return Array[] ends_and_sides
function edges.fans(m, firsts)
  local k, faces = kit.kernels("mesh/smooth").list_fans, mesh.parts(m).faces
  if #faces >= 1 << 32 then
    kit.fail("%d faces are beyond the limit of 2^32 / 3", m.face_count)
  end
  local ends, sides = array.zeros("u32", #firsts), array.empty("u32", 2 * #faces)
  k:launch({ over = m.face_count }, ends, false, faces, firsts, m.face_count)
  kit.prefix_sum(ends, true)
  k:launch({ over = m.face_count }, ends, sides, faces, firsts, m.face_count)
  return kit.memory.holding({ ends, sides })
end

---@class Topology
---@field vertices integer
---@field edges integer
---@field faces integer
---@field boundary_edges integer
---@field flipped_edges integer
---@field nonmanifold_edges integer
---@field euler integer

-- The list has the edges that more faces run along one way than the other, as the BoundaryEdge of
-- templates/mesh/geometry.cuh. There is none if it would be longer than `most`.
---@param m Mesh
---@param most integer
---@return Topology
---@return Array? list
function edges.survey(m, most)
  local kernels, slots = kit.kernels("mesh/edges"), 4 * m.face_count + 1
  local firsts <close> = edges.firsts(mesh.parts(m).vertices)
  local entries <close> = array.zeros("u64", 2 * slots)
  local is_used <close> = array.zeros("u8", #firsts)
  local tally <close> = array.zeros("u64", 7)
  local count = m.face_count
  kernels.enter_edges:launch({ over = count }, entries, slots, is_used, mesh.parts(m).faces, firsts,
    count)
  kernels.tally:launch(kit.launch.reduction(slots), tally, entries, slots, is_used, #is_used)

  local vertices, edge_count, corners, boundary, flipped, nonmanifold, unmatched =
    table.unpack(array.to_list(tally) --[[@as integer[] ]])
  local list = unmatched <= most and array.empty("u32", 3 * unmatched) or nil
  if list then
    local length <close> = array.zeros("u32", 1)
    kernels.list_boundary:launch({ over = slots }, list, length, entries, slots)
  end
  return {
      vertices = vertices,
      edges = edge_count,
      faces = corners // 3,
      boundary_edges = boundary,
      flipped_edges = flipped,
      nonmanifold_edges = nonmanifold,
      euler = vertices - edge_count + corners // 3,
    },
    list
end

return edges
