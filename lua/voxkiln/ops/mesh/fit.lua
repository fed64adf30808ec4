local Region = require("lib.features.region")
local kit = require("voxkiln.kit")
local measure = require("lib.measure")
local shapes = require("lib.features.shapes")
local vox = require("voxkiln")

local FEWEST = 6 -- faces of a round shape
local FIRST_REACH = 3 -- edges of a usual face
local FIRST_COSINE, COSINE = math.cos(math.rad(45)), math.cos(math.rad(20))
local DEVIATIONS = 4 -- beyond which a point is an outlier
local LEEWAY = 0.03 -- of its reach, by which a fit to half of that may miss
local MOST_ROUNDS, SETTLED = 20, 1e-3
local MISSHAPEN = { of_size = 0.004, of_edge = 0.15 } -- an rms above both

-- The best shape for the chosen faces. While they are too few or too flat for the wanted kind, a
-- plane stands in.
---@param region FeatureRegion
---@param kind string
---@param before Primitive
---@return Primitive
---@return FeatureSums
local function best_shape(region, kind, before)
  local samples, starts, best, least = region:samples(), {}, shapes.refine(before, region)
  starts[#starts + 1] = before.kind ~= "plane" and shapes.guess("plane", samples) or nil
  if kind ~= "plane" and #region.chosen >= FEWEST then
    starts[#starts + 1] = shapes.guess(kind, samples)
  end
  for _, start in ipairs(starts) do
    local s, sums = shapes.refine(start, region)
    if sums.rms < least.rms then
      best, least = s, sums
    end
  end
  return best, least
end

-- The patch about the seed doubles in reach until it stops growing. Then the band narrows, which
-- sheds fillets and rounded edges.
---@param region FeatureRegion
---@param kind string
---@param edge number
---@param measures Measures
---@return Primitive
---@return FeatureSums
local function grow(region, kind, edge, measures)
  local length, low, high = kit.vector.length, measures.low, measures.high
  local farthest = length(kit.vector.add(high, low, -1))
  local rounding = 1e-6 * math.max(length(low), length(high))
  local first = math.min(FIRST_REACH * edge, farthest / 50)
  local s, count = shapes.plane(region.seed, region.normal), 0
  local sums ---@type FeatureSums
  local limits = { reach = first, band = math.huge, cosine = FIRST_COSINE }
  for _ = 1, MOST_ROUNDS do
    local before = count
    count = region:choose(shapes.fields(s), limits, first)
    if count == 0 then
      kit.fail("no %s passes through the surface at %s; choose a point away from its edges", kind,
        region.seed)
    elseif limits.reach < math.huge then
      s, sums = best_shape(region, kind, s)
    else
      s, sums = shapes.refine(s, region)
    end
    local is_steady = math.abs(count - before) <= SETTLED * count
    if is_steady and limits.reach == math.huge then
      break
    end
    local is_grown = limits.reach > farthest or is_steady and s.kind == kind
    limits.reach = is_grown and math.huge or 2 * limits.reach
    limits.band = DEVIATIONS * sums.rms + (is_grown and rounding or LEEWAY * limits.reach)
    limits.cosine = s.kind == kind and COSINE or FIRST_COSINE
  end
  return s, sums
end

vox.operation({
  name = "fit",
  summary = "Fits a plane, a sphere, a cylinder or a cone to the feature at a point of a mesh.",
  description = [[
    The feature is the connected surface about the point nearest to `near` that follows the shape.
    It ends at edges and fillets, and leaves out what is over four times `rms` away. The fit is by
    least squares of the true distances, weighted by area.

    Every result has `center`, `area`, `rms` and `form`, which is the distance from the lowest to
    the highest point. A plane's `axis` is its normal. The others have a `diameter`, and `hole` is
    true if they are hollow. A cylinder and a cone have an `axis` and a `length`, with the centre
    and the diameter halfway along. A cone also has its `apex`, and its whole `angle` in degrees.
  ]],
  inputs = { "mesh" },
  options = {
    shape = {
      choices = { "plane", "sphere", "cylinder", "cone" },
      default = "plane",
      help = "to fit",
    },
    near = { type = "vector", help = "a point on the feature, or nearer to it than to any other" },
  },
  results = {
    {
      type = "table",
      fields = {
        shape = "string",
        center = "vector",
        area = "number",
        rms = "number",
        form = "number",
      },
    },
  },
  example = [[
    local grid = vox.grid{size={23, 23, 23}}
    local ball = vox.map("9 - hypot(hypot(x - 11, y - 11), z - 11)", {}, {like=grid})
    local f = ball:isosurface{level=0}:fit{shape="sphere", near={0, 0, 0}}
    assert(math.abs(f.diameter - 18) < 0.05 and not f.hole)
  ]],
  ---@param m Mesh
  ---@param o {shape: string, near: Vector}
  run = kit.mesh.whole(60, function(m, o)
    local measures = measure(m)
    if measures.area == 0 then
      kit.fail("the mesh has no surface: it is a %s", m)
    end
    local region <close>, edge = Region.new(m, o.near), math.sqrt(2 * measures.area / m.face_count)
    local s, sums = grow(region, o.shape, edge, measures)
    local size = math.sqrt(sums.area)
    if s.kind ~= o.shape or s.radius > 30 * size then
      kit.fail("the surface at %s is flat, and not a %s", region.seed, o.shape)
    elseif sums.rms > math.max(MISSHAPEN.of_size * size, MISSHAPEN.of_edge * edge) then
      kit.warn("the surface at %s is %.2g from a %s on average, so it may be another shape",
        region.seed, sums.rms, o.shape)
    end
    return shapes.describe(s, sums)
  end),
})
