local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local array, mesh = kit.array, kit.mesh

local SIGNED = { { 0.15, 0.3, 0.8 }, { 0.95, 0.95, 0.95 }, { 0.8, 0.1, 0.1 } }
local RISING = { { 0.2, 0.05, 0.4 }, { 0.1, 0.55, 0.55 }, { 1, 0.9, 0.15 } }

---@param m Mesh
---@return Array
local function values_of(m)
  return mesh.parts(m).values
    or kit.fail("the mesh has no values to show; sample{volume=} gives it some")
end

---@param m Mesh
---@return number[] its lowest and highest value, unless all are NaN
local function extremes(m)
  local values = values_of(m)
  local summary = #values > 0
    and kit.summarize(kit.volume.wrap(values, kit.grid.bare(#values, 1, 1)))
  return summary and summary.valid > 0 and { summary.min, summary.max } or {}
end

---@param m Mesh
---@return number low
---@return number high
local function range_of(m)
  local low, high = math.huge, -math.huge
  for _, found in ipairs(mesh.gather(m, "color", extremes)) do
    low, high = math.min(low, found[1] or low), math.max(high, found[2] or high)
  end
  if low > high then
    return 0, 0
  elseif high - low == math.huge then
    kit.fail("some values are infinite, so it needs range=")
  elseif low < 0 and high > 0 then
    return math.min(low, -high), math.max(high, -low)
  end
  return low, high
end

---@param colors any[]
---@return Array
local function upload(colors)
  if #colors < 2 then
    kit.fail("colors must list at least two, each {r, g, b}, not %s", kit.class.describe(colors))
  end
  local checked = {}
  for i, color in ipairs(colors) do
    checked[i] = kit.check(color, { type = "vector", range = { 0, 1 } }, "each of colors")
  end
  return array.from_vectors(checked)
end

vox.operation({
  name = "color",
  summary = "The mesh, coloured by the values at its vertices.",
  description = [[
    A range across zero runs from blue through white to red, and any other from violet through green
    to yellow. NaN is grey. PLY, OBJ, OFF and GLB files keep the colours.
  ]],
  inputs = { "mesh" },
  options = {
    range = {
      type = "interval",
      optional = true,
      help = "by default the values' own, made even about zero if it crosses zero",
    },
    colors = {
      type = "list",
      optional = true,
      help = "{r, g, b} from 0 to 1, evenly over the range",
    },
  },
  results = { "mesh" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, faces={{0, 1, 2}},
                       values={0, 1, 5}}
    assert(m:color{colors={{0, 0, 0}, {1, 1, 1}}}:totable().colors[2][1] == 51)
  ]],
  ---@param m Mesh
  ---@param o {range: number[]?, colors: number[][]?}
  run = function(m, o)
    local low, high = table.unpack(o.range or { range_of(m) })
    local stops <close> = upload(o.colors or low < 0 and high > 0 and SIGNED or RISING)
    return mesh.change(m, "color", function(piece)
      local values, paint = values_of(piece), kit.kernels("mesh/vertices").color
      local colors = array.empty("u8", 3 * #values)
      paint:launch({ over = #values }, colors, values, #values, stops, #stops // 3, low, high)
      return { colors = colors }
    end)
  end,
})
