local kit = require("voxkiln.kit")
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

-- A slab of the phantom that fills `g`.
---@param g Grid
---@param slab Slab
---@param o table
---@return Volume
local function draw(g, slab, o)
  local ellipsoids = {}
  for i, row in ipairs(ELLIPSOIDS) do
    ellipsoids[i] = {
      value = row[o.contrast == "modified" and 1 or 2],
      radii = { row[3], row[4], row[5] },
      centre = { row[6], row[7], row[8] },
      cosine = math.cos(math.rad(row[9])),
      sine = math.sin(math.rad(row[9])),
    }
  end
  local out, k = kit.volume.empty(slab.grid, "f32"), kit.kernels("tomography/phantom").phantom
  k:launch(kit.launch.elements(out.voxels), out, g.size, slab.z, slab.depth, ellipsoids,
    #ellipsoids, o.supersample)
  return out
end

vox.operation({
  name = "phantom",
  summary = "Makes the 3D Shepp-Logan head phantom.",
  description = "It is stretched to fill the grid. With one slice, it is the 2D phantom.",
  inputs = {},
  options = kit.options.grid({
    size = kit.options.size,
    stream = kit.options.stream,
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
  results = { { type = "volume", help = "an f32 volume" } },
  stream = true,
  example = [[
    local head = vox.phantom{size={32, 32, 32}, spacing=0.5, unit="mm"}
    assert(head:max() == 1 and math.abs(head:get(16, 8, 16) - 0.2) < 1e-6)
  ]],
  ---@param o table
  run = function(o)
    local job = { label = "phantom", grid = kit.grid.new(o, o.like), stream = o.stream, memory = 4 }
    function job.run(slab)
      return draw(job.grid, slab, o)
    end
    return (kit.map_slabs(job))
  end,
})
