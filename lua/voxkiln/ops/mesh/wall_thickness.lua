local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local nominal = require("lib.nominal")
local vox = require("voxkiln")
local array, mesh = kit.array, kit.mesh

local ROUGH = { of_edge = 0.15, of_extent = 2e-3 } -- steps in a surface that no sphere minds

---@param m Mesh
---@return Array
local function normals_of(m)
  local parts, count = mesh.parts(m), m.vertex_count
  if parts.normals then
    return array.share(parts.normals)
  end
  local firsts <close> = edges.firsts(parts.vertices)
  local fans <close>, normals = edges.fans(m, firsts), array.empty("f32", 3 * count)
  kit.kernels("mesh/gauge").find_normals:launch({ over = count }, normals, parts.vertices, firsts,
    fans[1], fans[2], count)
  return normals
end

vox.operation({
  name = "wall_thickness",
  summary = "The mesh, with the thickness of the wall behind each vertex.",
  description = [[
    The thicknesses become its `values`. `sphere` is the diameter of the largest sphere inside the
    part that touches the vertex, and falls toward 0 at a convex edge. `ray` is the distance along
    the inward normal to the far side, and is too high where the two sides are not parallel. Both
    use the mesh's normals if it has any. A vertex whose ray leaves through a hole gets NaN.
  ]],
  inputs = { "mesh" },
  options = { method = { choices = { "sphere", "ray" }, default = "sphere", help = "see above" } },
  results = { "mesh" },
  example = [[
    local plate = vox.volume{size={12, 12, 3}, fill=1}:isosurface{level=0.5, closed=true}
    assert(math.abs(plate:wall_thickness().values:max() - 3) < 1e-4)
  ]],
  ---@param m Mesh
  ---@param o {method: string}
  run = mesh.whole(200, function(m, o)
    local normals <close> = normals_of(m)
    local own <close>, values = nominal.new(m, "the mesh"), array.empty("f32", m.vertex_count)
    local edge = math.sqrt(2 * own.measures.area / m.face_count) / own.measures.extent
    kit.kernels("mesh/gauge").measure_walls:launch({ over = #values }, values,
      mesh.parts(m).vertices, normals, #values, kit.affine.fields(own.tree.to_tree),
      own.tree:fields(), own.measures.extent, own.outside < 0 and -1 or 1, o.method == "sphere",
      math.min(ROUGH.of_edge * edge, ROUGH.of_extent))
    return mesh.with(m, { values = values, colors = false })
  end),
})
