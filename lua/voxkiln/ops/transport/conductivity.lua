local conduct = require("lib.conduction")
local kit = require("voxkiln.kit")
local sample = require("lib.sample")
local vox = require("voxkiln")

local WIDEST_CONTRAST = 1e12
local BY_LABEL = 'paint{values={[0]=2.5, [255]=0.6}, dtype="f32"} first'

---@param labels Volume
---@param phases number[]
---@return Volume
local function paint_phases(labels, phases)
  local values, highest = {}, labels:max()
  if phases[0] then
    kit.fail("phases is a list, whose first item is for the label 0; for a table by label, use %s",
      BY_LABEL)
  elseif highest >= #phases then
    kit.fail("phases has %d conductivities, but the labels run from 0 to %s; the first is that of "
      .. "the label 0, and an insulator's is 0; or use %s", #phases, highest, BY_LABEL)
  end
  for i, value in ipairs(phases) do
    values[i - 1] = value
  end
  return labels:paint({ values = values, dtype = "f64" })
end

-- Its values over the greatest.
---@param v Volume
---@return Volume medium
---@return Volume conductors
---@return number greatest
local function normalise(v)
  local all = kit.summarize(v)
  if all.valid < v.voxels or all.min < 0 or all.max == math.huge then
    kit.fail("conductivities must be finite and not negative, but these %s", all.valid < v.voxels
      and "include NaN" or ("run from %g to %g"):format(all.min, all.max))
  end
  local conductors = v:threshold({ above = 0 })
  local least = kit.summarize(v, conductors).min
  if all.max > WIDEST_CONTRAST * least then
    kit.fail("the conductivities run from %g to %g, which is more than %g times as much; give 0 "
      .. "for an insulator", least, all.max, WIDEST_CONTRAST)
  end
  local medium = vox.map("a / most", { a = v, most = all.max + 0.0 }, { dtype = "f32" })
  return medium, conductors, all.max
end

vox.operation({
  name = "conductivity",
  summary = "The effective conductivity of a volume of conductivities, between two of its faces.",
  description = [[
    It serves for heat, charge and diffusion alike, and has the unit of the voxels' values. 0 is an
    insulator, and no path gives 0. Neighbours are joined by their harmonic mean. It needs about 85
    bytes for each voxel of the paths.
  ]],
  options = sample.options({
    phases = {
      type = "list",
      of = "number",
      optional = true,
      help = "for a volume of labels: the conductivities of the labels 0, 1, 2 and so on",
    },
  }),
  results = {
    { name = "conductivity", type = "number", help = "the effective conductivity" },
    {
      name = "field",
      type = "volume",
      help = "the potential, from 1 at the low face to 0 at the high one; NaN off the paths",
    },
  },
  cannot = { shear = "refuse" },
  example = [[
    local layers = vox.map("z < 5 ? 1 : 3", {}, {like=vox.grid{size={4, 4, 10}}})
    assert(math.abs(layers:conductivity{axis="z"} - 1.5) < 0.002)
    assert(math.abs(layers:conductivity{axis="x"} - 2) < 0.002)
  ]],
  run = function(v, o)
    local painted <close> = o.phases and paint_phases(v, o.phases)
    local medium, conductors, greatest = normalise(painted or v)
    local _ <close> = kit.memory.holding({ medium, conductors })
    local relative, field = conduct("conductivity", conductors, medium, o)
    return greatest * relative, field
  end,
})
