local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local window = require("lib.window")

local TILE_X, TILE_Y = 32, 8 -- as in templates/filters/median.cu
local REGISTERS = 150 -- for the sorted planes
local LARGEST_WINDOW = 1 << 24
local READS_A_LAUNCH = 1 << 34 -- about a fifth of a second on a GPU, so that Ctrl-C is heard

---@param v Volume
---@param radius Vector
---@return boolean
local function fits_registers(v, radius)
  local area, words = (2 * radius.x + 1) * (2 * radius.y + 1), kit.dtype.info[v.dtype].size // 8 + 1
  return area <= 49
    and radius.z <= 4
    and area * (2 * radius.z + 2) * words <= REGISTERS
    and v.size.x * v.size.y < 1 << 31
end

---@param out Volume
---@param v Volume
---@param radius Vector
---@param o Border
local function bisect(out, v, radius, o)
  local voxels = (2.0 * radius.x + 1) * (2 * radius.y + 1) * (2 * radius.z + 1)
  if voxels > LARGEST_WINDOW then
    kit.fail("a radius of %s makes a window of more than 2^24 voxels, the limit", radius)
  end
  local mode, constant = kit.border.arguments(o, v.dtype)
  local k = kit.kernels("filters/wide_median", { T = v.dtype }).wide_median
  local step = kit.launch.THREADS * math.floor(READS_A_LAUNCH / voxels / kit.launch.THREADS)
  kit.in_batches("median", v.voxels, step, function(first, count)
    k:launch({ over = count }, out, v, v.size, mode, constant, radius, first)
  end)
end

vox.operation({
  name = "median",
  summary = "The median of a box around each voxel.",
  description = "NaN counts as higher than every number. The box may have up to 2^24 voxels.",
  options = kit.options.border({ radius = window.radius }),
  results = { { type = "volume", help = "a volume of the same type" } },
  halo = window.halo,
  memory = window.holding(1),
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 90, 2, 3, 4}}
    assert(table.concat(v:median{radius=1}:totable(), " ") == "1 2 3 3 4")
  ]],
  ---@param o {radius: Vector, border: string, value: number?}
  run = function(v, o)
    local radius, out = window.within(v, o.radius), kit.volume.empty(v.grid, v.dtype)
    if fits_registers(v, radius) then
      local params = { T = v.dtype, RX = radius.x, RY = radius.y, RZ = radius.z }
      local tile = { TILE_X, TILE_Y, kit.tuned("median").depth }
      local k = kit.kernels("filters/median", params).median
      k:launch(kit.launch.tiles(v.size, tile), out, v, v.size, tile[3],
        kit.border.arguments(o, v.dtype))
    else
      bisect(out, v, radius, o)
    end
    return out
  end,
})
