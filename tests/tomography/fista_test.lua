local kit = require("voxkiln.kit")
local reference = require("support.tomography")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function tiny()
  local g = reference.cone({ views = 6, detector = { 7, 3 } })
  local truth = t.volume({ 4, 3, 2 }, "f32", function(x, y)
    return x + y > 2 and 1 or 0
  end):with({ spacing = { 1.5, 1.5, 1 } })
  local p = truth:project({ geometry = g, matched = true })
  return truth, g, p + reference.random({ 7, 3, 6 }):with({ like = p }) / 2
end

-- The columns of A, by the slow projector of the tests.
local function dense(like, g)
  local columns = {}
  for j = 1, like.voxels do
    local unit = vox.volume({ like = like })
    unit:set((j - 1) % 4, (j - 1) // 4 % 3, (j - 1) // 12, 1)
    columns[j] = reference.project(unit, g):totable()
  end
  return columns
end

local function dot(a, b)
  local sum = 0
  for i = 1, #a do
    sum = sum + a[i] * b[i]
  end
  return sum
end

-- The same minimum by another method: Condat's primal-dual steps on the normal equations.
local function dense_solution(columns, p, tv, high)
  local strides, sides, slopes = { 1, 4, 12 }, { 4, 3, 2 }, { 2 / 3, 2 / 3, 1 }
  local normal, right, x, q, trace = {}, {}, {}, { {}, {}, {} }, 0
  for i, column in ipairs(columns) do
    normal[i], right[i], x[i] = {}, dot(column, p), 0
    for j, other in ipairs(columns) do
      normal[i][j] = dot(column, other)
    end
    trace = trace + normal[i][i]
  end
  for _ = 1, 3000 do
    local new, ahead = {}, {}
    for i = 1, #x do
      local slope = dot(normal[i], x) - right[i]
      for a = 1, 3 do
        slope = slope - slopes[a] * ((q[a][i] or 0) - (q[a][i - strides[a]] or 0))
      end
      new[i] = math.min(math.max(x[i] - slope / trace, 0), high)
      ahead[i] = 2 * new[i] - x[i]
    end
    for i = 1, #x do
      local square = 0
      for a = 1, 3 do
        local is_last = (i - 1) // strides[a] % sides[a] == sides[a] - 1
        local rise = is_last and 0 or slopes[a] * (ahead[i + strides[a]] - ahead[i])
        q[a][i] = (q[a][i] or 0) + rise * trace / 16
        square = square + q[a][i] ^ 2
      end
      for a = 1, 3 do
        q[a][i] = q[a][i] / math.max(math.sqrt(square) / tv, 1)
      end
    end
    x = new
  end
  return x
end

t.slow("fista finds the minimum that a dense solver finds, with subsets too", function()
  local truth, g, p = tiny()
  local expected = dense_solution(dense(truth, g), p:totable(), 0.6, 0.95)
  for _, count in ipairs({ 1, 6 }) do
    local o = { geometry = g, like = truth, tv = 0.3, strength = 2, max = 0.95, iterations = 70 }
    o.subsets = count
    local x, residuals, tv = p:fista(o)
    t.near(x, expected, 1e-3)
    t.equal(tv, 0.6)
    local left = p - x:project({ geometry = g, matched = true })
    t.near(residuals[70], kit.norm(left) / kit.norm(p), 1e-6)
  end
end)

t.slow("what fista chooses does not depend on the units of length or attenuation", function()
  local truth = t.volume({ 8, 8, 1 }, "f32", function(x, y)
    return x > 2 and y < 5 and 1 or 0
  end)
  local function run(length, value)
    local g = vox.parallel({ views = 4, detector = { 12, 1 }, pixel = length })
    local v = truth:with({ spacing = length }) * value
    return v:project({ geometry = g }):fista({ geometry = g, like = v, iterations = 3 }) / value
  end
  t.near(run(1e-3, 40):totable(), run(1, 1):totable(), 1e-4)
end)

t.large("from 24 views, fista has under a third of the error of sirt", function()
  if vox.device().kind == "emulate" then
    t.skip("it is too slow here")
  end
  local truth = vox.phantom({ size = { 64, 64, 64 } }) * 0.15
  local g = vox.parallel({ views = 24, detector = { 64, 64 } })
  local p = truth:project({ geometry = g }):add_noise({ photons = 1e5 })
  local x, residuals = p:fista({ geometry = g, like = truth })
  local plain = p:sirt({ geometry = g, like = truth, iterations = 2 * #residuals, min = 0 })
  assert(#residuals < 200 and kit.norm(x - truth) < kit.norm(plain - truth) / 3)
end)

t.case("fista of nothing is nothing, and it names what is wrong", function()
  local truth, g, p = tiny()
  t.equal(vox.volume({ like = p }):fista({ geometry = g, like = truth }),
    vox.volume({ like = truth }))
  t.fails(function()
    p:fista({ geometry = g, like = truth, subsets = 7 })
  end, "7 subsets", "6 views")
  t.fails(function()
    local away = reference.cone({ views = 6, detector = { 7, 3 }, isocenter = { 0, 0, 500 } })
    p:fista({ geometry = away, like = truth })
  end, "no ray")
end)

t.slow("fista frees all but its result", function()
  local truth, g, p = tiny()
  collectgarbage()
  collectgarbage("stop")
  local before = vox.stats().bytes_in_use
  local x <close> = p:fista({ geometry = g, like = truth, iterations = 3, subsets = 2 })
  local after = vox.stats().bytes_in_use
  collectgarbage("restart")
  t.equal(after - before, 4 * x.voxels)
end)

t.large("streamed, fista gives what it gives in memory", function()
  local scan = "vox.parallel{views=6, detector={48, 80}}"
  local g = load("return " .. scan, "=scan", "t", { vox = vox })()
  stream.compare({
    inputs = { p = vox.phantom({ size = { 48, 48, 80 } }):project({ geometry = g }) },
    code = ("return {x=(p:fista{geometry=%s, iterations=2, subsets=2, tv_iterations=3})}")
      :format(scan),
    memory = 3 << 20,
    tolerances = { x = 1e-4 },
    ranks = { 1 },
  })
end)
