local array = require("voxkiln.array")
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local fit = require("voxkiln.mesh.fit")
local grid = require("voxkiln.grid")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local mesh = require("voxkiln.mesh")
local raster = require("voxkiln.mesh.raster")
local solid = require("voxkiln.mesh.solid")
local vector = require("voxkiln.vector")
local volume = require("voxkiln.volume")
local vox = require("voxkiln")

local RAYS = 11
local UNPACKED = 1 << 14 -- voxels for each block
local BYTES = { solid = 1, surface = 1.125, coverage = 4, distance = 5 } -- for each voxel

-- Points of a voxel for sampled coverage. Point i is at i times the steps, modulo their number, so
-- each axis sees 64 different places.
local POINTS, STEPS = 64, { 1, 19, 27 }

-- There is none where parts overlap.
---@param s Solid
---@param g Grid
---@return Volume?
local function exact_coverage(s, g)
  local kernels, out = kernel.builtin("mesh/coverage", {}), volume.zeros(g, "f32")
  local r <close> = raster.new(s.mesh, s.measures, g, { axes = { 3, 1, 2 }, whole_voxels = true })
  local signs <close> = array.zeros("u32", 1)
  local rows = g._size[1] * g._size[2]
  r:draw(kernels.add_faces, out)
  kernels.sum_rows:launch({ over = rows }, out, rows, g._size[3], signs)
  if core.array_get(signs, 0) == 3 then
    return out:free()
  end
  return out
end

---@param s Solid
---@param g Grid
---@return Volume
local function sampled_coverage(s, g)
  local add, out = kernel.builtin("mesh/coverage", {}).add_sample, volume.zeros(g, "f32")
  for i = 0, POINTS - 1 do
    local point = vector.build(function(axis)
      return (i * STEPS[axis] % POINTS + 0.5) / POINTS - 0.5
    end)
    local inside <close> = s:mask(grid.new({ origin = grid.to_world(g, point) }, g))
    add:launch({ over = g.voxels }, out, inside, g.voxels, 1 / POINTS)
  end
  return out
end

---@type table<string, fun(s: Solid, g: Grid): Volume>
local modes = {}

function modes.solid(s, g)
  return s:mask(g)
end

function modes.surface(s, g)
  local r <close> = raster.new(s.mesh, s.measures, g, { whole_voxels = true })
  local bits <close> = array.zeros("u32", launch.divide_up(g.voxels, 32))
  r:draw(kernel.builtin("mesh/raster", {}).touch, bits)
  local out = volume.empty(g, "u8")
  kernel.builtin("mesh/rows", {}).unpack:launch(
    { grid = launch.divide_up(g.voxels, UNPACKED), block = launch.THREADS },
    out,
    bits,
    g.voxels
  )
  return out
end

function modes.coverage(s, g)
  local may_be_exact = s.rule == "winding" and s.measures.is_closed
  return may_be_exact and exact_coverage(s, g) or sampled_coverage(s, g)
end

function modes.distance(s, g)
  local inside <close> = s:mask(g)
  return s:tree():ask("distance", volume.empty(g, "f32"), inside, s.measures.extent)
end

-- The result is allocated last, and a hopeless grid should be refused before the work.
---@param g Grid
---@param mode string
local function check_memory(g, mode)
  local needed, limit = g.voxels * BYTES[mode], core.device().memory
  if needed > limit then
    errors.fail(
      "a grid of %s needs %s of memory, but the device has %s; use fewer, larger voxels",
      vector.join(g.size, " x "),
      core.format_size(needed),
      core.format_size(limit)
    )
  end
end

vox.operation({
  name = "voxelize",
  summary = "Turns a mesh into a volume.",
  description = [[
    `solid` sets the voxels whose centres are inside, and `surface` those that a face touches.
    `coverage` is the share of each voxel that is inside. `distance` is to the nearest face, in
    world units, and negative inside.

    The rule says what is inside. `winding` joins overlapping parts, spans holes, and takes a mesh
    that is inside out. `parity` counts crossings along x. `vote` takes the majority of that count
    over several directions, for faces that point any way. `double` is for walls modelled twice.
  ]],
  inputs = { "mesh" },
  options = fit.options({
    mode = {
      choices = { "solid", "surface", "coverage", "distance" },
      default = "solid",
      help = "what a voxel holds",
    },
    rule = {
      choices = { "winding", "parity", "vote", "double" },
      default = "winding",
      help = "what counts as inside",
    },
    samples = {
      type = "integer",
      optional = true,
      range = { 1, 255 },
      help = "directions that vote, by default " .. RAYS,
    },
  }),
  returns = "a mask, or an f32 volume for coverage and distance",
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(m:voxelize{resolution=4}:count() == 10)
  ]],
  ---@param m Mesh
  ---@param o table
  ---@return Volume
  run = function(m, o)
    if o.samples and o.rule ~= "vote" then
      errors.fail('samples is for rule="vote", but the rule is %s', o.rule)
    end
    local measures = mesh.measure(m)
    local g = fit.grid(m, measures, o)
    check_memory(g, o.mode)
    if m.face_count == 0 and o.mode == "distance" then
      errors.fail("the mesh has no faces to measure a distance to")
    elseif m.face_count == 0 then
      return volume.zeros(g, o.mode == "coverage" and "f32" or "u8")
    end
    local s <close> = solid.new(m, measures, o.rule, o.samples or RAYS)
    return modes[o.mode](s, g)
  end,
})
