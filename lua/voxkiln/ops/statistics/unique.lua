local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local array, elements = kit.array, kit.launch.elements

-- Each distinct value, and the sum of its weights, which are 1 if left out. It spoils both arrays.
---@param values Array
---@param weights? Array
---@return Array[]
local function merge_equal(values, weights)
  local count, kernels = #values, kit.kernels("core/runs", { T = values.dtype })
  kit.sort(values, { values = weights })
  local flags <close> = array.empty("u8", count)
  kernels.mark:launch(elements(count), flags, values, count)
  local starts <close>, distinct = kit.compact(flags, values)
  local sums, total = array.empty("u64", #starts), weights and kit.prefix_sum(weights) or count
  kernels.weigh:launch(elements(#starts), sums, starts, #starts, weights or false, total)
  return { distinct, sums }
end

---@param _ Slab
---@param part Volume|Array
---@return Array[]
local function of_slab(_, part)
  local values <close> = array.copy(part)
  return merge_equal(values)
end

vox.operation({
  name = "unique",
  summary = "The distinct values in rising order, and how often each occurs.",
  description = "As in NumPy, every NaN counts as one value, which comes last.",
  inputs = { "volume|array" },
  results = {
    { name = "value", type = "array", help = "an array of the values" },
    { name = "count", type = "array", help = "an array of their counts, as u64" },
  },
  stream = true,
  example = [[
    local values, counts = vox.array{dtype="u8", data={7, 2, 7}}:unique()
    assert(#values == 2 and values:get(1) == 7 and counts:get(1) == 2)
  ]],
  ---@param v Volume|Array
  run = function(v)
    local job = { label = "unique", inputs = { v }, run = of_slab }
    job.memory = 2 * kit.dtype.info[v.dtype].size + 3
    local parts = kit.gather_slabs(job)
    if #parts <= 1 then
      return table.unpack(parts[1] or { array.empty(v.dtype, 0), array.empty("u64", 0) })
    end
    local values, counts = {}, {}
    for i, part in ipairs(parts) do
      values[i], counts[i] = part[1], part[2]
    end
    local all <close>, weights = array.concat(values), array.concat(counts)
    return table.unpack(merge_equal(all, weights))
  end,
})
