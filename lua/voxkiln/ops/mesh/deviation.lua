local kit = require("voxkiln.kit")
local nominal = require("lib.nominal")
local vox = require("voxkiln")
local affine, mesh = kit.affine, kit.mesh

vox.operation({
  name = "deviation",
  summary = "The mesh, with each vertex's distance from a CAD mesh: a nominal-actual comparison.",
  description = [[
    The distances become its `values`. They are to the nearest point of the exact triangles, in this
    mesh's unit, and positive outside the CAD mesh, where there is excess material. The two must lie
    in the same place, as after align. The error is about 2e-7 of the CAD mesh's size.
  ]],
  inputs = { "mesh" },
  options = {
    from = { type = "mesh", help = "the part as it was designed" },
    signed = { type = "boolean", default = true, help = "false also takes an open CAD mesh" },
  },
  results = { "mesh" },
  stream = true,
  example = [[
    local cad = vox.volume{size={4, 4, 4}, fill=1}:isosurface{level=0.5, closed=true}
    local moved = cad:transform{translate={0.25, 0, 0}}:deviation{from=cad}
    assert(math.abs(moved.values:max() - 0.25) < 1e-5)
  ]],
  ---@param m Mesh
  ---@param o {from: Mesh, signed: boolean}
  run = function(m, o)
    local cad <close> = nominal.new(o.from, "the CAD mesh")
    if o.signed and cad.outside == 0 then
      kit.fail("the CAD mesh is open, so it has no inside: %s; repair it, or give signed=false",
        cad:defects())
    end
    local factor = nominal.unit_factor(m, o.from)
    local to_tree = affine.compose(cad.tree.to_tree, affine.scaling({ factor, factor, factor }))
    local scale = (cad.outside < 0 and -1 or 1) * cad.measures.extent / factor
    return mesh.change(m, "deviation", function(piece)
      local values = kit.array.empty("f32", piece.vertex_count)
      kit.kernels("mesh/gauge").deviate:launch({ over = #values }, values,
        mesh.parts(piece).vertices, #values, affine.fields(to_tree), cad.tree:fields(), scale,
        o.signed)
      return { values = values, colors = false }
    end)
  end,
})
