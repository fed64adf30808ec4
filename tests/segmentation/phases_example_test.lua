local t = require("support.testing")
local vox = require("voxkiln")

-- The table and the output of the example.
local function run(name, ...)
  local command = t.command({ "run", t.root .. "/examples/phases.lua", ... })
  local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
  t.equal(status, 0, output)
  t.contains(t.read(t.path(name .. "_phases.png")), "PNG")
  return vox.read(t.path(name .. "_phases.csv")), output
end

t.scan("phases.lua recovers the fractions of its noisy rock", function()
  local found, output = run("rock")
  local shares = {}
  for share in output:match("true fractions are ([^\n]*)"):gmatch("[%d.]+") do
    table.insert(shares, tonumber(share))
  end
  t.near(found:column("fraction"), shares, 0.006)
end)

t.scan("phases.lua finds no film where two phases meet, and keeps to its mask", function()
  local greys = { 0, 0, 0, 0, 90, 200, 200, 200, 200, 200, 100, 100, 100, 100, 100, 100, 999, 999 }
  local scan = t.volume({ #greys, 4, 4 }, "f32", function(x)
    return greys[x + 1]
  end)
  scan:write(t.path("steps.nrrd"))
  scan:threshold({ at_most = 200 }):write(t.path("sample.nrrd"))
  local found = run("steps", "steps.nrrd", "mask=sample.nrrd", "strength=0")
  t.equal(found:column("fraction"), { 5 / 16, 6 / 16, 5 / 16 })
end)
