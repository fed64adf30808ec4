local circuit = require("support.circuit")
local t = require("support.testing")
local vox = require("voxkiln")

local AXES = { "x", "y", "z" }

local function close(actual, expected, share)
  t.near(actual / expected, 1, share, ("%g against %g"):format(actual, expected))
end

-- The effective conductivity, from the current into the low face, and the potentials.
local function by_elimination(v, axis, sides)
  local sigma, size, h = v:totable(), v.size, v.spacing
  local periodic, links, ties = {}, {}, {}
  for a = 1, 3 do
    periodic[a] = a ~= axis and sides == "periodic"
  end
  circuit.each_pair(size, periodic, function(i, j, a)
    if sigma[i] > 0 and sigma[j] > 0 then
      links[#links + 1] = { i, j, 2 * sigma[i] * sigma[j] / (sigma[i] + sigma[j]) / h[a] ^ 2 }
    end
  end)
  local stride = ({ 1, size.x, size.x * size.y })[axis]
  for i, own in ipairs(sigma) do
    for potential, plane in pairs({ [1] = 0, [0] = size[axis] - 1 }) do
      if (i - 1) // stride % size[axis] == plane then
        ties[#ties + 1] = { i, potential, 2 * own / h[axis] ^ 2 }
      end
    end
  end
  local x, current = circuit.solve(#sigma, links, ties), 0
  for _, tie in ipairs(ties) do
    current = current + tie[2] * tie[3] * (1 - x[tie[1]])
  end
  return current * (size[axis] * h[axis]) ^ 2 / v.voxels, x
end

t.case("random conductors equal Gaussian elimination", function()
  local sizes = { { 7, 6, 5 }, { 9, 1, 8 }, { 17, 13, 1 }, { 2, 2, 30 }, { 1, 7, 6 }, { 5, 6, 7 } }
  for round, size in ipairs(sizes) do
    local axis, sides = ({ 1, 3, 2, 3, 1, 2 })[round], round % 2 == 0 and "periodic" or "wall"
    local v = t.volume(size, "f32", function()
      return math.random() < 0.15 and 0 or 10 ^ (3 * math.random())
    end):with({ spacing = { 1, 0.5 + math.random(), 3 } })
    local expected, potentials = by_elimination(v, axis, sides)
    local found, field = v:conductivity({ axis = AXES[axis], sides = sides, tolerance = 1e-7 })
    t.near(found, expected, 1e-5 * expected + 1e-9)
    for i, value in ipairs(field:totable()) do
      assert(value ~= value or math.abs(value - potentials[i]) < 1e-3, i)
    end
  end
end)

t.case("tortuosity counts closed pores, as TauFactor does, and leaves them NaN", function()
  local m = t.volume({ 8, 7, 9 }, "u8", function()
    return math.random() < 0.5 and 255 or 0
  end)
  local tau, field = m:tortuosity()
  close(tau, m:count() / m.voxels / by_elimination(m:threshold({ above = 0 }), 3), 1e-3)
  local spanning = m:percolating()
  assert(spanning:count() < m:count())
  t.equal(vox.map("!isnan(a)", { a = field }), spanning)
end)

local function filled(size, expression, dtype)
  return vox.map(expression, {}, { like = vox.grid({ size = size }), dtype = dtype or "u8" })
end

t.slow("layers give their arithmetic and harmonic means, at any contrast", function()
  local labels = filled({ 12, 10, 18 }, "floor(z / 3) % 3")
  for _, phases in ipairs({ { 1, 5, 30 }, { 1e-15, 1e-4, 1e-15 } }) do
    local a, b, c = table.unpack(phases)
    close(labels:conductivity({ axis = "x", phases = phases }), (a + b + c) / 3, 1e-3)
    close(labels:conductivity({ phases = phases }), 3 / (1 / a + 1 / b + 1 / c), 1e-3)
  end
end)

t.slow("straight channels give 1, and a winding one its length", function()
  local tau = filled({ 9, 9, 20 }, "x % 3 == 0 && y > 2"):tortuosity()
  assert(tau >= 1 and tau < 1.001)
  local maze = filled({ 40, 41, 1 }, "y % 2 == 0 || x == (y % 4 == 1 ? 39 : 0)")
  close(maze:tortuosity({ axis = "y" }), maze:count() / maze.voxels / by_elimination(maze, 2), 1e-3)
end)

t.scan("a tilted duct has one tortuosity, whatever the voxels' shape", function()
  local function duct(h)
    local like = vox.grid({ size = { 96 // h[1], 1, 64 // h[3] }, spacing = h })
    local inside = "abs((x + 0.5) * i - (z + 0.5) * k / 2 - 30) < 12"
    return (vox.map(inside, { i = h[1], k = h[3] }, { like = like, dtype = "u8" }):tortuosity())
  end
  close(duct({ 0.125, 1, 0.5 }), duct({ 0.25, 1, 0.25 }), 0.01)
  close(duct({ 0.125, 1, 0.5 }), 1.25, 0.04)
end)

t.case("no path gives infinity or 0, unless the sides make one", function()
  local bent = t.volume({ 4, 1, 4 }, "u8", function(x, _, z)
    return (x == 0 and z < 3 or x == 3 and z > 1) and 1 or 0
  end)
  t.equal({ bent:tortuosity(), (bent:conductivity()) }, { math.huge, 0 })
  close(bent:conductivity({ sides = "periodic" }), 1 / 5, 1e-3)
  t.equal(vox.volume({ size = { 3, 3, 3 } }):conductivity(), 0)
end)

t.once("it warns if it stops short, or is given grey values", function()
  local grey = filled({ 20, 20, 20 }, "100 + 50 * sin(x * y + z)", "f32")
  local function said(name, o)
    return table.concat(t.warnings(function() vox[name](grey, o) end))
  end
  t.contains(said("conductivity", { iterations = 1 }), "after 1 iterations, above the tolerance")
  t.contains(said("tortuosity"), "threshold it first")
  t.equal(said("conductivity"), "")
end)

t.once("what has no answer is refused", function()
  local function refuses(data, o, ...)
    o.axis = o.axis or "x"
    t.fails(function() t.row(data, o.phases and "u8"):conductivity(o) end, ...)
  end
  refuses({ 1, -1 }, {}, "not negative", "-1")
  refuses({ 1, 0 / 0 }, {}, "NaN")
  refuses({ 1, 1e-20 }, {}, "give 0 for an insulator")
  refuses({ 1, 2 }, { phases = { 5, 6 } }, "labels run from 0 to 2")
  refuses({ 0, 1 }, { phases = { [0] = 5, 6, 7 } }, "first item is for the label 0")
  refuses({ 1, 2 }, { axis = "z" }, "single slice")
end)

t.once("the shell prints the number, and writes the field only if asked", function()
  t.row({ 1, 2 }, "u8"):write(t.path("a.tif"))
  local function run(...)
    return select(2, t.voxkiln({ "conductivity", t.path("a.tif"), "axis=x", "phases=0,1,3", ... }))
  end
  close(tonumber(run()), 1.5, 1e-3)
  t.equal(run(t.path("k.csv"), t.path("field.tif")), "")
  close(vox.read(t.path("k.csv"))[1].conductivity, 1.5, 1e-3)
  t.near(vox.read(t.path("field.tif")), { 0.625, 0.125 }, 1e-3)
end)

t.once("a sample that cannot fit is told what it needs", function()
  local script = "vox.volume{size={60, 60, 60}, dtype='u8', fill=1}:tortuosity()"
  t.contains(select(2, t.voxkiln({ "--memory", "8M", "-e", script })), "solver needs about", "crop")
end)

t.once("Ctrl-C stops a solver", function()
  local script =
  [[local m = vox.map("sin(x * y + z * z) > 0", {}, {like=vox.grid{size={60, 60, 60}}})
    m:conductivity{iterations=1, tolerance=0.1}
    os.execute("(sleep 0.1; kill -INT $PPID) &")
    for _ = 1, 1000 do m:conductivity{tolerance=1e-7} end]]
  local status, output = t.voxkiln({ "-e", script })
  t.equal(status, 130, output)
end)

local function berea()
  return vox.read(t.data("volumes/berea.tif")):threshold({ at_most = 0 })
end

t.alone("Berea has TauFactor's tortuosity, and repeats it exactly", function()
  local crop = berea():crop({ from = { 100, 100, 100 }, size = { 200, 200, 200 } })
  close(crop:tortuosity({ tolerance = 1e-6 }), 5.30770, 1e-5)
  t.equal(crop:tortuosity(), (crop:tortuosity()))
  close(berea():tortuosity(), 4.960, 1e-3)
end)

t.large("the tolerance holds where the system is hardest", function()
  local noise = t.volume({ 30, 30, 30 }, "f32", function() return math.random() end)
  for _, expression in ipairs({ "a < 0.36", "a < 0.25 ? 1e9 : 1", "exp(20 * a)" }) do
    local v = vox.map(expression, { a = noise }, { dtype = "f32" })
    t.equal(t.warnings(function()
      close(v:conductivity({ iterations = 40 }), v:conductivity({ tolerance = 1e-7 }), 1e-3)
    end), {})
  end
end)
