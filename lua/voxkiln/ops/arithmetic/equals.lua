local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@param _ Slab
---@param a Volume
---@param b Volume
---@return integer # 0 if there are none
local function count_differences(_, a, b)
  local differs <close> = kit.array.zeros("u32", 1)
  local kernels = kit.kernels("core/compare", { A = a.dtype, B = b.dtype })
  kernels.compare:launch(kit.launch.elements(a.voxels), differs, a, b, a.voxels)
  return math.floor(kit.array.get(differs, 0))
end

vox.operation({
  name = "equals",
  summary = "Whether two volumes have the same grid and exactly the same values.",
  description = "Their types may differ, and NaN equals NaN. `with{like=}` ignores the grid.",
  inputs = { "volume", { name = "other", type = "volume" } },
  results = { "boolean" },
  example = [[
    local v = vox.volume{size={4, 4, 4}, fill=3}
    assert(v:equals(v:astype{dtype="u8"}) and not v:equals(v + 1))
  ]],
  stream = true,
  ---@param a Volume
  ---@param b Volume
  run = function(a, b)
    if a.grid ~= b.grid then
      return false
    end
    local job = { label = "equals", inputs = { a, b }, memory = 1, run = count_differences }
    for _, differences in ipairs(kit.gather_slabs(job)) do
      if differences > 0 then
        return false
      end
    end
    return true
  end,
})
