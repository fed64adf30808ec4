local directions = require("lib.directions")
local kit = require("voxkiln.kit")
local occlusion = require("lib.occlusion")
local scene = require("lib.scene")
local vox = require("voxkiln")

local DEFAULT_RAYS = 256
local MOST_ANISOTROPY = 1000 -- the samples in a voxel grow with it

---@param o table
---@return Vector[]
local function directions_of(o)
  if not o.directions then
    local rays = o.rays or DEFAULT_RAYS
    return o.seed and directions.random(rays, o.seed) or directions.fibonacci(rays)
  elseif o.rays or o.seed then
    kit.fail("takes directions, or else rays and seed")
  elseif #o.directions == 0 or #o.directions > directions.MOST then
    kit.fail("needs from 1 to %d directions, not %d", directions.MOST, #o.directions)
  end
  local units = {}
  for i, given in ipairs(o.directions) do
    units[i] = directions.unit(given, "direction " .. i)
  end
  return units
end

vox.operation({
  name = "ambient_occlusion",
  summary = "How much light from all around reaches each voxel: 1 is open, 0 is buried.",
  description = [[
    From a voxel's centre a ray is marched in each direction, in steps of half the smallest spacing
    and from three steps out. Each trilinear sample of opacity a lets (1 - a)^(step / per) through.
    The result is the mean over the rays.

    `march` does just that. `sweep` shares sums along parallel lines, so its cost does not grow with
    distance; docs/light.md says how close it comes. Devices agree within 0.005.
  ]],
  options = {
    transfer = {
      type = "transfer",
      optional = true,
      help = "by default the one that render would choose",
    },
    rays = {
      type = "integer",
      optional = true,
      range = { 1, directions.MOST },
      help = "how many, by default 256 of a Fibonacci set",
    },
    seed = { type = "integer", optional = true, help = "makes the rays random" },
    directions = {
      type = "list",
      optional = true,
      help = "each ray's direction, as {x, y, z} in the world",
    },
    distance = {
      type = "number",
      default = math.huge,
      above = 0,
      help = "how far a ray looks, in world units",
    },
    method = {
      choices = { "sweep", "march" },
      default = "sweep",
      help = "sweep is fast, and march is exact",
    },
    weight = {
      choices = { "uniform", "cosine" },
      default = "uniform",
      help = "cosine weighs rays by the outward normal",
    },
  },
  results = { { type = "volume", help = "an f32 volume" } },
  memory = occlusion.memory,
  example = [[
    local floor = vox.map("z < 4", {}, {like=vox.grid{size={16, 16, 8}}})
    local light = floor:ambient_occlusion{transfer=vox.transfer{opacities={0, 1}}, rays=64}
    assert(math.abs(light:get(8, 8, 4) - 0.5) < 0.1 and light:get(8, 8, 1) < 0.1)
  ]],
  run = function(v, o)
    local smallest, largest = math.min(table.unpack(v.spacing)), math.max(table.unpack(v.spacing))
    if largest > MOST_ANISOTROPY * smallest then
      kit.fail("the spacings %s differ by more than %d times; resample first",
        v.spacing, MOST_ANISOTROPY)
    end
    local step, to_voxels, steps = smallest / 2, kit.affine.to_voxels(v.grid), {}
    for i, d in ipairs(directions_of(o)) do
      steps[i] = kit.affine.turn(to_voxels, kit.vector.scale(d, step))
    end
    local tf = o.transfer or scene.default_transfer(v)
    return occlusion[o.method](v, {
      transfer = tf,
      cosine = o.weight == "cosine",
      steps = steps,
      exponent = math.min(step / (tf.per or smallest), 1e30),
      samples = math.ceil(math.min(o.distance / step * (1 - 1e-12), 2 ^ 40)),
    })
  end,
})
