local bits = require("lib.bits")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

-- The corners of voxels that count. The edge correction leaves out those on the volume's faces.
---@param size Vector
---@param is_corrected boolean
---@return integer[] first
---@return integer[] last
local function corners_of(size, is_corrected)
  local first, last = {}, {}
  for axis = 1, 3 do
    first[axis] = is_corrected and (axis < 3 or size.z > 1) and 1 or 0
    last[axis] = size[axis] - first[axis]
  end
  return first, last
end

-- Eight times what the corners from `first` to `last` add to the Euler number.
---@param m Volume
---@param first integer[]
---@param last integer[]
---@param connectivity integer
---@return integer
local function eighths(m, first, last, connectivity)
  local words = (last[1] // 64 + 1) * (last[2] - first[2] + 1) * (last[3] - first[3] + 1)
  if words <= 0 then
    return 0
  end
  local mask <close> = bits.pack(m)
  local sum <close> = kit.array.zeros("u64", 1)
  kit.kernels("structure/euler").sum_corners:launch(kit.launch.elements(words), sum, mask, m.size,
    { first, last }, connectivity)
  return (string.unpack("<i8", kit.array.read(sum)))
end

vox.operation({
  name = "euler_number",
  summary = "The Euler number of a mask: its components, minus its loops, plus its cavities.",
  description = [[
    In a 2D image it is the components minus the holes. Beyond the volume is background.

    With `edge_correction` it is the volume's share of the Euler number of the larger structure that
    it was cut from, after Odgaard and Gundersen. That is BoneJ's corrected Euler number, a multiple
    of 1/8. For each label's own, use measure{euler_number=true}.
  ]],
  options = {
    connectivity = { type = "connectivity", default = 3, help = "of the set voxels" },
    edge_correction = { type = "boolean", default = false, help = "for a sample cut from more" },
  },
  results = { { type = "number", help = "a whole number, unless it is corrected" } },
  stream = true,
  example = [[
    local ring = vox.volume{size={3, 3, 1}, dtype="u8", data={0, 1, 0, 1, 0, 1, 0, 1, 0}}
    assert(ring:euler_number{} == 0 and ring:euler_number{connectivity=1} == 4)
  ]],
  ---@param o {connectivity: integer, edge_correction: boolean}
  run = function(m, o)
    local first, last = corners_of(m.size, o.edge_correction)
    local job = { label = "euler_number", inputs = { m }, halo = { 1, 0 }, memory = 2 }
    -- A slab has the corners below its planes, and the last one those above as well.
    function job.run(slab, part)
      local stop, shift = slab.z + slab.depth, slab.skip - slab.z
      local low, high = math.max(slab.z, first[3]), stop == m.size.z and last[3] or stop - 1
      return eighths(part, { first[1], first[2], low + shift }, { last[1], last[2], high + shift },
        o.connectivity)
    end
    local sum = 0
    for _, of_slab in ipairs(kit.gather_slabs(job)) do
      sum = sum + of_slab
    end
    return o.edge_correction and sum / 8 or sum // 8
  end,
})
