-- From triangles to voxels and back, which mends a mesh.
--
--   voxkiln run examples/remesh.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Turns a broken mesh into one that will print: closed, manifold and facing outward.",
  description = "Without INPUT, it makes a broken mesh of its own.",
  inputs = {
    { name = "input", type = "path", optional = true, help = "the broken mesh" },
    { name = "output", type = "path", default = "remeshed.stl", help = "the mended one" },
    {
      name = "resolution",
      type = "integer",
      above = 0,
      optional = true,
      help = "voxels along the longest side, by default 256; thinner details are lost",
    },
  },
})

-- Three balls that run through one another, each with a hole where the volume cut it off.
---@return Mesh
local function broken_balls()
  local depth = "14 - sqrt((x - 16) * (x - 16) + (y - 16) * (y - 16) + (z - 16) * (z - 16))"
  local ball = vox
    .map(depth, {}, { like = vox.grid({ size = { 33, 33, 29 } }) })
    :isosurface({ level = 0 })
  local vertices, faces = {}, {}
  for _, place in ipairs({ { 0, 0, 0 }, { 19, 0, 0 }, { 9, 17, 3 } }) do
    local part, first = ball:transform({ translate = place }):totable(), #vertices
    table.move(part.vertices, 1, #part.vertices, first + 1, vertices)
    for _, face in ipairs(part.faces) do
      faces[#faces + 1] = { face[1] + first, face[2] + first, face[3] + first }
    end
  end
  return vox.mesh({ vertices = vertices, faces = faces })
end

---@param name string
---@param m Mesh
---@return Topology
local function report(name, m)
  local found = m:topology()
  local line = "%s: %d faces; %d open, %d flipped and %d non-manifold edges"
  print(
    line:format(
      name,
      m.face_count,
      found.boundary_edges,
      found.flipped_edges,
      found.nonmanifold_edges
    )
  )
  return found
end

local input, output = args.input, args.output
local resolution = args.resolution or input and 256 or 64
local broken = input and vox.read(input) or broken_balls()

-- Winding numbers join parts and span holes, but need faces that agree on what is outside.
local rule = report(input or "three balls", broken).flipped_edges > 0 and "vote" or "winding"
local solid = broken:voxelize({ resolution = resolution, margin = 1, rule = rule })
if solid:count() == 0 then
  error("the mesh encloses no voxel: it is a sheet, or needs a higher resolution", 0)
end

local repaired = solid:isosurface({ level = 0.5, closed = true }):smooth({ iterations = 20 })
repaired:write(output)
report(output, repaired)
print(("volume %.6g, from voxels of %.4g"):format(repaired:enclosed_volume(), solid.spacing.x))
