-- The surface of a Solid, to a fraction of a voxel: see templates/metrology/edge.cu.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local affine, array = kit.affine, kit.array

local WEAKEST = 0.25 -- of the gradient of a sharp edge
local MANY_WEAK = 0.05
local FARTHEST = 9 -- voxels from a vertex at which its search may look

-- The planes of the scan that a piece of its surface needs, and the first one's number. Close them.
---@param scan Volume
---@param piece Mesh
---@param reach integer
---@return Volume
---@return integer
local function planes_for(scan, piece, reach)
  if not scan.streamed then
    return kit.volume.share(scan), 0
  end
  local in_voxels <close> = piece:transform({ matrix = affine.to_voxels(scan.grid) })
  local low, high = in_voxels:bounds()
  local first = math.max(math.floor(low.z) - reach - FARTHEST, 0)
  local last = math.min(math.ceil(high.z) + reach + FARTHEST, scan.size.z - 1)
  return kit.volume.read_planes(scan, first, last - first + 1), first
end

---@param solid PartVoxels
---@param piece Mesh
---@param sigma number
---@return table parts
local function refined(solid, piece, sigma)
  local count, reach, grid = piece.vertex_count, math.ceil(3.9 * sigma), solid.scan.grid
  local planes <close>, first = planes_for(solid.scan, piece, reach)
  local parts = {
    vertices = array.empty("f32", 3 * count),
    normals = array.empty("f32", 3 * count),
    values = array.empty("f32", count),
  }
  local held = { voxels = planes, size = planes.size, first = first }
  held.level, held.sigma = solid.level, sigma
  local sharpest = (solid.material - solid.air) / math.sqrt(2 * math.pi * (sigma ^ 2 + 1))
  local k = kit.kernels("metrology/edge", { T = planes.dtype, REACH = reach }).refine
  k:launch({ over = count }, parts.vertices, parts.normals, parts.values,
    kit.mesh.parts(piece).vertices, count, held, affine.fields(affine.to_voxels(grid)),
    affine.fields(affine.to_world(grid)), affine.fields(affine.of_normals(affine.to_world(grid))),
    WEAKEST * sharpest)
  return parts
end

---@param solid PartVoxels
---@param o {pores: boolean?, sigma: number}
---@return Mesh
---@return number weak the share of its vertices that found no edge
return function(solid, o)
  local field <close> = vox.map("(a > level) == (wanted != 0) ? a : wanted ? material : air", {
    a = solid.smooth,
    wanted = o.pores and solid.part or solid.envelope,
    level = solid.level,
    material = solid.material,
    air = solid.air,
  })
  local rough <close> = field:isosurface({ level = solid.level })
  field:free()
  if rough.face_count == 0 then
    kit.fail("the scan shows no surface: the material lies along all of its faces; a part must "
      .. "be brighter than the air around it")
  end
  local surface = kit.mesh.change(rough, "find_surface", function(piece)
    return refined(solid, piece, o.sigma)
  end)
  local weak, all = 0, 0
  for _, counts in ipairs(kit.mesh.gather(surface, "find_surface", function(piece)
    return { kit.summarize(kit.mesh.parts(piece).values).valid, piece.vertex_count }
  end)) do
    weak, all = weak + counts[2] - counts[1], all + counts[2]
  end
  if weak > MANY_WEAK * all then
    kit.warn("%.0f%% of the surface has no clear edge, and stays at the level %g; the scan may be "
      .. "blurred or noisy, for which a higher sigma= helps, or its walls too thin",
      100 * weak / all, solid.level)
  end
  return surface, weak / all
end
