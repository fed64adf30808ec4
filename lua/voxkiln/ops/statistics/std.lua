local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@param v Volume
---@param mask Volume?
---@param mean number
---@return number
local function sum_squares(v, mask, mean)
  local job, sum = { label = "statistics", inputs = { v, mask }, memory = 1 }, 0.0
  function job.run(_, part, part_mask)
    local shape = kit.launch.reduction(kit.array.length(part))
    local inside <close> = kit.volume.as_mask(part_mask)
    local partial <close> = kit.array.empty("f64", shape.grid --[[@as integer]])
    local k = kit.kernels("core/statistics", { T = v.dtype }).sum_squares
    k:launch(shape, partial, part, inside, kit.array.length(part), mean)
    return kit.array.to_list(partial)
  end
  for _, terms in ipairs(kit.gather_slabs(job)) do
    for _, term in ipairs(terms) do
      sum = sum + term
    end
  end
  return sum
end

vox.operation({
  name = "std",
  summary = "The standard deviation, over n as in NumPy.",
  description = "NaN is left out. With no voxel left, the result is NaN.",
  inputs = { "volume|array" },
  options = { mask = kit.options.mask },
  results = { "number" },
  stream = true,
  example = "assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:std() == 3)",
  ---@param o {mask: Volume?}
  run = function(v, o)
    local summary = kit.summarize(v, o.mask)
    return math.sqrt(sum_squares(v, o.mask, summary.sum / summary.valid) / summary.valid)
  end,
})
