-- Parts whose shapes are known in closed form, and scans of them.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local parts = {}

-- `depth` is an expression of the position u, v, w, which is positive inside.
local function field(depth, side, step)
  local g = vox.grid({ size = { side, side, side }, spacing = step })
  g = vox.grid({ like = g, origin = kit.vector.scale({ 1, 1, 1 }, (1 - side) * step / 2) })
  local place = "u = (x - m) * s; v = (y - m) * s; w = (z - m) * s; "
  return vox.map(place .. depth, { m = (side - 1) / 2, s = step }, { like = g })
end

function parts.mesh(depth, side, step)
  return field(depth, side, step or 1):isosurface({ level = 0 })
end

-- Each voxel's share of material, about the origin.
function parts.coverage(depth, side, step)
  step = step or 1
  return vox.map("clamp(0.5 + d / s, 0, 1)", { d = field(depth, side, step), s = step })
end

-- Through a noisy scan by a beam of two energies, which leaves about 20% of cupping in a solid
-- whose diameter is 0.8 of the side.
function parts.scan(depth, side)
  local g = vox.parallel({ views = 3 * side // 2, detector = { side, side } })
  local lengths = parts.coverage(depth, 2 * side, 0.5):project({ geometry = g, supersample = 2 })
  local lines = vox.map("-log((exp(-4.2 * l / n) + exp(-1.5 * l / n)) / 2)",
    { l = lengths, n = side })
  return lines:add_noise({ photons = 2e4 }):fbp({ geometry = g, like = field("u", side, 1) })
end

-- The demo's valve body, 96 on every side.
local function pipe(along, a, b, r)
  return ("max(min(23 - hypot(A, B), 24 - abs(L - 24)), min(min(R - hypot(A, B), 5 - abs(L - 43)), "
    .. "hypot(abs(A) - 0.57 * R, abs(B) - 0.57 * R) - 3.5))"):gsub("%u",
    {
      L = along,
      A = a,
      B = b,
      R = r,
    })
end
parts.VALVE = ("min(max(max(%s, %s), max(%s, 32 - hypot(hypot(u, v), w))), "
  .. "min(hypot(u, v) - 10, max(hypot(v, w) - 9, -u)))"):format(pipe("w", "u", "v", "37"),
  (pipe("-w", "u", "v", "48")), (pipe("u", "v", "w", "33")))

-- A block with a bore, a step and a notch, which has no symmetry.
parts.BLOCK = "min(min(min(16 - abs(u), 11 - abs(v)), min(8 - abs(w), hypot(u - 6, v + 2) - 5)), "
  .. "min(max(u + 7, 2 - w), max(max(11 - u, 5 - v), w + 1)))"

-- A rigid motion, as the rows of a matrix.
function parts.random_pose(reach)
  local turn = {
    azimuth = 360 * math.random(),
    elevation = math.deg(math.asin(2 * math.random() - 1)),
  }
  turn.up = { math.random() - 0.5, math.random() - 0.5, math.random() - 0.5 }
  local right, up, forward = kit.vector.view_axes(turn)
  return kit.affine.build(function(i, j)
    return ({ right, forward, up })[i][j] or reach * (2 * math.random() - 1)
  end)
end

-- How far a pose and then a fit move the corners of a mesh's box.
function parts.pose_error(cad, pose, fit)
  local map, low, high = kit.affine.compose(fit.matrix, pose), cad:bounds()
  local worst = 0
  for corner = 0, 7 do
    local p = kit.vector.build(function(axis)
      return (corner >> axis - 1 & 1 == 0 and low or high)[axis]
    end)
    local moved = kit.vector.add(kit.affine.turn(map, p), { map[1][4], map[2][4], map[3][4] })
    worst = math.max(worst, kit.vector.length(kit.vector.add(moved, p, -1)))
  end
  return worst
end

-- The surface that a scan of a CAD mesh in a pose would have, with `side` voxels along the part.
-- With `cut`, that share of the scan's slices is missing.
function parts.posed_surface(cad, pose, side, cut)
  local low, high = cad:bounds()
  local voxel = math.max(table.unpack(kit.vector.add(high, low, -1))) / side
  local v = cad:transform({ matrix = pose }):voxelize({
    spacing = voxel,
    margin = 5,
    mode = "coverage",
  })
  local size = {
    v.size.x,
    v.size.y,
    math.floor((v.size.z - 10) * (1 - (cut or 0))) + (cut and 5 or 10),
  }
  return v:crop({ from = { 0, 0, 0 }, size = size }):find_surface(), voxel
end

return parts
