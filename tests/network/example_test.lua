local t = require("support.testing")
local vox = require("voxkiln")

local function run(...)
  local command = t.command({ "run", t.root .. "/examples/rock.lua", ... })
  return t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
end

local function summary_of(name, ...)
  local status, output = run(...)
  t.equal(status, 0, output)
  local values = {}
  for _, row in ipairs(vox.read(t.path(name .. "_summary.csv"))) do
    values[row.quantity] = row.value
  end
  return values
end

-- Its voxels are 5 um. Each grain loses six caps of height 1 to its neighbours.
t.scan("rock.lua finds the closed forms of its lattice of grains", function()
  local found = summary_of("grains")
  t.near(found.porosity, 1 - (4 / 3 * math.pi * 11 ^ 3 - 6 * math.pi * 32 / 3) / 20 ^ 3, 0.01)
  t.equal({ found["connected porosity"], found.pores, found.throats }, { found.porosity, 12, 20 })
  t.near(found["breakthrough diameter"], 5 * 2 * (20 / math.sqrt(2) - 11), 5)
  -- Grains that only touch give 25.5 D at this size, and Maxwell's bound holds for any.
  assert(found.permeability > 2000 and found.permeability < 25500, found.permeability)
  assert(found["tortuosity factor"] > 1 + (1 - found.porosity) / 2)
  local curve = vox.read(t.path("grains_drainage.csv"))
  t.equal(curve[#curve].saturation, 1)
  t.near(curve[1].pressure * curve[1].diameter, 4e6 * 0.485 * math.cos(math.rad(40)), 1)
  t.contains(t.read(t.path("grains_rock.html")), "Drainage", "permeability")
  t.contains(t.read(t.path("grains_network.vtp")), 'NumberOfLines="20"')
end)

t.scan("rock.lua takes a mask that has no unit and no path, and refuses one phase", function()
  t.volume({ 12, 10, 14 }, "u8", function(x, _, z)
    return x > 3 and x < 8 and z < 9 and 1 or 0
  end):write(t.path("blind.nrrd"))
  local found = summary_of("blind", "blind.nrrd", "bright=true")
  t.equal({ found["connected porosity"], found.permeability, found["breakthrough diameter"] },
    { 0, 0, 0 })
  t.equal(found["tortuosity factor"], math.huge)
  local status, output = run("blind.nrrd", "level=7")
  t.equal(status, 1)
  t.contains(output, "only one phase")
end)

t.scan("rock.lua keeps a name's dots, takes three spacings, and refuses NaN", function()
  local function write(name, pore)
    t.volume({ 8, 6, 5 }, "f32", function(x)
      return x < 2 and 0 or x < 4 and pore or 1
    end):write(t.path(name))
  end
  write("slit_0.5.nii.gz", 0)
  t.equal(summary_of("slit_0.5", "slit_0.5.nii.gz", "spacing=1,1,2").porosity, 0.5)
  write("cut.nrrd", 0 / 0)
  t.contains(select(2, run("cut.nrrd")), "has NaN")
end)
