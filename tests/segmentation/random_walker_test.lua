local circuit = require("support.circuit")
local t = require("support.testing")

-- Each voxel's chance of reaching that label first.
local function by_elimination(v, markers, beta, label)
  local grey, marks, deviation = v:totable(), markers:totable(), v:std()
  local links, ties = {}, {}
  circuit.each_pair(v.size, {}, function(i, j, axis)
    local h = v.spacing[axis]
    local slope = (grey[i] - grey[j]) / deviation / h
    local weight = (math.exp(-beta / 10 * slope ^ 2) + 1e-6) / h ^ 2
    if marks[i] == 0 and marks[j] == 0 then
      links[#links + 1] = { i, j, weight }
    elseif marks[i] == 0 or marks[j] == 0 then
      local potential = marks[i] + marks[j] == label and 1 or 0
      ties[#ties + 1] = { marks[i] == 0 and i or j, potential, weight }
    end
  end)
  local chances = circuit.solve(#grey, links, ties)
  for i, mark in ipairs(marks) do
    chances[i] = mark == 0 and chances[i] or mark == label and 1 or 0
  end
  return chances
end

t.case("it equals Gaussian elimination, in any unit of grey", function()
  for _, case in ipairs({ { { 7, 6, 5 }, 20, 1 }, { { 15, 14, 1 }, 130, 1e4 } }) do
    local size, beta, unit = table.unpack(case)
    local v = t.volume(size, "f32", function(x)
      return unit * (x // 3 + math.random())
    end):with({ spacing = { 1, 1.5, 2 } })
    local names = { 2, 7, 4000000000 }
    local markers = t.volume(size, "u32", function()
      return names[math.random(40)] or 0
    end):with({ like = v })
    local labels, probability =
      v:random_walker({ markers = markers, beta = beta, tolerance = 1e-4 })
    local chances, found = {}, labels:totable()
    for _, name in ipairs(names) do
      chances[name] = by_elimination(v, markers, beta, name)
    end
    for i, best in ipairs(probability:totable()) do
      local most = math.max(chances[2][i], chances[7][i], chances[4000000000][i])
      t.near({ best, chances[found[i]][i] }, { most, most }, 5e-4)
    end
  end
end)

t.once("a uniform row gives a ramp, and what no marker reaches gets 0 and a warning", function()
  local v = t.row({ 5, 5, 5, 5, 5, 5, 0 / 0, 5, 5 })
  local markers = t.row({ 1, 0, 0, 0, 0, 2, 0, 0, 3 }, "u32")
  local labels, probability
  t.contains(t.warnings(function()
    labels, probability =
      v:random_walker({ markers = markers, mask = t.row({ 1, 1, 1, 1, 1, 1, 1, 1, 0 }, "u8") })
  end)[1], "1 voxels lie in parts that have no marker")
  t.equal(labels, { 1, 1, 1, 2, 2, 2, 0, 0, 0 })
  t.near(probability, { 1, 0.8, 0.6, 0.6, 0.8, 1, 0, 0, 0 }, 1e-3)
end)

t.once("one label takes all, and none is an error", function()
  local v = t.row({ 1, 2, 3 })
  t.equal(v:random_walker({ markers = t.row({ 0, 4, 0 }, "u32") }), { 4, 4, 4 })
  t.equal(v:random_walker({ markers = t.row({ 1, 2, 3 }, "u32") }), { 1, 2, 3 })
  t.fails(function() v:random_walker({ markers = t.row({ 0, 0, 0 }, "u32") }) end, "no marker")
  t.fails(function() v:random_walker({ markers = v }) end, "must be integers")
end)
