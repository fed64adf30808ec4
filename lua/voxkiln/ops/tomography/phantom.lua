local array = require("voxkiln.values.array")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local options = require("voxkiln.declare.options")
local volume = require("voxkiln.values.volume")
local vox = require("voxkiln")

-- Shepp and Logan's head, in the form whose middle slice is their 2D phantom. Each row has the
-- modified and the original value, the radii, the centre, and degrees about z.
local ELLIPSOIDS = {
  { 1, 2, 0.69, 0.92, 0.81, 0, 0, 0, 0 },
  { -0.8, -0.98, 0.6624, 0.874, 0.78, 0, -0.0184, 0, 0 },
  { -0.2, -0.02, 0.11, 0.31, 0.22, 0.22, 0, 0, -18 },
  { -0.2, -0.02, 0.16, 0.41, 0.28, -0.22, 0, 0, 18 },
  { 0.1, 0.01, 0.21, 0.25, 0.41, 0, 0.35, 0, 0 },
  { 0.1, 0.01, 0.046, 0.046, 0.05, 0, 0.1, 0, 0 },
  { 0.1, 0.01, 0.046, 0.046, 0.05, 0, -0.1, 0, 0 },
  { 0.1, 0.01, 0.046, 0.023, 0.05, -0.08, -0.605, 0, 0 },
  { 0.1, 0.01, 0.023, 0.023, 0.02, 0, -0.606, 0, 0 },
  { 0.1, 0.01, 0.023, 0.046, 0.02, 0.06, -0.605, 0, 0 },
}

-- `depth` planes, from `z`, of the phantom that fills `g`.
---@param g Grid
---@param z integer
---@param depth integer
---@param o table
---@return Volume
local function draw(g, z, depth, o)
  local packed = {}
  for i, row in ipairs(ELLIPSOIDS) do
    packed[i] = ("f"):pack(row[o.contrast == "modified" and 1 or 2])
      .. ("ffffff"):pack(table.unpack(row, 3, 8))
      .. ("ff"):pack(math.cos(math.rad(row[9])), math.sin(math.rad(row[9])))
  end
  local ellipsoids <close> = array.from_bytes(table.concat(packed))
  local out = volume.empty(grid.planes(g, z, depth), "f32")
  kernel
    .builtin("tomography/phantom", {}).phantom
    :launch(launch.elements(out.voxels), out, g.size, z, depth, ellipsoids, #packed, o.supersample)
  return out
end

vox.operation({
  name = "phantom",
  summary = "Makes the 3D Shepp-Logan head phantom.",
  description = "It is stretched to fill the grid. With one slice, it is the 2D phantom.",
  inputs = {},
  options = options.grid({
    size = options.size,
    stream = options.stream,
    contrast = {
      choices = { "modified", "original" },
      default = "modified",
      help = "a skull of 1 about a brain of 0.2, or of 2 about 1.02",
    },
    supersample = {
      type = "integer",
      default = 1,
      range = { 1, 16 },
      help = "samples along each side of a voxel",
    },
  }),
  returns = "an f32 volume",
  stream = function(o)
    local g = grid.new(o, o.like)
    return require("voxkiln.stream.slabs").make({
      label = "phantom",
      grid = g,
      memory = 4,
      run = function(slab)
        return draw(g, slab.z, slab.depth, o)
      end,
    })
  end,
  example = [[
    local head = vox.phantom{size={32, 32, 32}, spacing=0.5, unit="mm"}
    assert(head:max() == 1 and math.abs(head:get(16, 8, 16) - 0.2) < 1e-6)
  ]],
  ---@param o table
  ---@return Volume
  run = function(o)
    local g = grid.new(o, o.like)
    return draw(g, 0, g.size.z, o)
  end,
})
