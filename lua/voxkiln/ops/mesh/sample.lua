local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local affine, array, grid, mesh = kit.affine, kit.array, kit.grid, kit.mesh

---@alias Sampling {volume: Volume, method: string?, outside: number?}

-- Launches a kernel of templates/mesh/sample.cu.
---@param entry string
---@param out Array
---@param m Mesh
---@param o Sampling
---@param ... any
local function for_each_vertex(entry, out, m, o, ...)
  local v, count = o.volume, m.vertex_count
  local k, map = kit.kernels("mesh/sample", { T = v.dtype })[entry], affine.to_voxels(v.grid)
  local is_nearest = o.method == "nearest"
  k:launch({ over = count }, out, mesh.parts(m).vertices, count, v.size, affine.fields(map),
    is_nearest, ...)
end

-- The first plane in which a vertex lies, and how many there are up to the last.
---@param m Mesh
---@param o Sampling
---@return integer
---@return integer
local function planes_needed(m, o)
  local marks <close> = array.zeros("u8", o.volume.size.z)
  for_each_vertex("mark_planes", marks, m, o)
  local first, last = array.read(marks):find("\1.*%f[\0]")
  return assert(first) - 1, last - first + 1
end

---@param m Mesh
---@param o Sampling
---@return Array
local function values_in_slabs(m, o)
  local v, values = o.volume, array.empty("f32", m.vertex_count)
  local size, first, planes = v.size, planes_needed(m, o)
  kit.gather_slabs({
    label = "sample",
    grid = grid.bare(size.x, size.y, planes),
    memory = 0,
    ---@return Boxes
    reads = function(z, depth)
      local box = { size.x, size.y, math.min(depth + 1, size.z - first - z) }
      return { { volume = v, from = { 0, 0, first + z }, size = box } }
    end,
    run = function(slab, part)
      for_each_vertex("sample", values, m, o, part, first + slab.z, slab.depth, o.outside)
    end,
  })
  return values
end

---@param m Mesh
---@param o Sampling
---@return Array
local function values_of(m, o)
  if o.volume.streamed and m.vertex_count > 0 then
    return kit.ranks.first("sample", values_in_slabs, m, o)
  end
  local values = array.empty("f32", m.vertex_count)
  if #values > 0 then
    for_each_vertex("sample", values, m, o, o.volume, 0, o.volume.size.z, o.outside)
  end
  return values
end

vox.operation({
  name = "sample",
  summary = "The mesh, with a volume's value at each vertex.",
  description = "They become its `values`, as f32. `color` shows them, and a PLY file keeps them.",
  inputs = { "mesh" },
  options = {
    volume = { type = "volume", help = "anywhere in the world" },
    method = {
      choices = { "linear", "nearest" },
      optional = true,
      help = "by default linear; give nearest for labels",
    },
    outside = { type = "value", optional = true, help = "beyond the volume; by default NaN" },
  },
  results = { "mesh" },
  stream = true,
  cannot = { mixed_units = "refuse" },
  example = [[
    local m = vox.mesh{vertices={{0.25, 0, 0}, {1, 0, 0}, {0, 9, 0}}, faces={{0, 1, 2}}}
    assert(m:sample{volume=vox.volume{size={2, 1, 1}, data={0, 8}}}.values:get(0) == 2)
  ]],
  ---@param m Mesh
  ---@param o Sampling
  run = function(m, o)
    if not o.method and kit.volume.looks_like(o.volume) == "labels" then
      kit.warn_once("the volume looks like labels, and blending makes false ones; give "
        .. 'method="nearest" to keep them, or method="linear"')
    end
    o.outside = o.outside or (0 / 0)
    return mesh.change(m, "sample", function(piece)
      return { values = values_of(piece, o), colors = false }
    end)
  end,
})
