-- align, on the surfaces of voxelized parts in planted poses.
local kit = require("voxkiln.kit")
local parts = require("support.parts")
local t = require("support.testing")
local vox = require("voxkiln")

local function aligned(m, cad)
  local fit
  local said = t.warnings(function()
    fit = select(2, m:align({ to = cad }))
  end)
  return fit, table.concat(said, "\n")
end

local function block()
  return parts.mesh(parts.BLOCK, 38)
end

-- How many of `count` random poses are found within a tenth of a voxel.
local function found_poses(cad, count, side, cut)
  local hits = 0
  for _ = 1, count do
    local pose = parts.random_pose(300)
    local surface, voxel = parts.posed_surface(cad, pose, side, cut)
    local is_done, fit = pcall(aligned, surface, cad)
    local error = is_done and parts.pose_error(cad, pose, fit) / voxel or math.huge
    hits = hits + (error <= 0.1 and 1 or 0)
  end
  return hits
end

t.scan("a part is found in any pose, with a quarter cut off, and beside a fixture", function()
  local cad = block()
  t.equal({ found_poses(cad, 1, 64), found_poses(cad, 1, 64, 0.25) }, { 1, 1 })
  local pose = parts.random_pose(50)
  local held = parts.mesh(("max(%s, min(5 - hypot(u + 8, v), -w - 6))"):format(parts.BLOCK), 64)
  local fit, said = aligned(held:transform({ matrix = pose }), cad)
  t.near(parts.pose_error(cad, pose, fit), 0, 0.01)
  t.contains(said, "of the surface lies on the CAD mesh")
  t.equal({ fit.ambiguous, fit.mirrored, fit.scale }, { false, false, 1 })
end)

t.scan("a mirror image and a mistaken unit are found, and named", function()
  local cad, pose = block(), parts.random_pose(50)
  pose = kit.affine.compose(pose, kit.affine.scaling({ -25.4, 25.4, 25.4 }))
  local fit, said = aligned(cad:transform({ matrix = pose }), cad)
  t.near(parts.pose_error(cad, pose, fit), 0, 1e-3)
  t.equal({ fit.mirrored, fit.scale }, { true, 1 / 25.4 })
  t.contains(said, "mirror image", "scaled by 0.0393701")
  local in_um = cad:transform({ scale = 1000, rotate = { 0, 0, 100 } })
  t.equal(aligned(in_um, cad).scale, 1e-3)
  t.equal(select(2, aligned(in_um:with({ unit = "um" }), cad:with({ unit = "mm" }))), "")
end)

t.scan("a round part is ambiguous, but one small key decides", function()
  local round = "min(max(min(14 - hypot(u, v), 3 - abs(w + 6)), 8 - hypot(u, v)), 10 - abs(w))"
  local plain = parts.mesh(round, 64, 0.5)
  local fit, said = aligned(parts.coverage(round, 60, 0.6):find_surface(), plain)
  t.contains(said, "symmetric")
  t.near({ fit.matrix[3][3], fit.matrix[1][4], fit.matrix[2][4] }, { 1, 0, 0 }, 0.01)
  local key = "min(min(1 - abs(v), 1.5 - abs(u - 8)), 1.5 - abs(w - 5))"
  local keyed, pose = parts.mesh(("max(%s, %s)"):format(round, key), 64, 0.5), parts.random_pose(9)
  fit, said = aligned(parts.posed_surface(keyed, pose, 56), keyed)
  t.equal(said, "")
  t.near(parts.pose_error(keyed, pose, fit), 0, 0.1)
end)

t.scan("another part's CAD mesh is refused", function()
  local ring = parts.mesh("5 - hypot(hypot(u, v) - 11, w)", 36)
  t.fails(function() ring:align({ to = block() }) end, "that is not this part")
  t.fails(function() vox.mesh({ vertices = {}, faces = {} }):align({ to = ring }) end, "no surface")
end)

t.large("random poses of the valve and of a machined part, whole and cut off", function()
  local count = ({ cuda = 100, cpu = 3 })[vox.device().kind] or t.skip("it is too slow here")
  local machined = vox.read(t.data("meshes/featuretype.STL"))
  for _, cad in ipairs({ parts.mesh(parts.VALVE, 100), machined }) do
    t.equal(found_poses(cad, count, 128), count)
    assert(found_poses(cad, count, 128, 0.25) >= 0.95 * count)
  end
end)
