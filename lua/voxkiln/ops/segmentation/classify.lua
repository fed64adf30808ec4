local kit = require("voxkiln.kit")
local levels = require("lib.levels")
local vox = require("voxkiln")

-- The levels as values of the type, and how many more lie below all its values.
---@param given number|number[]
---@param name string
---@return number[] bounds
---@return integer below
local function bounds_of(given, name)
  local list, bounds, below = type(given) == "number" and { given } or given, {}, 0
  ---@cast list number[]
  if #list == 0 then
    kit.fail("needs at least one level; v:multi_otsu() finds them")
  end
  for i, level in ipairs(list) do
    kit.check(level, { type = "number" }, "each level")
    if i > 1 and level < list[i - 1] then
      kit.fail("the levels must rise, but %s comes after %s", level, list[i - 1])
    end
    local bound = levels.in_type(level, name)
    if bound then
      table.insert(bounds, bound)
    elseif level < 0 then
      below = below + 1
    end
  end
  return bounds, below
end

---@param v Volume
---@param o {levels: number|number[], first: integer, mask: Volume?}
---@return Volume
local function classify(v, o)
  local bounds, below = bounds_of(o.levels, v.dtype)
  local sorted <close> = kit.array.from_list(v.dtype, bounds)
  local inside <close> = kit.volume.as_mask(o.mask)
  local may_hide_nan = o.first == 0 and kit.dtype.info[v.dtype].is_float
  local has_nan <close> = may_hide_nan and kit.array.zeros("u32", 1)
  local out = kit.volume.empty(v.grid, "u32")
  local k = kit.kernels("segmentation/classify", { T = v.dtype }).classify
  k:launch(kit.launch.elements(v.voxels), out, v, inside, v.voxels, sorted, #bounds,
    o.first + below, has_nan)
  if has_nan and kit.array.get(has_nan, 0) ~= 0 then
    kit.warn_once("NaN voxels get 0, as the darkest class does; give first=1 to keep them apart")
  end
  return out
end

vox.operation({
  name = "classify",
  summary = "Labels each voxel with its phase: the number of levels that it lies above.",
  description = [[
    A voxel at a level belongs to the class below, as in threshold. NaN and voxels outside the mask
    get 0. With first=1 no class shares that label, and measure then has a row for every class.
  ]],
  options = {
    levels = { type = "number|list", of = "number", help = "rising, as from multi_otsu" },
    first = {
      type = "integer",
      range = { 0, 1 << 31 },
      default = 0,
      help = "the label of the darkest class",
    },
    mask = kit.options.mask,
  },
  results = { { type = "volume", help = "labels of u32" } },
  halo = 0,
  memory = 5,
  example = [[
    local v = vox.volume{size={4, 1, 1}, data={1, 2, 3, 4}}
    assert(table.concat(v:classify{levels={1, 3.5}}:totable(), " ") == "0 1 1 2")
  ]],
  run = classify,
})
