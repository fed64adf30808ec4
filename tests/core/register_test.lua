local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")
local affine, vector = kit.affine, kit.vector

-- Gaussian spots, one at random in each cell of a lattice. They are evaluated where each voxel
-- lands, so no interpolator has a part in making the inputs.
local SPECKLE = [[
#include "loops.cuh"
#include "vector.cuh"
__global__ void speckle(float *out, Size size, Affine to_cells, unsigned seed) {
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    const Vec<f64> p = to_cells({f64(x), f64(y), f64(z)});
    float sum = 0;
    for (int near = 0; near < 27; near++) {
      const Vec<f64> cell = {floor(p.x) + near % 3 - 1, floor(p.y) + near / 3 % 3 - 1,
                             floor(p.z) + near / 9 - 1};
      u64 bits = seed + i64(cell.x + 1000 * cell.y + 1000000 * cell.z);
      for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
      const Vec<f64> spot = {f64(bits >> 56), f64(bits >> 48 & 255), f64(bits >> 40 & 255)};
      const Vec<f64> d = cell + spot * (1 / 256.0) - p;
      sum += expf(-8 * dot(d, d));
    }
    out[i] = sum;
  });
}
]]
local CELL, IDENTITY = 7, affine.scaling({ 1, 1, 1 }) -- so a spot's sigma is 1.75

-- What a scan on `fields` shows of the spots, if `matrix` takes its world to theirs.
local function scan(fields, matrix, seed)
  local v = vox.volume(fields)
  local to_cells = affine.compose(affine.scaling({ 1 / CELL, 1 / CELL, 1 / CELL }),
    affine.compose(matrix or IDENTITY, affine.to_world(v.grid)))
  vox.kernel({ source = SPECKLE })
    :launch(kit.launch.elements(v.voxels), v, v.size, affine.fields(to_cells), seed or 0)
  return v
end

local function centred(size, spacing)
  spacing = spacing or { 1, 1, 1 }
  local origin = vector.build(function(axis)
    return -(size[axis] - 1) / 2 * spacing[axis]
  end)
  return { size = size, spacing = spacing, origin = origin }
end

local function motion(degrees, axis, shift)
  local a, angle = vector.unit(axis, "axis"), math.rad(degrees)
  return affine.build(function(i, j)
    local unit = IDENTITY[j]
    return j == 4 and shift[i] or math.cos(angle) * unit[i]
      + math.sin(angle) * vector.cross(a, unit)[i] + (1 - math.cos(angle)) * a[i] * a[j]
  end)
end

-- The error at the worst corner of a box about the origin.
local function check(fit, truth, half, tolerance)
  assert(fit.converged)
  t.equal(fit.matrix[4], { 0, 0, 0, 1 })
  local worst = vector.build(function(i)
    local row = affine.build(function(k, j)
      return fit.matrix[k][j] - truth[k][j]
    end)[i]
    return affine.farthest(row, vector.scale(half, -1), half)
  end)
  t.near(vector.length(worst), 0, tolerance or 0.05, "the error in voxels")
end

local function noisy(v, deviation)
  return v + t.volume(v.size, "f32", function()
    return (math.random() - 0.5) * deviation * math.sqrt(12)
  end):with({ like = v })
end

local CUBE, HALF = centred({ 44, 40, 36 }), { 22, 20, 18 }
local IMAGE, HALF_IMAGE = centred({ 90, 80, 1 }), { 45, 40, 0 }
local TILT = motion(10, { 1, -2, 2 }, { 16 / 3, 8 / 3, -16 / 3 })
local TURN = motion(10, { 0, 0, 1 }, { 6.4, -4.8, 0 })

t.case("an image is turned and shifted within its plane, whatever its contrast", function()
  local fixed = scan(IMAGE)
  local moving = (scan(IMAGE, TURN) * 300 + 1000):with({ origin = { -44.5, -39.5, 5 } })
  local moved, fit = moving:register({ to = fixed, outside = 0 / 0 })
  check(fit, motion(10, { 0, 0, 1 }, { 6.4, -4.8, -5 }), HALF_IMAGE)
  t.near({ fit.angle, fit.gain * 300, fit.offset * 0.3, fit.correlation }, { 10, 1, -1, 1 }, 0.02)
  assert(moved.grid == fixed.grid and fit.overlap > 0.7 and fit.overlap < 0.95)
  local middle = { from = { 20, 20, 0 }, size = { 40, 40, 1 } }
  t.near((moved * fit.gain + fit.offset):crop(middle), fixed:crop(middle), 0.005)
  t.equal(moved,
    moving:resample({ like = fixed, matrix = fit.matrix, method = "cubic", outside = 0 / 0 }))
  t.equal(select(2, moving:register({ to = fixed })).matrix, fit.matrix)
end)

t.slow("10 degrees and 8 voxels come back to 0.05 voxel, with noise and other contrast", function()
  local fixed, moving = noisy(scan(CUBE), 0.02), noisy(scan(CUBE, TILT), 0.02)
  for _, gain in ipairs({ 40, -3 }) do
    local _, fit = (moving * gain + 500):register({ to = fixed })
    check(fit, TILT, HALF)
    t.near(fit.gain * gain, 1, 0.02)
  end
end)

t.slow("the grids may differ, be turned, and have long voxels", function()
  local other = centred({ 50, 26, 60 }, { 0.8, 1.6, 0.7 })
  other.direction, other.origin = { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } }, { 20, -20, -20 }
  local fixed = scan(centred({ 44, 40, 20 }, { 1, 1, 2 }))
  local moved, fit = scan(other, TILT):register({ to = fixed })
  check(fit, TILT, HALF)
  assert(moved.grid == fixed.grid)
end)

t.slow("a turn does not skew the fit of long pixels", function()
  local long = centred({ 130, 30, 1 }, { 0.7, 2.8, 1 })
  local _, fit = scan(long, TURN):register({ to = scan(long) })
  check(fit, TURN, HALF_IMAGE)
end)

t.slow("a translation is found from far off, with no bias toward whole or half voxels", function()
  local fixed = noisy(scan(CUBE), 0.03)
  for _, shift in ipairs({ { 0.25, -0.1, 0.4 }, { 17.3, -9.75, 6.5 } }) do
    local truth = affine.scaling({ 1, 1, 1 }, shift)
    local _, fit = noisy(scan(CUBE, truth), 0.03):register({ to = fixed, model = "translation" })
    check(fit, truth, HALF, 0.02)
    t.equal({ table.unpack(fit.matrix[2], 1, 3) }, { 0, 1, 0 })
    t.near({ table.unpack(fit.shift) }, shift, 0.02)
  end
end)

t.slow("an affine fit finds stretch and shear", function()
  local strain = { { 1.05, 0.03, 0, 0 }, { 0, 0.96, 0.02, 0 }, { -0.02, 0, 1.03, 0 } }
  local truth = affine.compose(TILT, strain)
  local _, fit = scan(CUBE, truth):register({ to = scan(CUBE), model = "affine" })
  check(fit, truth, HALF)
end)

t.slow("a small part is found in a large image, and the large one moved onto it", function()
  local large, small = scan(centred({ 400, 300, 1 })), centred({ 50, 50, 1 })
  small.origin[1] = 100
  local truth = motion(5, { 0, 0, 1 }, { 12, -20, 0 })
  local _, fit = scan(small, truth):register({ to = large })
  check(fit, truth, { 150, 25, 0 })
  assert(fit.overlap > 0.7)
  check(select(2, scan({ like = large }, truth):register({ to = scan(small) })), truth,
    { 150, 25, 0 })
end)

t.slow("any turn about z is found, unless the search is off", function()
  local truth = motion(137, { 0, 0, 1 }, { 3, -5, 0 })
  local fixed, moving = scan(IMAGE), scan(IMAGE, truth)
  check(select(2, moving:register({ to = fixed })), truth, HALF_IMAGE)
  local near = motion(133, { 0, 0, 1 }, { 2, -4, 0 })
  check(select(2, moving:register({ to = fixed, start = near, search = false })), truth, HALF_IMAGE)
  t.contains(t.warnings(function()
    assert(not select(2, moving:register({ to = fixed, search = false })).converged)
  end)[1], "did not converge")
end)

t.slow("a mask chooses between two parts that move differently", function()
  local fixed, left = scan(IMAGE), vox.map("x < 40", {}, { like = vox.grid(IMAGE), dtype = "u8" })
  local a, b = motion(3, { 0, 0, 1 }, { 1, 2, 0 }), motion(-2, { 0, 0, 1 }, { -2, -1, 0 })
  local moving = vox.map("x < 48 ? a : b", { a = scan(IMAGE, a), b = scan(IMAGE, b) })
  check(select(2, moving:register({ to = fixed, mask = left })), a, { 20, 40, 0 })
  for phrase, mask in pairs({ ["mask is empty"] = left * 0, ["differ in size"] = scan(CUBE) }) do
    t.fails(function()
      moving:register({ to = fixed, mask = mask })
    end, phrase)
  end
end)

t.slow("a hot voxel and a crack do not pull the fit", function()
  local moving = scan(IMAGE, TURN):set(55, 30, 0, 25)
  for y = 50, 70 do
    moving:set(20 + y // 8, y, 0, -1)
  end
  local _, fit = moving:register({ to = scan(IMAGE) })
  check(fit, TURN, HALF_IMAGE)
  assert(fit.correlation < 0.95)
end)

t.slow("NaN and infinity are left out", function()
  local function holed(v)
    local rule = "x > 70 || (7 * x + y * y) % 61 == 0 ? none : a"
    return vox.map(rule, { a = v, none = 0 / 0 }):set(9, 9, 0, math.huge)
  end
  local _, fit = holed(scan(IMAGE, TURN) * 5 + 2):register({ to = holed(scan(IMAGE)) })
  check(fit, TURN, HALF_IMAGE)
  t.near({ fit.gain, fit.offset }, { 0.2, -0.4 }, 0.01)
  t.fails(function()
    scan(IMAGE):register({ to = scan(IMAGE):fill({ value = 0 / 0 }) })
  end, "the fixed volume has only NaN")
end)

t.case("inputs that cannot be matched name the cause", function()
  local v = scan(IMAGE)
  local far, flat = v:with({ origin = { 500, 0, 0 } }), vox.volume({ like = v, fill = 3 })
  local upright = v:with({ direction = { { 1, 0, 0 }, { 0, 0, 1 }, { 0, 1, 0 } } })
  for phrase, pair in pairs({
    ["the moving volume is constant"] = { flat, v },
    ["the fixed volume is constant"] = { v, flat },
    ["does not overlap"] = { far, v },
    ["is 3D, but the fixed one 2D"] = { vox.volume(CUBE), v },
    ["not parallel"] = { upright, v },
    ["cannot mix the units"] = { v:with({ unit = "mm" }), v:with({ unit = "um" }) },
    ["too few voxels"] = { v:with({ origin = { 43, 38, 0 } }), v },
  }) do
    t.fails(function()
      pair[1]:register({ to = pair[2], search = false })
    end, phrase)
  end
  local _, fit = far:register({ to = v, start = "centers" })
  t.near({ table.unpack(fit.shift) }, { -544.5, -39.5, 0 }, 0.01)
end)

t.slow("a fit that is in doubt says why", function()
  local fixed = scan(IMAGE)
  local disc = t.volume({ 41, 41, 1 }, "f32", function(x, y)
    return math.exp(-((x - 20) ^ 2 + (y - 20) ^ 2) / 60)
  end)
  for phrase, call in pairs({
    ["is still"] = { noisy(fixed, 0.1), { to = fixed, iterations = 1, tolerance = 1e-9 } },
    ["may be false"] = { scan(IMAGE, nil, 500), { to = fixed } },
    ["turning a ball"] = { disc, { to = disc } },
  }) do
    t.contains(t.warnings(function()
      assert(not select(2, vox.register(call[1], call[2])).converged, phrase)
    end)[1], "did not converge", phrase)
  end
end)

t.once("the shell saves a fit, and applies it to another volume", function()
  local names = {}
  for _, name in ipairs({ "fixed.nrrd", "moving.nrrd", "moved.nrrd", "again.nrrd", "fit.csv" }) do
    names[name:match("%a+")] = t.path(name)
  end
  scan(IMAGE):write(names.fixed)
  scan(IMAGE, TURN):write(names.moving)
  t.equal(t.voxkiln({ "register", names.moving, names.moved, names.fit, "to=" .. names.fixed }), 0)
  t.equal(t.voxkiln({
    "resample",
    names.moving,
    names.again,
    "like=" .. names.fixed,
    "fit=" .. names.fit,
    "method=cubic",
  }), 0)
  t.equal(vox.read(names.again), vox.read(names.moved))
  t.near(vox.read(names.fit):column("angle")[1], 10, 0.02)
end)
