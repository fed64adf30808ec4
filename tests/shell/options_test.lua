-- Each option that a user types is used or named.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local run = engine.run_line

local function read(name, o)
  return vox.read(t.path(name), o)
end

local function write_scan()
  local v = t.row({ 1, 2, 3, 4, 5, 6 }, "u8"):with({ unit = "mm" })
  v:write(t.path("s.tif"))
  return v
end

engine.plain("map gives the options of read to its volumes, and names what it has no use for",
  function()
    local v = write_scan()
    local output = run(0, "map a+1 o.tif a=s.tif step=2 nonsense=1")
    t.equal(read("o.tif"), { 2, 4, 6 })
    t.contains(output, "warning: nonsense= is not used")
    assert(not output:find("step"), output)
    t.contains(run(0, "map a+1 o.tif a=s.tif b=s.tif"), "b= is not used")
    t.contains(run(0, "map a+k o.tif a=s.tif k=1 k.step=2"), "k.step= is not used")
    t.contains(run(0, "map x o.tif like=s.tif step=2"), "step= is not used", "like.step=")
    t.write("a.raw", "\1\2\3\4")
    v:with({ spacing = 1000, unit = "um" }):write(t.path("um.nrrd"))
    v:write(t.path("s.h5"))
    for line, expected in pairs({
      ["x o.tif a=s.tif from=3,0,0"] = { 0, 1, 2 }, -- it gives the grid
      ["a*step o.tif a=s.tif step=2"] = { 2, 4, 6, 8, 10, 12 },
      ["a*unit o.tif a=s.tif unit=2 size=2,1,1"] = { 2, 4 },
      ["a o.tif a=a.raw shape=4,1,1 read.dtype=u8"] = { 1, 2, 3, 4 },
      ["a-b o.tif a=s.tif b=um.nrrd unit=um size=1,1,1"] = { 0 },
      ["a o.tif a=s.h5 dataset=/data size=1,1,1"] = { 1 },
    }) do
      t.equal(run(0, "map " .. line), "", line)
      t.equal(read("o.tif"), expected, line)
    end
    t.equal(run(0, "map a o.h5 a=s.h5 dataset=/new"), "")
    t.equal(read("o.h5", { dataset = "/new" }), v)
  end)

engine.plain("a user's table of inputs still gets every name", function()
  t.write("ops/pick.lua", [[
    require("voxkiln").operation{
      name="pick", inputs={"string", {name="extra", type="table", default={}}}, results={"number"},
      run=function(_, extra) return extra.step + extra.other end,
    }
  ]])
  t.equal(run(0, "pick word step=2 other=3", { VOXKILN_PATH = "ops" }), "5\n")
end)

engine.plain("an option of write reaches every output that can take it", function()
  write_scan()
  t.equal(run(0, "gradient s.tif a.nrrd b.nrrd c.nrrd compress=true write.unit=um"), "")
  for _, name in ipairs({ "a.nrrd", "b.nrrd", "c.nrrd" }) do
    t.contains(t.read(t.path(name)), "encoding: gzip")
    t.equal(read(name).unit, "um")
  end
  local output = run(0, "gradient s.tif a.npy d.nrrd e.h5 compress=true dataset=/dz")
  t.contains(output, "compress= is not used for a.npy", "dataset= is not used for d.nrrd")
  t.contains(t.read(t.path("d.nrrd")), "encoding: gzip")
  t.equal(read("e.h5", { dataset = "/dz" }):count(), 0)
  t.equal(run(0, "label s.tif l.nrrd n.csv compress=true write.unit=um"), "")
  t.contains(run(2, "gradient s.tif a.npy b.npy c.npy compress=true"), "does not apply")
end)

engine.plain("the other options that have nowhere to go are named", function()
  write_scan()
  for line, phrase in pairs({
    ["grid g.txt size=2,2,2 compress=true"] = "compress= is not used for g.txt",
    ["convert s.tif o.tif step=2 read.step=3"] = "step= is not used",
    ["picture s.tif o.png write.unit=um"] = "unit= is not used",
    ["normalize s.tif o.tif flat=9 flat.channel=1"] = "flat.channel= is not used",
  }) do
    t.contains(run(0, line), "warning", phrase)
  end
  t.contains(run(0, "help flip crop"), "voxkiln flip", "voxkiln crop")
end)

engine.plain("a slip's message names a remedy that works", function()
  write_scan():write(t.path("slices/z_%02d.tif"))
  t.contains(run(2, "convert s.tif o.tif dtype=f32"), "dtype= does not apply", "astype")
  t.contains(run(1, "convert slices o.tif dtype=f32"), "astype")
  run(0, "astype s.tif o.tif dtype=f32")

  t.contains(run(1, "resample s.tif r.tif like=o.tif unit=um"), "cannot mix", "like.unit=")
  run(0, "resample s.tif r.tif like=o.tif unit=um like.unit=um")
  t.equal(read("r.tif"), { 1, 2, 3, 4, 5, 6 })
  t.write("m.obj", "v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 3 2\n")
  t.contains(run(1, "sample m.obj m.ply volume=s.tif unit=um"), "volume.unit=")

  for _, line in ipairs({ "gaussian s.tif %s sigma=1", "map a %s a=s.tif" }) do
    t.contains(run(2, line:format("out_sigma=1.tif")), "write ./out_sigma=1.tif")
  end
  t.contains(run(2, "gaussian s.tif truncate=3.tif sigma=1"), "write ./truncate=3.tif")
  run(0, "gaussian s.tif ./out_sigma=1.tif sigma=1")
  t.equal(read("out_sigma=1.tif").size.x, 6)
end)
