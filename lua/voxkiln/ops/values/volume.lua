local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@param o table
---@return Volume
local function make(o)
  local g = kit.grid.new(o, o.like)
  if o.data and o.fill then
    kit.fail("takes fill or data, not both")
  elseif o.data and #o.data ~= g.voxels then
    kit.fail("data has %d values, but the volume has %d voxels; it is one flat list",
      #o.data, g.voxels)
  elseif kit.class.of(o.data) == "array" then
    return kit.volume.wrap(vox.astype(o.data, { dtype = o.dtype or o.data.dtype }), g)
  end
  local result = kit.volume.empty(g, o.dtype or "f32")
  if o.data then
    core.array_from_list(result, o.data)
  else
    kit.array.fill(result, o.fill or 0)
  end
  return result
end

vox.operation({
  name = "volume",
  summary = "Makes a volume.",
  description = [[
    It needs a size, or the grid of another. The type is not taken from `like`. An array as `data`
    stays on the device, and is not copied unless its type changes, as by `astype`.
  ]],
  inputs = {},
  options = kit.options.grid({
    size = kit.options.size,
    dtype = { type = "dtype", optional = true, help = "by default f32, or an array's own" },
    fill = { type = "value", optional = true, help = "the value of every voxel, by default 0" },
    data = { type = "list|array", optional = true, help = "every voxel's value, x fastest" },
    stream = kit.options.stream,
  }),
  results = { "volume" },
  stream = function(o)
    local g = kit.grid.new(o, o.like)
    if o.data then
      local whole <close> = make(o)
      return whole:stream()
    end
    local function run(slab)
      return make({ like = slab.grid, dtype = o.dtype, fill = o.fill })
    end
    return kit.map_slabs({ label = "volume", grid = g, stream = true, memory = 8, run = run })
  end,
  example = [[
    local v = vox.volume{size={3, 2, 1}, dtype="u8", spacing=2, unit="mm", data={1, 2, 3, 4, 5, 6}}
    assert(v:get(0, 1, 0) == 4)
  ]],
  run = make,
})
