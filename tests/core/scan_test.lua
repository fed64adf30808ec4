local scan = require("voxkiln.kit.scan")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("a scan gives the running sums, and a total beyond the element type", function()
  for _, length in ipairs({ 0, 1, 1023, 1024, 1025, 5000 }) do
    local counts, expected, sum = {}, {}, 0
    for i = 1, length do
      counts[i], expected[i] = math.random(0, 1 << 24), sum & 0xffffffff
      sum = sum + counts[i]
    end
    local a = vox.array({ dtype = "u32", data = counts })
    t.equal(scan.exclusive(a), sum)
    t.equal(a, expected)
  end
end)

t.scan("a scan carries its sum through a stretch of several rounds", function()
  local length = 3000001
  local a = vox.array({ dtype = "u64", length = length })
  a:fill({ value = 1 << 20 })
  t.equal(scan.exclusive(a), length << 20)
  for i = 0, length - 1, 9973 do
    t.equal(a:get(i), i << 20)
  end
end)
