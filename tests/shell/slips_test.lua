-- What newcomers type by mistake. Each message must hold the fix.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function write_samples()
  vox.volume({ size = { 2, 2, 2 } }):write(t.path("scan.tif"))
  t.write("part.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
  t.write("part.STEP", "ISO-10303-21;\n")
  t.write("peaks.lua", 'require("voxkiln").read(arg[1])')
end

engine.plain("slips in Lua lead to their fixes", function()
  write_samples()
  for code, fix in pairs({
    ["scan:gaussian(sigma=1)"] = "options go in braces",
    ["scan:crop{size=[1, 1, 1]}"] = "a list goes in braces",
    ["if scan != nil then end"] = "Lua writes ~=",
    ["# a remark"] = "a comment starts with --",
    ["import voxkiln"] = 'local vox = require "voxkiln"',
    ["print(scan:size)"] = "a field is read as v.size",
    ["scan:size()"] = "write v.size, with a dot",
    ["scan:voxels()"] = "write v.voxels, with a dot",
    ["scan.count()"] = "with a colon, as in v:count",
    ["vox:read('scan.tif')"] = "with a dot, as in vox.read(",
    ["sacn:count()"] = "did you mean scan?",
    ["read('scan.tif')"] = "did you mean vox.read?",
    ["scan:save('a.tif')"] = "did you mean write?",
    ["print(scan.shape)"] = "did you mean size?",
    ["scan:render{occlusion=True}"] = "Lua writes True as true",
    ["vox.read{'scan.tif', stream=true}"] = "not {'scan.tif', stream=...}",
    ["vox.read('./scna.tif')"] = "did you mean ./scan.tif?",
    ["vox.read('~/scan.tif')"] = 'os.getenv("HOME")',
    ["vox.read('part.STEP')"] = "export it as STL",
    ["vox.read('part.obj'):gaussian{sigma=1}"] = "gaussian, which is for a volume",
  }) do
    t.contains(engine.run(1, { "-e", "local scan = vox.read 'scan.tif'; " .. code }), fix)
  end
  t.equal(engine.run(0, { "-e", "print(unset, rawget(_G, 'True'))" }), "nil\tnil\n")
end)

engine.plain("slips on the command line lead to their fixes", function()
  write_samples()
  t.contains(engine.run(1, { "run", "peak.lua" }), "did you mean peaks.lua?")
  t.contains(engine.run(1, { "run", "peaks.lua" }), "voxkiln run peaks.lua FILE")
  t.contains(engine.run(2, { "run", "scan.tif" }), "voxkiln run SCRIPT.lua scan.tif")
  t.contains(engine.run(1, { "max", "scna.tif" }), "did you mean scan.tif?")
  t.contains(engine.run(2, { "--memory", "8", "max", "scan.tif" }), "did you mean 8G?")
end)
