local structure = require("support.structure")
local t = require("support.testing")
local vox = require("voxkiln")

local function run(name, ...)
  local command = t.command({ "run", t.root .. "/examples/bone.lua", ... })
  local status, output = t.shell(("cd %s && %s </dev/null"):format(t.quote(t.path()), command))
  t.equal(status, 0, output)
  return vox.read(t.path(name .. "_bone.csv"))[1]
end

structure.native("the example finds the closed forms of its lattice", function()
  local found, r = run("lattice", "level=120"), 0.08
  -- Three cylinders, less what they share; a cell has one node and three rods, so adds two loops.
  local of_cell = math.pi * r ^ 2 * (0.4 + 0.4 + 0.6) - 8 * math.sqrt(2) * r ^ 3
  t.near(found["BV/TV"] / (of_cell / (0.4 * 0.4 * 0.6)), 1, 0.04)
  t.equal({ found["Corrected Euler"], found.Connectivity, found.unit }, { -96, 97, "mm" })
  t.near(found["Conn.D"], 97 / (1.6 * 1.6 * 1.8), 1e-4)
  t.near(found["Tb.Th Mean"], 2 * r, 0.025)
  t.near(found["Tb.Sp Max"], 2 * (math.sqrt(0.2 ^ 2 + 0.2 ^ 2) - r), 0.1)
  assert(found.DA > 0.1 and found.DA < 0.6)
end)

t.scan("the example converts a file's unit, and keeps the dots of its name", function()
  t.volume({ 10, 10, 10 }, "u8", function(x, y)
    return x < 5 and y < 5 and 1 or 0
  end):with({ spacing = 0.02, unit = "mm" }):write(t.path("rod_0.5.nrrd"))
  local found = run("rod_0.5", "rod_0.5.nrrd", "unit=um")
  t.near(found.TV, 200 ^ 3, 1)
  t.equal(found.unit, "um")
end)

t.alone("the example measures a real bone", function()
  local found = run("bone", t.data("volumes/bone"), "spacing=0.0195", "unit=mm")
  t.equal(found.level, 84)
  -- These are SciPy's and scikit-image's, for the largest piece with its cavities filled.
  t.near(found["BV/TV"], 0.186383, 1e-6)
  t.equal({ found["Euler char."], found["Corrected Euler"] }, { -319, -360.75 })
end)
