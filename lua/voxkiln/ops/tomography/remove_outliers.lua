local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local array, launch = kit.array, kit.launch

local DEPTH = 32 -- views that a block climbs, as in the template
local NEVER = 0 / 0 -- as a threshold, since nothing reaches it

---@class OutlierOptions
---@field threshold number
---@field radius Vector
---@field side "both"|"above"|"below"
---@field report boolean

-- `counts`, if any, gets the number replaced in each view.
---@param views Volume
---@param counts Array|false
---@param radius integer[]
---@param o OutlierOptions
---@return Volume
local function replace(views, counts, radius, o)
  local size, out = views.size, kit.volume.empty(views.grid, views.dtype)
  local params = { T = views.dtype, RX = radius[1], RY = radius[2], RZ = radius[3] }
  local blocks = launch.divide_up(size.x * size.y, launch.THREADS) * launch.divide_up(size.z, DEPTH)
  local above = o.side == "below" and NEVER or o.threshold
  local below = o.side == "above" and NEVER or o.threshold
  local k = kit.kernels("tomography/outliers", params).replace
  k:launch({ grid = blocks }, out, counts, views, size, above, below)
  return out
end

-- The sum over all ranks of a table's numbers.
---@param counts table<integer, integer>
---@param is_shared boolean whether each rank has only its own part
---@return integer
local function total(counts, is_shared)
  local sum = 0
  for _, part in ipairs(is_shared and kit.ranks.gather("remove_outliers", counts) or { counts }) do
    for _, count in pairs(part) do
      sum = sum + count
    end
  end
  return sum
end

vox.operation({
  name = "remove_outliers",
  summary = "Removes zingers and hot pixels: values that are far from the median around them.",
  description = [[
    It takes counts, flats or line integrals. A value that differs from the median of its box by
    `threshold` or more becomes that median, as does NaN. Every other value stays exactly as it is.
    The box spans columns, rows and views, is reflected at the ends, and leaves out NaN.
  ]],
  options = {
    threshold = { type = "finite", above = 0, help = "the least difference from the median" },
    radius = {
      type = "integers",
      default = 1,
      range = { 0, 10 },
      help = "columns, rows and views to each side",
    },
    side = {
      choices = { "both", "above", "below" },
      default = "both",
      help = "of the median; zingers are above it in counts, and below it in line integrals",
    },
    report = { type = "boolean", default = false, help = "also return what was mended" },
  },
  results = {
    { type = "volume", help = "a volume of the same type" },
    {
      name = "found",
      type = "table",
      optional = true,
      fields = { replaced = "integer" },
      help = "with report=true, the count of values",
    },
  },
  stream = true,
  example = [[
    local counts = vox.volume{size={5, 1, 1}, dtype="u16", data={50, 52, 9000, 51, 58}}
    local clean, found = counts:remove_outliers{threshold=1000, report=true}
    assert(table.concat(clean:totable(), " ") == "50 52 52 51 58" and found.replaced == 1)
  ]],
  ---@param o OutlierOptions
  run = function(stack, o)
    local radius = kit.vector.build(function(axis)
      return stack.size[axis] > 1 and o.radius[axis] or 0
    end)
    if math.max(table.unpack(o.radius)) == 0 then
      kit.fail("a radius of 0 leaves no neighbours to compare with")
    end
    local of_view = {}
    local job = { label = "remove_outliers", inputs = { stack }, halo = radius[3] }
    job.memory = kit.dtype.info[stack.dtype].size
    function job.run(slab, views)
      local counts <close> = o.report and array.zeros("u64", views.size.z)
      local out = replace(views, counts, radius, o)
      if counts then
        table.move(array.to_list(counts), slab.skip + 1, slab.skip + slab.depth, slab.z, of_view)
      end
      return out
    end
    local out = kit.map_slabs(job)
    if o.report then
      return out, { replaced = total(of_view, stack.streamed) }
    end
    return out
  end,
})
