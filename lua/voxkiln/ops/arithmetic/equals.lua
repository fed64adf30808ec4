local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local statistics = require("voxkiln.kit.statistics")
local vox = require("voxkiln")

---@param a Volume
---@param b Volume
---@return integer # 0 if there are none
local function count_differences(a, b)
  local differs <close> = array.zeros("u32", 1)
  local kernels = kernel.builtin("core/compare", { A = a.dtype, B = b.dtype })
  kernels.compare:launch(launch.elements(a.voxels), differs, a, b, a.voxels)
  return math.floor(core.array_get(differs, 0))
end

vox.operation({
  name = "equals",
  summary = "Whether two volumes have the same grid and exactly the same values.",
  description = "Their types may differ, and NaN equals NaN. `with{like=}` ignores the grid.",
  inputs = { "volume", { name = "other", type = "volume" } },
  returns = "true or false",
  example = [[
    local v = vox.volume{size={4, 4, 4}, fill=3}
    assert(v:equals(v:astype{dtype="u8"}) and not v:equals(v + 1))
  ]],
  stream = true,
  ---@param a Volume
  ---@param b Volume
  ---@return boolean
  run = function(a, b)
    if not grid.same(a.grid, b.grid) then
      return false
    end
    for _, differences in ipairs(statistics.by_slab("equals", a, b, count_differences)) do
      if differences > 0 then
        return false
      end
    end
    return true
  end,
})
