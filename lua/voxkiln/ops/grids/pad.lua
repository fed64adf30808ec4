local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local grid, vector = kit.grid, kit.vector

local WIDTHS = { 0, grid.LONGEST_SIDE }

---@param v Volume in memory
---@param g Grid
---@param before integer[]
---@param mode integer
---@return Volume
local function extend(v, g, before, mode)
  local result = kit.volume.empty(g, v.dtype)
  local k = kit.kernels("core/extend", { BYTES = kit.dtype.info[v.dtype].size }).extend
  k:launch(kit.launch.elements(g.voxels), result, g.size, v, v.size, before, mode)
  return result
end

---@param v Volume
---@param g Grid
---@param o {width: Vector, border: string}
---@param mode integer
---@return Volume
local function extend_in_slabs(v, g, o, mode)
  local job = { label = "pad", grid = g, stream = true, memory = 3 * kit.dtype.info[v.dtype].size }
  function job.run(slab)
    local planes <close> = kit.border.read_planes(v, slab.z - o.width.z, slab.depth, o.border)
    return extend(planes, slab.grid, { o.width.x, o.width.y, 0 }, mode)
  end
  return (kit.map_slabs(job))
end

vox.operation({
  name = "pad",
  summary = "Adds voxels all round. The old ones keep their places in the world.",
  description = "NumPy's edge, symmetric and reflect are nearest, reflect and mirror here.",
  options = kit.options.border({
    width = { type = "integers", range = WIDTHS, help = "voxels on each side" },
    after = {
      type = "integers",
      optional = true,
      range = WIDTHS,
      help = "on the far sides, if not `width`",
    },
  }, "constant"),
  results = { "volume" },
  stream = true,
  example = [[
    local padded = vox.volume{size={4, 4, 4}, fill=1}:pad{width={2, 2, 0}}
    assert(padded.size.x == 8 and padded:sum() == 64)
  ]],
  ---@param o {width: Vector, after: Vector?, border: string, value: number?}
  run = function(v, o)
    local size = vector.add(vector.add(o.width, v.size), o.after or o.width)
    local from = vector.scale(o.width, -1)
    local g = grid.box(v.grid, from, size)
    if o.border == "constant" then
      return kit.volume.window(v, g, from, { 1, 1, 1 }, o.value or 0)
    end
    local mode = kit.border.arguments(o, v.dtype)
    return v.streamed and extend_in_slabs(v, g, o, mode) or extend(v, g, o.width, mode)
  end,
})
