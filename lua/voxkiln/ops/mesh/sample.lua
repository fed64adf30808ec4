local affine = require("voxkiln.mesh.affine")
local array = require("voxkiln.array")
local grid = require("voxkiln.grid")
local kernel = require("voxkiln.kernel")
local mesh = require("voxkiln.mesh")
local vox = require("voxkiln")

vox.operation({
  name = "sample",
  summary = "The mesh, with a volume's value at each vertex.",
  description = "They become its `values`, as f32. `color` shows them, and a PLY file keeps them.",
  inputs = { "mesh" },
  options = {
    volume = { type = "volume", help = "anywhere in the world" },
    method = { choices = { "linear", "nearest" }, default = "linear", help = "nearest for labels" },
    outside = { type = "value", optional = true, help = "beyond the volume; by default NaN" },
  },
  returns = "a mesh",
  example = [[
    local m = vox.mesh{vertices={{0.25, 0, 0}, {1, 0, 0}, {0, 9, 0}}, faces={{0, 1, 2}}}
    assert(m:sample{volume=vox.volume{size={2, 1, 1}, data={0, 8}}}.values:get(0) == 2)
  ]],
  ---@param m Mesh
  ---@param o {volume: Volume, method: string, outside: number?}
  ---@return Mesh
  run = function(m, o)
    local v, count = o.volume, m.vertex_count
    grid.check_units(m.unit, v.unit)
    local values, map = array.empty("f32", count), affine.pack(affine.to_voxels(v.grid))
    local sample, outside =
      kernel.builtin("mesh/sample", { T = v.dtype }).sample, o.outside or (0 / 0)
    sample:launch(
      { over = count },
      values,
      m._parts.vertices,
      count,
      v,
      v.size,
      map,
      o.method == "nearest",
      outside
    )
    return mesh.with(m, { values = values, colors = false })
  end,
})
