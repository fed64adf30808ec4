local coverage = require("lib.coverage")
local fit = require("lib.fit")
local kit = require("voxkiln.kit")
local measures_of = require("lib.measure")
local solid = require("lib.solid")
local touched = require("lib.touched")
local tree = require("lib.tree")
local vox = require("voxkiln")
local window = require("lib.planes")

local RAYS = 11
local BYTES = { solid = 1, surface = 1.125, coverage = 4, distance = 5 } -- for each voxel
local ROW_BYTES = 64 -- for a row's crossings; a guess, which a thinner slab mends
local FACE_BYTES = 16 -- for the raster; a tree takes more

-- The result, from a function that gives any window of it: for all planes, or slab by slab.
---@alias Draw fun(run: (fun(s: Solid, w: Window): Volume), multiple?: integer): Volume

-- There is none where parts overlap, in whichever slab.
---@param s Solid
---@param draw Draw
---@return Volume?
local function exact_coverage(s, draw)
  local signs = 0
  local out = draw(function(_, w)
    local part, seen = coverage.exact(s, w)
    signs = signs | seen
    return part
  end)
  for _, seen in ipairs(out.streamed and kit.ranks.gather("voxelize", signs) or {}) do
    signs = signs | seen
  end
  if signs == coverage.OVERLAPPING then
    return out:free()
  end
  return out
end

---@type table<string, fun(s: Solid, draw: Draw): Volume>
local modes = {}

function modes.solid(s, draw)
  s:prepare()
  return draw(s.mask)
end

function modes.surface(_, draw)
  return draw(touched)
end

function modes.coverage(s, draw)
  s:prepare()
  return coverage.may_be_exact(s) and exact_coverage(s, draw)
    or draw(coverage.sampled)
end

function modes.distance(s, draw)
  s:prepare()
  local built = s:tree()
  return draw(function(_, w)
    local inside <close> = s:mask(w)
    return built:ask("distance", w, "f32", inside, s.measures.extent)
  end, tree.BLOCK_DEPTH)
end

-- The result is allocated last, and a hopeless grid should be refused before the work.
---@param s Solid
---@param g Grid
---@param mode string
---@return Draw
local function at_once(s, g, mode)
  local needed, limit = g.voxels * BYTES[mode], kit.device().memory
  if needed > limit then
    kit.fail(
      "a grid of %s needs %s of memory, but the device has %s; use fewer, larger voxels, "
      .. "or stream=true", kit.vector.join(g.size, " x "), kit.format_size(needed),
      kit.format_size(limit))
  end
  return function(run)
    return run(s, window(g))
  end
end

---@param s Solid
---@param g Grid
---@param mode string
---@return Draw
local function in_slabs(s, g, mode)
  local size, m = g.size, s.mesh
  local function memory(depth)
    local results = BYTES[mode] * size.x * size.y * depth
    local mask = mode == "coverage" and size.x * size.y * depth or 0
    return results + mask + ROW_BYTES * size.y * depth + FACE_BYTES * m.face_count, results
  end
  return function(run, multiple)
    local job = {
      label = "voxelize", grid = g, stream = true, memory = memory, multiple = multiple,
    }
    function job.run(slab)
      return run(s, window(g, slab))
    end
    return (kit.map_slabs(job))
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
    stream = kit.options.stream,
  }),
  results = { { type = "volume", help = "a mask, or an f32 volume for coverage and distance" } },
  stream = true,
  cannot = { mixed_units = "refuse" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(m:voxelize{resolution=4}:count() == 10)
  ]],
  ---@param m Mesh
  run = kit.mesh.whole(FACE_BYTES, function(m, o)
    if o.samples and o.rule ~= "vote" then
      kit.fail('samples is for rule="vote", but the rule is %s', o.rule)
    end
    local measures = measures_of(m)
    local g = fit.grid(m, measures, o)
    local s <close> = solid.new(m, measures, o.rule, o.samples or RAYS, g)
    local draw = (o.stream and in_slabs or at_once)(s, g, o.mode)
    if m.face_count == 0 and o.mode == "distance" then
      kit.fail("the mesh has no faces to measure a distance to")
    elseif m.face_count == 0 then
      return vox.volume({
        like = g,
        dtype = o.mode == "coverage" and "f32" or "u8",
        stream = o.stream,
      })
    end
    return modes[o.mode](s, draw)
  end),
})
