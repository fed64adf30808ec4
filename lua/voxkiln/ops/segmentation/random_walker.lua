local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")
local launch = kit.launch

-- A cycle's correction is less than the error, by at most the preconditioned system's least
-- eigenvalue.
local CAUTION = 10

---@param v Volume
---@return number[]
local function axis_weights(v)
  local finest = kit.grid.spacings(v.grid)
  return kit.vector.build(function(axis)
    return (finest / v.spacing[axis]) ^ 2
  end)
end

-- The markers that lie where a walker may go, and the other voxels from which it can reach one.
---@param v Volume
---@param o {markers: Volume, mask: Volume?}
---@return Volume markers
---@return Volume unknown
local function divide(v, o)
  local given <close> = regions.as_labels(o.markers, "markers")
  local open <close> = vox.map("isfinite(a) && m != 0", { a = v, m = o.mask or 1 },
    { dtype = "u8" })
  local markers = vox.map("o ? l : 0", { o = open, l = given }, { dtype = "u32" })
  local seeds <close> = markers:threshold({ above = 0 })
  if seeds:count() == 0 then
    kit.fail("there is no marker%s; label a few voxels of each region, from 1 upwards",
      o.mask and " inside the mask" or "")
  end
  local reached <close> = seeds:reconstruct({ limit = open, connectivity = 1 })
  local lost = open:count() - reached:count()
  if lost > 0 then
    kit.warn("%d voxels lie in parts that have no marker, and get the label 0", lost)
  end
  return markers, vox.map("r && !s", { r = reached, s = seeds }, { dtype = "u8" })
end

-- In standard deviations, so that the result does not depend on the unit of grey.
---@param v Volume
---@param markers Volume
---@param unknown Volume
---@return Volume
local function standardise(v, markers, unknown)
  local used <close> = vox.map("u || l", { u = unknown, l = markers }, { dtype = "u8" })
  local mean, deviation = v:mean({ mask = used }), v:std({ mask = used })
  return vox.map("(a - mean) / sd", { a = v, mean = mean, sd = deviation > 0 and deviation or 1.0 },
    { dtype = "f32" })
end

---@param descent Descent
---@return number
local function error_left(descent)
  local range = kit.summarize(descent.correction)
  return CAUTION * math.max(-range.min, range.max)
end

---@param descent Descent
---@param label string
---@param o Solving
local function solve(descent, label, o)
  kit.solve(label, o, function()
    descent:step()
    if error_left(descent) <= o.tolerance then
      descent:restart()
    end
    return nil, error_left(descent)
  end)
end

-- Gives each node the label that it most likely reaches first, and that chance.
---@param nodes Nodes
---@param walk table
---@param labels Volume
---@param best Volume
---@param o Solving
local function compete(nodes, walk, labels, best, o)
  local k, shape = kit.kernels("segmentation/walker"), launch.threads(nodes.count)
  local names = select(2, kit.compact(labels, labels)):unique():totable()
  local leaks <close> = kit.array.empty("f32", nodes.count)
  local factors <close> = kit.array.empty("f32", 3 * nodes.count)
  k.connect:launch(shape, factors, walk)
  k.link_markers:launch(shape, leaks, walk, 0)
  local solver <close> = kit.multigrid(nodes,
    { leaks = leaks, by_axis = walk.by_axis, factors = factors })
  local source <close> = kit.array.empty("f32", nodes.count)
  local taken <close> = kit.array.zeros("f32", nodes.count)
  for i = 1, #names - 1 do
    k.link_markers:launch(shape, source, walk, names[i])
    local descent <close> = solver:descend(source)
    solve(descent, ("random_walker %d/%d"):format(i, #names - 1), o)
    k.compete:launch(shape, labels, best, taken, nodes.fields, descent.x, names[i])
  end
  k.compete:launch(shape, labels, best, taken, nodes.fields, false, names[#names])
end

vox.operation({
  name = "random_walker",
  summary = "Grady's random walker, which spreads markers up to edges, even noisy or broken ones.",
  description = [[
    A voxel takes the label that a walker from it most likely reaches first. A step across a
    difference of d standard deviations has the weight exp(-beta d^2 / 10) + 1e-6, as in
    scikit-image on an image of unit deviation. It solves once for each label but one, so mark
    phases, and not thousands of objects. Voxels outside the mask, and NaN, get 0. It needs about 85
    bytes for each voxel without a marker.
  ]],
  options = {
    markers = { type = "aligned", help = "labels where they are known, and 0 elsewhere" },
    beta = {
      type = "finite",
      range = { 0, 1e9 },
      default = 130,
      help = "how hard an edge is to cross",
    },
    mask = { type = "aligned", optional = true, help = "no walker enters where this is 0" },
    tolerance = {
      type = "finite",
      range = { 1e-6, 0.1 },
      default = 1e-3,
      help = "the error in a probability to stop at",
    },
    iterations = {
      type = "integer",
      range = { 1, 1000000 },
      default = 2000,
      help = "the most for each label, after which it warns",
    },
  },
  results = {
    { name = "labels", type = "volume", help = "labels of u32" },
    { name = "probability", type = "volume", help = "the probability of each voxel's label" },
  },
  cannot = { shear = "warn" },
  example = [[
    local v = vox.volume{size={6, 1, 1}, data={1, 2, 8, 9, 8, 9}}
    local markers = vox.volume{size={6, 1, 1}, dtype="u32", data={7, 0, 0, 0, 0, 3}}
    assert(table.concat(v:random_walker{markers=markers}:totable(), " ") == "7 7 3 3 3 3")
  ]],
  run = function(v, o)
    local markers, unknown = divide(v, o)
    local _ <close> = kit.memory.holding({ markers, unknown })
    local image <close> = standardise(v, markers, unknown)
    local nodes <close> = kit.nodes(unknown)
    kit.memory.need(58 * nodes.count + 8 * v.voxels, "the solver")
    local labels, best = markers:copy(), vox.map("l != 0", { l = markers }, { dtype = "f32" })
    if nodes.count > 0 then
      local walk = { nodes = nodes.fields, image = image, markers = markers, beta = o.beta / 10 }
      walk.by_axis = axis_weights(v)
      compete(nodes, walk, labels, best, o)
    end
    return labels, best
  end,
})
