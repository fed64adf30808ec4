-- The isosurface of a streamed volume. Vertices and faces are ordered by z first, so each run of
-- planes gives a piece of the mesh, and the pieces in their order are the mesh of the whole.
local isosurface = require("lib.isosurface")
local kit = require("voxkiln.kit")

local isosurface_slabs = {}

local WORD_BYTES = 21 -- for 32 voxels: their bits, their edges' numbers and the counts

-- Adds the pieces of the planes from `first` to before `stop`. A surface that is too large for one
-- is shared among several, down to a plane each.
---@param list Mesh[]
---@param marching Marching
---@param first integer
---@param stop integer
---@param limit integer
local function add_pieces(list, marching, first, stop, limit)
  local own <close> = marching:count(first, stop)
  local bytes = (marching.has_normals and 24 or 12) * own.vertices + 12 * own.faces
  local planes = stop - first
  local count = math.min(bytes // math.max(limit, 1) + 1, planes)
  if count > 1 then
    for i = 0, count - 1 do
      local from, to = first + planes * i // count, first + planes * (i + 1) // count
      add_pieces(list, marching, from, to, limit)
    end
  elseif own.vertices > 0 then
    local with_next <close> = marching:count(first, math.min(stop + 1, marching.stop))
    local made <close> = marching:emit(with_next, own)
    list[#list + 1] = kit.stream.save_piece(made, own.vertices)
  end
end

-- The part of the surface that belongs to a slab, or false. It belongs in a pass.
---@param planes Volume from plane `z` of `g` on: the slab and what it needs around it
---@param g Grid
---@param z integer
---@param slab {z: integer, depth: integer}
---@param o table the options of isosurface
---@param limit integer bytes a piece
---@return Mesh|false
function isosurface_slabs.part(planes, g, z, slab, o, limit)
  local marching <close>, list = isosurface.start(planes, g, z, o), {}
  local stop = slab.z + slab.depth
  stop = stop == g.size.z and marching.stop or stop
  add_pieces(list, marching, slab.z == 0 and marching.first or slab.z, stop, limit)
  return kit.stream.join_pieces(list, g.unit)
end

-- An empty surface is in memory.
---@param v Volume
---@param o table the options of isosurface
---@return Mesh
function isosurface_slabs.run(v, o)
  local size = v.size
  collectgarbage()
  local limit, plane_words = kit.stream.piece_bytes(), (size.x // 32 + 2) * (size.y + 2)
  local found = kit.gather_slabs({
    label = "isosurface",
    inputs = { v },
    -- The next plane's vertices are numbered by their edges, which reach the plane after that.
    halo = { o.normals and 1 or 0, 2 },
    memory = function(depth)
      return WORD_BYTES * plane_words * (depth + 5) + 2 * limit
    end,
    run = function(slab, planes)
      ---@cast planes Volume
      return isosurface_slabs.part(planes, v.grid, slab.z - slab.skip, slab, o, limit)
    end,
  })
  return kit.stream.join_pieces(found, v.unit) or kit.mesh.empty(0, 0, v.unit, o.normals)
end

return isosurface_slabs
