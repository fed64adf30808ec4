local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function demo(status, ...)
  return engine.run(status, { "run", t.root .. "/examples/inspect_part.lua", ... })
end

-- The numbers in lines of cells, by the given names of their columns.
local function parse(text, separator, names)
  local rows = {}
  for line in text:gmatch("[^\n]+") do
    local row, column = {}, 0
    for cell in line:gmatch("[^" .. separator .. "]*") do
      column = column + 1
      row[names[column] or column] = tonumber(cell) or cell
    end
    rows[#rows + 1] = row
  end
  return rows
end

-- From the files alone: how many planted pores have a found one to themselves, within 2 voxels.
local function score(name, grid)
  local page, csv = t.read(t.path(name .. "_report.html")), t.read(t.path(name .. "_pores.csv"))
  local listed = page:match('that were planted.-class="rows" hidden>(.-)</div>')
  local planted = parse(listed, "\t", { "x", "y", "z", "radius", "touching" })
  local found = parse(csv:match("\n(.*)"), ",", parse(csv, ",", {})[1])
  local hits, touching = 0, 0
  for _, pore in ipairs(planted) do
    assert(pore.radius >= 2 and pore.radius <= 6)
    touching = touching + (pore.touching == "true" and 1 or 0)
    for _, row in ipairs(found) do
      local squares = 0
      for axis in ("xyz"):gmatch(".") do
        local index = (row["centroid_" .. axis] - grid.origin[axis]) / grid.spacing[axis]
        squares = squares + (index - pore[axis]) ^ 2
      end
      if squares <= 4 and not row.is_taken then
        hits, row.is_taken = hits + 1, true
        break
      end
    end
  end
  return hits, #planted, #found - hits, touching
end

local function check(output, name, grid)
  local hits, planted, false_finds, touching = score(name, grid)
  t.contains(output, ("found %d of %d, with %d false"):format(hits, planted, false_finds))
  t.equal({ planted, touching }, { 120, 24 })
  assert(hits >= 0.95 * planted and false_finds <= 0.05 * planted, output)
end

-- The valve body is 96 mm on every side.
local VOXEL = 96 / 152
local CORNER = -48 - 3.5 * VOXEL
local VALVE =
  vox.grid({ size = { 160, 160, 160 }, spacing = VOXEL, origin = { CORNER, CORNER, CORNER } })

if vox.device().kind ~= "emulate" then
  t.case("the demo finds the flaws of its valve body and its scan, and writes its files", function()
    local output = demo(0)
    check(output, "valve", VALVE)
    t.near(tonumber(output:match("reconstruct +with the axis (%S+)")), 3.3, 0.05)
    t.near(tonumber(output:match("the dent is (%S+)")), 2, 0.1)
    t.near(tonumber(output:match("the pose is (%S+)")), 0, 0.1)
    t.contains(output, "hardening corrected", "1 place out of tolerance")
    assert(vox.read(t.path("valve_deviation.png"), { channel = 0 }).size.x > 800)
    local surface = vox.read(t.path("valve_surface.stl"))
    local low, high = surface:bounds()
    t.near({ low.x, low.z, high.x, high.z }, { -48, -48, 48, 48 }, 0.7 * VOXEL)
    assert(surface:is_closed())
    local blue = vox.read(t.path("valve.png"), { channel = 2 })
    local red = vox.read(t.path("valve.png"), { channel = 0 })
    assert((red - blue):threshold({ above = 100 }):count() > 1000, "no pores are orange")
  end)

  t.large("the demo finds the pores of other seeds", function()
    for seed = 2, 3 do
      check(demo(0, "seed=" .. seed), "valve", VALVE)
    end
  end)

  t.large("the demo takes a cube, which is symmetric and has no partial voxels", function()
    local output = demo(0, t.data("meshes/unit_cube.STL"), "size=64", "pores=20")
    t.contains(output, "found 20 of 20, with 0 false", "voxels deep; the pose is one of several")
  end)

  t.large("the demo takes closed and open meshes", function()
    for _, file in ipairs({ "spot.obj", "bunny.obj", "featuretype.STL" }) do
      local path = t.data("meshes/" .. file)
      local grid = vox.read(path):voxelize({ resolution = 152, margin = 4 }).grid
      check(demo(0, path), file:match("%w+"), grid)
    end
  end)
end

if vox.device().kind == "cuda" then
  t.large("the demo measures its dent, and nothing else, on a globe of 336 voxels", function()
    local output = demo(0, "size=512")
    t.near(tonumber(output:match("the dent is (%S+)")), 2, 0.2)
    t.contains(output, "1 place out of tolerance")
  end)
end

engine.plain("the demo says when a part has no room for pores, or is no mesh", function()
  t.contains(demo(0, "size=32"), "0 pores of radius", "a larger size=", "found 0 of 0")
  t.row({ 1 }):write(t.path("scan.npy"))
  t.contains(demo(1, "scan.npy"), "must be a mesh")
end)
