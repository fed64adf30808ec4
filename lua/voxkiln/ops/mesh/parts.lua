local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local array, mesh = kit.array, kit.mesh

local MOST_PARTS = 1000000
local WIDTHS = { vertices = 3, normals = 3, values = 1, colors = 3 }

---@alias Component {root: integer, vertices: integer, faces: integer}

---@param entry string
---@param count integer
---@param ... any the arguments before the count
local function each(entry, count, ...)
  local arguments = { ... }
  table.insert(arguments, count)
  kit.kernels("mesh/parts")[entry]:launch({ over = count }, table.unpack(arguments))
end

-- The root of each vertex's part, and the parts that have faces, the largest first.
---@param m Mesh
---@return Array roots
---@return Component[]
local function survey(m)
  local parts, count = mesh.parts(m), m.vertex_count
  local roots = edges.firsts(parts.vertices)
  kit.kernels("mesh/smooth").join_parts:launch({ over = m.face_count }, roots, parts.faces,
    m.face_count)
  local vertex_counts <close> = array.zeros("u32", count)
  local face_counts <close> = array.zeros("u32", count)
  each("count_vertices", count, vertex_counts, roots)
  each("count_faces", m.face_count, face_counts, roots, parts.faces)
  local found <close> = kit.memory.holding({ kit.compact(face_counts, vertex_counts, face_counts) })
  local vertices, faces, pieces = array.to_list(found[2]), array.to_list(found[3]), {}
  for i, root in ipairs(array.to_list(found[1])) do
    pieces[i] = { root = root, vertices = vertices[i], faces = faces[i] }
  end
  table.sort(pieces, function(a, b)
    return a.faces > b.faces or a.faces == b.faces and a.root < b.root
  end)
  return roots, pieces
end

-- The mesh's arrays, sorted by piece, with what is in none of them last. Close the result.
---@param m Mesh
---@param roots Array
---@param pieces Component[]
---@return Mesh whose faces count from the start of their own piece
local function sorted(m, roots, pieces)
  local parts, count, listed, starts = mesh.parts(m), m.vertex_count, {}, { 0 }
  for i, piece in ipairs(pieces) do
    listed[i], starts[i + 1] = piece.root, starts[i] + piece.vertices
  end
  local places <close>, bits = array.empty("u32", count), { 0, math.log(#pieces, 2) // 1 | 0 }
  array.fill(places, #pieces)
  each("set_places", #pieces, places, listed)
  local function sort(values, faces)
    local keys = array.empty("u32", faces and m.face_count or count)
    each("find_keys", #keys, keys, places, roots, faces)
    kit.sort(keys, { values = values, bits = bits })
    return keys
  end
  local result = { faces = array.copy(parts.faces) }
  sort(result.faces, parts.faces):free()
  for name in pairs(WIDTHS) do
    if parts[name] then
      result[name] = array.copy(parts[name])
      sort(result[name], false):free()
    end
  end
  local order <close>, numbers = array.empty("u32", count), array.empty("u32", count)
  each("count_up", count, order)
  local keys <close> = sort(order, false)
  each("number_anew", count, numbers, order, keys, starts)
  each("renumber", #result.faces, result.faces, numbers)
  numbers:free()
  return mesh.wrap(result)
end

---@param all Array
---@param width integer
---@param first integer
---@param count integer
---@return Array
local function items(all, width, first, count)
  return array.part(all, all.dtype, first * width * kit.dtype.info[all.dtype].size, count * width)
end

vox.operation({
  name = "parts",
  summary = "Splits a mesh into its connected parts, the one with the most faces first.",
  description = [[
    Faces that share a vertex, or a vertex's position, are connected. So the wall of a closed cavity
    is a part of its own, with a negative volume. Each part keeps its normals, values and colours.
  ]],
  inputs = { "mesh" },
  options = {
    largest = { type = "integer", optional = true, above = 0, help = "keeps only so many" },
    min_faces = { type = "integer", default = 1, above = 0, help = "leaves out smaller ones" },
  },
  results = { { type = "list", of = "mesh", help = "a list of meshes" } },
  example = [[
    local v = vox.volume{size={6, 1, 1}, data={1, 0, 0, 1, 1, 0}}
    local parts = v:isosurface{level=0.5, closed=true}:parts()
    assert(#parts == 2 and parts[2].face_count == 8 and parts[1]:is_closed())
  ]],
  ---@param m Mesh
  ---@param o {largest: integer?, min_faces: integer}
  run = mesh.whole(80, function(m, o)
    if m.face_count == 0 then
      return {}
    end
    local roots <close>, pieces = survey(m)
    while pieces[1] and (#pieces > (o.largest or #pieces) or pieces[#pieces].faces < o.min_faces) do
      table.remove(pieces)
    end
    if #pieces > MOST_PARTS then
      kit.fail("%d parts are more than the limit of %d; give largest= or min_faces=", #pieces,
        MOST_PARTS)
    end
    local all <close>, list, vertex, face = pieces[1] and sorted(m, roots, pieces), {}, 0, 0
    for i, piece in ipairs(pieces) do
      local from = mesh.parts(all)
      local own = { unit = m.unit, faces = items(from.faces, 3, face, piece.faces) }
      for name, width in pairs(WIDTHS) do
        own[name] = from[name] and items(from[name], width, vertex, piece.vertices)
      end
      list[i], vertex, face = mesh.wrap(own), vertex + piece.vertices, face + piece.faces
    end
    return list
  end),
})
