local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local measures_of = require("lib.measure")
local vox = require("voxkiln")
local array, mesh = kit.array, kit.mesh

local SHRINK, SWELL = 0.5, -0.53 -- Taubin's lambda and mu
local LAST_CORRECTIONS = 3
local RUN = 8 -- vertices for each thread that measures

---@param m Mesh
---@param extent number
---@param iterations integer
---@return Mesh
local function smooth(m, extent, iterations)
  local kernels, count = kit.kernels("mesh/smooth"), m.vertex_count
  local each = { over = count }
  local firsts <close> = edges.firsts(mesh.parts(m).vertices)
  local fans <close> = edges.fans(m, firsts)
  local ends, sides = table.unpack(fans)
  local roots <close> = array.copy(firsts)
  local flags <close> = array.zeros("u32", count)
  kernels.join_parts:launch({ over = m.face_count }, roots, mesh.parts(m).faces, m.face_count)
  kernels.find_boundary:launch(each, flags, roots, ends, sides, count)

  local vertices, spare = array.copy(mesh.parts(m).vertices), array.empty("f32", 3 * count)
  local original <close> = array.empty("u64", 2 * count)
  local current <close> = array.empty("u64", 2 * count)
  local function measure(parts) -- leaves the normals in `spare`
    array.fill(parts, 0)
    local shape = { over = kit.launch.divide_up(count, RUN) }
    kernels.measure_parts:launch(shape, parts, spare, vertices, roots, ends, sides, count, extent,
      RUN)
  end
  measure(original)
  kit.in_batches("smooth", iterations + LAST_CORRECTIONS, 1, function(done)
    if done < iterations then
      kernels.relax:launch(each, spare, vertices, firsts, flags, ends, sides, count, extent, SHRINK)
      kernels.relax:launch(each, vertices, spare, firsts, flags, ends, sides, count, extent, SWELL)
    end
    measure(current)
    kernels.restore_volumes:launch(each, vertices, spare, current, original, firsts, roots, flags,
      count, extent)
  end)
  kernels.share_normals:launch(each, spare, firsts, count)
  return mesh.with(m,
    { vertices = vertices, normals = mesh.parts(m).normals and spare or spare:free() })
end

vox.operation({
  name = "smooth",
  summary = "Smooths a mesh, and keeps the volume of each closed part.",
  description = [[
    Each iteration is one of Taubin's, and then a push along the normals. The rims of holes stay
    where they are, vertices at one position move together, and faces and numbering do not change.
  ]],
  inputs = { "mesh" },
  options = {
    iterations = { type = "integer", default = 10, range = { 0, 1000000 }, help = "how many" },
  },
  results = { "mesh" },
  example = [[
    local box = vox.volume{size={6, 6, 6}, fill=1}:isosurface{level=0.5, closed=true}
    local pebble = box:smooth{iterations=20}
    assert(pebble:area() < box:area())
    assert(math.abs(pebble:enclosed_volume() / box:enclosed_volume() - 1) < 1e-5)
  ]],
  ---@param m Mesh
  ---@param o {iterations: integer}
  run = mesh.whole(64, function(m, o)
    local extent = measures_of(m).extent
    return (extent == 0 or o.iterations == 0) and m:copy() or smooth(m, extent, o.iterations)
  end),
})
