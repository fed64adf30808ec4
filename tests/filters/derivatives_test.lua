local kit = require("voxkiln.kit")
local reference = require("support.filters")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")
local vector = kit.vector

local TURNED = { { 0.6, 0.8, 0 }, { -0.48, 0.36, 0.8 }, { 0.64, -0.48, 0.6 } }
local GRIDS = {
  plain = {},
  anisotropic = { spacing = { 0.7, 1, 2 } },
  turned = { spacing = { 1, 1.5, 0.8 }, direction = TURNED },
  mirrored = { direction = { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } } },
  sheared = { direction = { { 1, 0, 0 }, { 0.28, 0.96, 0 }, { 0, 0.6, 0.8 } } },
}

local function noise(size, name)
  return t.volume(size, name or "f32", function()
    return math.random(0, 200)
  end)
end

-- A volume of value(p), where p is in the world and counts from the middle voxel.
local function in_world(size, fields, value, name)
  local grid = vox.grid({ size = size, spacing = fields.spacing, direction = fields.direction })
  local edges = kit.grid.edges(grid)
  local v = t.volume(size, name or "f32", function(x, y, z)
    local p = vector.add(vector.scale(edges[1], x - size[1] // 2), edges[2], y - size[2] // 2)
    return value(vector.add(p, edges[3], z - size[3] // 2))
  end)
  return kit.volume.share(v, grid)
end

local function middle(v)
  return v:get(v.size.x // 2, v.size.y // 2, v.size.z // 2)
end

local function from_axis(p, direction)
  return vector.length(vector.cross(p, direction))
end

-- A Gaussian's derivatives over itself, at u sigmas from its middle.
local FACTORS = {
  [0] = function() return 1 end,
  function(u) return u end,
  function(u) return u * u - 1 end,
  function(u) return u ^ 3 - 3 * u end,
}

local function slow_weights(sigma, order, truncate)
  local radius, weights, sum = math.floor(truncate * sigma + 0.5), {}, 0
  for x = -radius, radius do
    sum = sum + math.exp(-(x / sigma) ^ 2 / 2)
  end
  for x = -radius, radius do
    local bell = math.exp(-(x / sigma) ^ 2 / 2) / sum
    weights[#weights + 1] = bell * FACTORS[order](x / sigma) / sigma ^ order
  end
  return weights, radius
end

local function slow_derivative(data, size, sigma, order, o)
  for axis = 1, 3 do
    local weights, radius = slow_weights(sigma[axis], order[axis], o.truncate or 4)
    local offsets = reference.offsets(vector.build(function(k)
      return k == axis and radius or 0
    end))
    data = reference.filter(data, size, offsets, o, function(values)
      local sum = 0
      for k, value in ipairs(values) do
        sum = sum + weights[k] * value
      end
      return sum
    end)
  end
  return data
end

t.case("gaussian's derivatives, together and axis by axis, are per unit length", function()
  local size, order = { 9, 7, 8 }, { 1, 2, 3 }
  local v, data = noise(size)
  for _, sigma in ipairs({ { 1, 1, 1 }, { 11, 1, 1 } }) do
    for _, border in ipairs({ "nearest", "wrap" }) do
      local o = { sigma = sigma, order = order, border = border, truncate = 4.4 }
      local expected = slow_derivative(data, size, sigma, order, o)
      t.near(v:gaussian(o), expected, 1e-4, border)
      o.order = { 1, 0, 0 }
      t.near(v:with({ spacing = { 0.25, 2, 3 } }):gaussian(o), (v:gaussian(o) * 4):totable(), 1e-4)
    end
    local flat = vox.volume({ size = size, fill = 50 })
    local o = { sigma = sigma, order = { 1, 0, 0 }, border = "constant", value = 50 }
    t.near(flat:gaussian(o), vox.volume({ size = size }), 1e-5, "a constant border")
  end
end)

t.once("gaussian says when a derivative cannot be had", function()
  local v, image = noise({ 5, 5, 5 }), noise({ 5, 5, 1 })
  t.fails(function() v:gaussian({ sigma = { 1, 0, 1 }, order = 1 }) end, "along y", "sigma")
  t.fails(function() image:gaussian({ sigma = 1, order = 1 }) end, "2D image", "along z")
  local said = t.warnings(function()
    v:gaussian({ sigma = 1, order = 2 })
    v:gaussian({ sigma = 0.4, order = { 1, 0, 0 } })
  end)
  t.equal(#said, 1)
  t.contains(said[1], "along x is off by 49%")
end)

local SECOND = { { 2, 0, 0 }, { 0, 2, 0 }, { 0, 0, 2 }, { 0, 1, 1 }, { 1, 0, 1 }, { 1, 1, 0 } }

-- The eigenvalues are checked by the matrix's three invariants, and by their order.
local function check_hessian(size, sigma, border, name)
  local v, data = noise(size, name)
  local h, found = {}, { v:hessian_eigenvalues({ sigma = sigma, border = border }) }
  for i, order in ipairs(SECOND) do
    h[i] = slow_derivative(data, size, sigma, order, { border = border, truncate = 6 })
  end
  local low, mid, high = found[1]:totable(), found[2]:totable(), found[3]:totable()
  for i = 1, #data do
    local xx, yy, zz, yz, xz, xy = h[1][i], h[2][i], h[3][i], h[4][i], h[5][i], h[6][i]
    local a, b, c = low[i], mid[i], high[i]
    local determinant = xx * yy * zz + 2 * xy * yz * xz - xx * yz ^ 2 - yy * xz ^ 2 - zz * xy ^ 2
    local square = xx ^ 2 + yy ^ 2 + zz ^ 2 + 2 * (xy ^ 2 + xz ^ 2 + yz ^ 2)
    assert(a <= b and b <= c, "out of order")
    t.near({ a + b + c, math.sqrt(a * a + b * b + c * c), a * b * c / square },
      { xx + yy + zz, math.sqrt(square), determinant / square }, 3e-4, border)
  end
end

t.case("the Hessian's eigenvalues, across tiles and on sides shorter than the reach", function()
  check_hessian({ 131, 2, 2 }, { 1, 1, 1 }, "nearest")
  check_hessian({ 3, 19, 2 }, { 1.3, 1, 1 }, "reflect")
  check_hessian({ 2, 3, 35 }, { 1, 1, 1.3 }, "mirror")
end)

t.large("the Hessian of other types, and of a reach that shared memory cannot hold", function()
  check_hessian({ 5, 4, 3 }, { 1, 1, 1 }, "nearest", "u8")
  check_hessian({ 70, 2, 2 }, { 50, 1, 1 }, "mirror", "i32")
end)

t.case("a parabola's curvatures on any grid, also where two are equal", function()
  local a, b = vector.unit({ 1, 2, 2 }), vector.unit({ 2, 1, -2 })
  for name, fields in pairs(GRIDS) do
    for _, curvatures in ipairs({ { -2, 0, 3 }, { -2, -2, 0 }, { -1, 2, 2 } }) do
      local v = in_world({ 9, 9, 9 }, fields, function(p)
        return (curvatures[1] * vector.dot(p, a) ^ 2 + curvatures[2] * vector.dot(p, b) ^ 2
          + curvatures[3] * vector.dot(p, vector.cross(a, b)) ^ 2) / 2
      end)
      local low, mid, high = v:hessian_eigenvalues({ sigma = { 0.6, 0, 0.5 } })
      t.near({ middle(low), middle(mid), middle(high) }, curvatures, 1e-5, name)
    end
  end
end)

t.case("an image has two curvatures, in its own plane", function()
  local v = in_world({ 13, 13, 1 }, GRIDS.turned, function(p)
    return 3 * vector.dot(p, TURNED[1]) * vector.dot(p, TURNED[2]) + vector.dot(p, p)
  end)
  local low, mid, high = v:hessian_eigenvalues({ sigma = 1 })
  t.near({ middle(low), middle(mid), middle(high) }, { -1, 2, 5 }, 1e-5)
end)

local function tube(size, fields, direction, width)
  return in_world(size, fields, function(p)
    return 1000 + 100 * math.exp(-(from_axis(p, direction) / width) ^ 2 / 2)
  end)
end

t.case("vesselness has its closed form on a tube's axis, at the best scale", function()
  local direction = vector.unit({ 1, 2, 3 })
  local norm = math.sqrt(2) * 100 / 4 -- where the scale is the tube's own
  local expected = (1 - math.exp(-2)) * (1 - math.exp(-norm ^ 2 / (2 * 30 ^ 2)))
  local v = tube({ 17, 17, 17 }, { spacing = { 1, 1, 1.25 }, direction = TURNED }, direction, 2)
  t.near(middle(v:vesselness({ sigmas = { 1, 2, 1.5 }, gamma = 30 })), expected, 2e-3)
  t.near(middle((-v):vesselness({ sigmas = 2, gamma = 30, dark = true })), expected, 2e-3)
  t.equal(middle(v:vesselness({ sigmas = 2, gamma = 30, dark = true })), 0)
  local line = tube({ 17, 17, 1 }, {}, { 0, 1, 0 }, 2)
  local found, gamma = line:vesselness({ sigmas = { 1, 2 }, truncate = 6 })
  t.near({ middle(found), gamma }, { 1 - math.exp(-2), 100 / 2 ^ 2.5 }, 1e-3)
end)

t.case("vesselness passes over plates and most of a blob", function()
  local function response(distance)
    local v = in_world({ 9, 9, 9 }, {}, function(p)
      return math.exp(-distance(p) ^ 2 / 4)
    end)
    return middle(v:vesselness({ sigmas = 1, gamma = 1e-3 }))
  end
  t.near(response(function(p) return p.y end), 0, 1e-6)
  t.near(response(vector.length), (1 - math.exp(-2)) * math.exp(-2), 1e-4)
end)

-- The most degrees by which a voxel's direction misses the true one.
local function worst_angle(direction, inside, dx, dy, dz)
  local worst, x, y, z = 0, dx:totable(), dy:totable(), dz:totable()
  for i, value in ipairs(inside:totable()) do
    if value > 0.5 then
      t.near(vector.length({ x[i], y[i], z[i] }), 1, 1e-5)
      worst = math.max(worst, from_axis({ x[i], y[i], z[i] }, direction))
    end
  end
  return math.deg(math.asin(worst))
end

t.case("orientation is within a degree in a tilted cylinder, up to the faces, on any grid",
  function()
    for name, fields in pairs(GRIDS) do
      local direction = vector.unit({ math.random() + 0.2, math.random() - 0.5, -math.random() })
      local v = in_world({ 25, 21, 27 }, fields, function(p)
        return 1 / (1 + math.exp(from_axis(p, direction) - 4))
      end)
      local dx, dy, dz, coherence = v:orientation({ sigma = 1, window = 3 })
      t.near(worst_angle(direction, v, dx, dy, dz), 0, 1, name)
      assert(middle(coherence) > 0.5 and coherence:max() <= 1, name)
    end
  end)

t.scan("noise on anisotropic voxels does not make a cylinder lean", function()
  local direction = vector.unit({ 2, 1, 2 })
  local function is_inside(p)
    return 1 / (1 + math.exp(from_axis(p, direction) - 5))
  end
  local size, fields = { 40, 40, 14 }, { spacing = { 1, 1, 3 } }
  local v = in_world(size, fields, function(p) return is_inside(p) + math.random() / 2 end)
  local dx, dy, dz = v:orientation()
  local mask = in_world(size, fields, is_inside):threshold({ above = 0.5 })
  local main = select(2, vox.orientation_tensor(dx, dy, dz, { mask = mask }))[1]
  t.near(math.deg(from_axis({ main.dx, main.dy, main.dz }, direction)), 0, 1)
end)

t.case("orientation in an image and in a plate lies in their planes", function()
  local direction = vector.add(vector.scale(TURNED[1], 0.6), TURNED[2], -0.8)
  local image = in_world({ 21, 19, 1 }, GRIDS.turned, function(p)
    return 1 + math.cos(from_axis(p, direction) / 2)
  end)
  local dx, dy, dz, coherence = image:orientation({ window = 2 })
  t.near({ worst_angle(direction, image, dx, dy, dz), middle(coherence) }, { 0, 1 }, 0.2)
  for _, normal in ipairs({ { 0, 0, 1 }, TURNED[3] }) do
    local plate = in_world({ 9, 9, 9 }, {}, function(p) return vector.dot(p, normal) end)
    dx, dy, dz, coherence = plate:orientation({ sigma = 0.5, window = 1 })
    local d = { middle(dx), middle(dy), middle(dz) }
    t.near({ vector.dot(d, normal), vector.length(d), middle(coherence) }, { 0, 1, 0 }, 1e-5)
  end
end)

local function all_results(v)
  local results = { v:orientation({ sigma = 0.5, window = 0.5 }) }
  results[5] = v:vesselness({ sigmas = { 1, 0.5 } })
  return table.move({ v:hessian_eigenvalues({ sigma = 0.6 }) }, 1, 3, 6, results)
end

t.case("a constant gives exactly 0, and a NaN spreads only as far as the filters reach", function()
  local v = vox.volume({ size = { 13, 11, 11 }, fill = 31234.567 })
  for i, result in ipairs(all_results(v)) do
    t.equal(result, vox.volume({ like = v }), "result " .. i)
  end
  v:set(6, 5, 5, 0 / 0)
  for i, result in ipairs(all_results(v)) do
    t.equal({ middle(result), result:get(1, 5, 5), result:get(11, 5, 5) }, { 0 / 0, 0, 0 },
      "result " .. i)
  end
end)

t.case("the mean tensor counts directions by their weights, within the mask", function()
  local a, b, count = TURNED[2], TURNED[3], 40000
  local function field(value)
    return (t.volume({ count, 1, 1 }, "f32", function(x) return value(x % 5 + 1) end))
  end
  local vectors, d = { a, vector.scale(a, -7), b, { 0, 0, 0 }, { 0 / 0, 1, 0 } }, {}
  for axis = 1, 3 do
    d[axis] = field(function(i) return vectors[i][axis] end)
  end
  local tensor, axes = vox.orientation_tensor(d[1], d[2], d[3])
  t.equal(tensor.voxels, count * 3 // 5)
  for name, at in pairs({ xx = { 1, 1 }, xy = { 1, 2 }, xz = { 1, 3 }, yz = { 2, 3 } }) do
    t.near(tensor[name], (2 * a[at[1]] * a[at[2]] + b[at[1]] * b[at[2]]) / 3, 1e-7, name)
  end
  t.near(axes:column("share"), { 2 / 3, 1 / 3, 0 }, 1e-7)
  t.near({ axes[1].dx, axes[1].dy, axes[1].dz }, a, 1e-7)
  local weight, mask = field(function(i) return i end),
    field(function(i) return i == 2 and 0 or 1 end)
  axes = select(2, vox.orientation_tensor(d[1], d[2], d[3], { weight = weight, mask = mask }))
  t.near({ axes[1].share, axes[1].dx }, { 0.75, b[1] }, 1e-7)
  t.fails(function() vox.orientation_tensor(d[1], d[2], d[3], { weight = d[1] }) end, "negative")
  local none = vox.volume({ like = mask, dtype = "u8" })
  t.fails(function() vox.orientation_tensor(d[1], d[2], d[3], { mask = none }) end, "no voxel")
end)

t.once("absurd scales and thin volumes are named", function()
  local v = noise({ 9, 9, 3 })
  t.fails(function() v:vesselness({ sigmas = {} }) end, "sigmas is empty")
  t.fails(function() v:vesselness({ sigmas = { 1, -2 } }) end, "sigmas", "-2")
  t.fails(function() noise({ 9, 9, 9 }):orientation({ window = 500 }) end, "window is 500",
    "longest side")
  t.contains(t.warnings(function() v:orientation() end)[1], "too thin along z")
end)

t.slow("they stream, and equal the result in memory", function()
  stream.compare({
    inputs = { v = stream.field({ 23, 18, 150 }):with({ spacing = { 1, 1, 1.5 } }) },
    code = [[
      local dx, dy, dz, coherence = v:orientation{sigma=1, window=0.5}
      local tubes, gamma = v:vesselness{sigmas={1, 2}, border="mirror"}
      return {dx=dx, dz=dz, coherence=coherence, tubes=tubes, gamma=gamma,
        low=v:hessian_eigenvalues{sigma=1}, slope=v:gaussian{sigma=1, order={0, 1, 1}},
        xz=vox.orientation_tensor(dx, dy, dz, {weight=coherence}).xz}
    ]],
    tolerances = { slope = 1e-6, xz = 1e-12 },
    memory = 900000,
    ranks = { 1 },
  })
end)

t.large("scratch stays within 12 bytes a voxel, and its regions leave no seams", function()
  local piece = noise({ 32, 32, 1 })
  for _, size in ipairs({ { 96, 96, 96 }, { 1024, 1024, 1 } }) do
    local width = { size[1] // 2 - 16, size[2] // 2 - 16, size[3] // 2 }
    local v = piece:pad({ width = width, border = "wrap" })
    collectgarbage()
    local before = vox.stats({ reset_peak = true }).bytes_in_use
    local dx = v:orientation({ window = 1.5 })
    assert(vox.stats().peak_bytes - before <= (16 + 12) * v.voxels)
    local box = { size[1], size[2] - 56, 1 }
    local first = dx:crop({ from = { 0, 12, 0 }, size = box })
    assert(first:equals(dx:crop({ from = { 0, 44, v.size.z - 1 }, size = box }):with({
      origin = first.origin,
    })))
  end
end)
