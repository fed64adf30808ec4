local meshes = require("support.meshes")
local t = require("support.testing")
local vox = require("voxkiln")

local function run(name, ...)
  local command = t.command({ "run", ("%s/examples/%s.lua"):format(t.root, name), ... })
  local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
  t.equal(status, 0, output)
  return output
end

t.scan("remesh makes one closed surface of its three open balls", function()
  t.contains(run("remesh"), "180 open")
  local m = vox.read(t.path("remeshed.stl"))
  meshes.assert_manifold(m)
  t.equal(m:topology().euler, 2)
end)

t.scan("remesh finds the true volume of bodies with flipped faces", function()
  run("remesh", t.data("meshes/multibody.stl"), "out.stl", "100")
  local m = vox.read(t.path("out.stl"))
  meshes.assert_manifold(m)
  t.near(m:enclosed_volume() / 0.0074232, 1, 0.02) -- the two convex bodies, face by face
end)

t.scan("deviation finds the dent and the bulge of its own part", function()
  run("deviation")
  local lists = vox.read(t.path("deviation.ply")):totable()
  for i, p in ipairs(lists.vertices) do
    local x = p.x / 0.25
    local flaw = 0.4 * (math.exp(-((x - 67.5) / 8) ^ 2) - math.exp(-((x - 3.5) / 8) ^ 2))
    t.near(lists.values[i], flaw, 0.04)
    assert(math.abs(flaw) < 0.2 or (lists.colors[i][1] > lists.colors[i][3]) == (flaw > 0))
  end
end)

t.scan("deviation takes a scan and a model from files", function()
  meshes.ball(20, 7):write(t.path("scan.nrrd"))
  meshes.ball(20, 6):isosurface({ level = 0 }):write(t.path("model.stl"))
  run("deviation", "scan.nrrd", "model.stl", "out.ply", "0")
  for _, value in ipairs(vox.read(t.path("out.ply")).values:totable()) do
    t.near(value, 1, 0.06)
  end
end)
