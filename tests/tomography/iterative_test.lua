local reference = require("support.tomography")
local t = require("support.testing")
local vox = require("voxkiln")

-- A helix, which fbp cannot take.
local function problem()
  local g = reference.cone({ views = 30, arc = 720, pitch = 3, detector = { 14, 8 } })
  local truth = t.volume({ 8, 9, 4 }, "f32", function(x, y, z)
    return 1 + math.sin(0.7 * x + z) * math.cos(0.5 * y)
  end):with({ spacing = { 1.3, 1.2, 1.4 } })
  return truth, g, truth:project({ geometry = g, matched = true })
end

t.case("cgls recovers a volume, and its residuals are the true ones", function()
  local truth, g, p = problem()
  local x, residuals = p:cgls({ geometry = g, like = truth, iterations = 25 })
  reference.close(x, truth, 0.01)
  for i = 2, 25 do
    assert(residuals[i] < residuals[i - 1], "the residual of CGLS can only fall")
  end
  local left = p - x:project({ geometry = g, matched = true })
  t.near(residuals[25], math.sqrt(reference.inner(left, left) / reference.inner(p, p)), 1e-6)
end)

t.case("an iteration of sirt is its definition", function()
  local truth, g, p = problem()
  local rows = reference.project(vox.volume({ like = truth, fill = 1 }), g):totable()
  local columns = reference.backproject(vox.volume({ like = p, fill = 1 }), g, truth):totable()
  local ratios = p:totable()
  for i, sum in ipairs(rows) do
    ratios[i] = sum > 1e-3 and ratios[i] / sum or 0
  end
  local expected =
    reference.backproject(vox.volume({ like = p, data = ratios }), g, truth):totable()
  for i, sum in ipairs(columns) do
    expected[i] = math.min(math.max(0.5 * expected[i] / sum, 0.45), 0.55)
  end
  local o = { geometry = g, like = truth, iterations = 1, relaxation = 0.5, min = 0.45, max = 0.55 }
  reference.close(p:sirt(o), expected, 2e-3)
end)

t.case("sirt converges, matched or not, and goes on from an estimate", function()
  local truth, g, p = problem()
  for _, matched in ipairs({ false, true }) do
    local x, residuals = p:sirt({ geometry = g, like = truth, iterations = 12, matched = matched })
    assert(residuals[12] < residuals[1] / 3)
    local half = p:sirt({ geometry = g, like = truth, iterations = 6, matched = matched })
    local before = half:totable()
    t.equal(p:sirt({ geometry = g, initial = half, iterations = 6, matched = matched }), x)
    t.equal(half, before, "the first estimate is left alone")
  end
end)

t.case("a callback sees each estimate and can stop, as a tolerance can", function()
  local truth, g, p = problem()
  for _, method in ipairs({ vox.sirt, vox.cgls }) do
    local seen = {}
    local function callback(iteration, estimate, residual)
      seen[iteration] = { estimate, residual }
      return iteration == 3
    end
    local x, residuals =
      method(p, { geometry = g, like = truth, iterations = 9, callback = callback })
    t.equal(residuals, { seen[1][2], seen[2][2], seen[3][2] })
    t.equal(seen[3][1], x)
    t.equal(seen[1][1], (method(p, { geometry = g, like = truth, iterations = 1 })))
    local o = { geometry = g, like = truth, iterations = 9, tolerance = residuals[2] }
    t.equal(#select(2, method(p, o)), 2)
  end
end)

t.case("empty projections give an empty volume, and broken ones a message", function()
  local truth, g, p = problem()
  for _, method in ipairs({ vox.sirt, vox.cgls }) do
    local o, empty = { geometry = g, like = truth, iterations = 3 }, vox.volume({ like = p })
    t.equal(method(empty, o), vox.volume({ like = truth }))
    empty:set(1, 2, 3, 0 / 0)
    t.fails(function()
      method(empty, o)
    end, "not finite", "remove_rings")
  end
end)

t.case("they stay within 24 bytes a voxel and a sample, and free it all", function()
  local g = reference.cone({ views = 8, detector = { 64, 32 }, pixel = 0.3 })
  local on = vox.grid({ size = { 32, 32, 16 }, spacing = 0.3 })
  local p = reference.random({ 64, 32, 8 })
  for _, method in ipairs({ vox.sirt, vox.cgls }) do
    collectgarbage()
    collectgarbage("stop")
    local before = vox.stats({ reset_peak = true }).bytes_in_use
    local x <close> = method(p, { geometry = g, like = on, iterations = 3 })
    local after = vox.stats()
    collectgarbage("restart")
    t.equal(after.bytes_in_use - before, 4 * x.voxels)
    assert(after.peak_bytes - after.bytes_in_use <= 24 * (x.voxels + p.voxels))
  end
end)
