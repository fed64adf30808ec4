-- `voxkiln OP INPUT OUTPUT`.
local engine = require("support.engine")
local forms = require("voxkiln.front.cli.forms")
local registry = require("voxkiln.declare.registry")
local t = require("support.testing")
local vox = require("voxkiln")

-- The words of a line; a tilde stands for a space within one.
local function run(status, line, environment)
  local words = environment or {}
  for word in line:gmatch("%S+") do
    words[#words + 1] = word:gsub("~", " ")
  end
  return engine.run(status, words)
end

local function read(name, o)
  return vox.read(t.path(name), o)
end

local function write_row(name, data, dtype)
  t.row(data, dtype):write(t.path(name))
end

local TETRAHEDRON = "v 0 0 0\nv 2 0 0\nv 0 3 0\nv 0 0 4\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
local GEOMETRY = "geometry=parallel{views=12,detector={16,8}}"

local function write_inputs()
  local function ball(x, y, z)
    return 3.2 - math.sqrt((x - 5) ^ 2 + (y - 6) ^ 2 + (z - 3.5) ^ 2)
  end
  t.volume({ 12, 12, 8 }, "f32", ball):write(t.path("v.tif"))
  for name, dtype in pairs({ ["mask.tif"] = "u8", ["labels.tif"] = "u32" }) do
    t.volume({ 12, 12, 8 }, dtype, function(x, y, z)
      return ball(x, y, z) > 0 and 1 or 0
    end):write(t.path(name))
  end
  local geometry = vox.parallel({ views = 12, detector = { 16, 8 } })
  read("mask.tif"):project({ geometry = geometry }):write(t.path("views.tif"))
  t.write("m.obj", TETRAHEDRON)
  read("m.obj"):sample({ volume = read("v.tif") }):write(t.path("values.ply"))
  t.write("t.csv", "label,size\n1,5\n2,3\n")
  t.write("pores.csv", "label,x,y,z\n1,0,0,0\n2,3,0,0\n")
  t.write("throats.csv", "a,b\n1,2\n")
  vox.volume({ size = { 8, 4, 3 }, dtype = "u16" }):write(t.path("pin/pin_%04d.tif"))
  t.write(
    "pin/pin.xtekct",
    "[XTekCT]\nName=pin\nProjections=3\nAngularStep=120\nSrcToObject=20\nSrcToDetector=80\n"
    .. "WhiteLevel=1000\nDetectorPixelSizeX=0.2\nDetectorPixelSizeY=0.2\n"
  )
end

-- What suits each type. An operation needs a line below only if its declaration does not tell all.
local SAMPLES = {
  volume = "v.tif",
  aligned = "mask.tif",
  mesh = "m.obj",
  ["data table"] = "t.csv",
  geometry = GEOMETRY:match("=(.*)"),
  transfer = "ramp",
  dtype = "u8",
  axis = "x",
  size = "8,8",
  string = "label",
}
local LINES = {
  align = "m.obj OUT to=m.obj search=false",
  anisotropy = "mask.tif",
  array = "data=1,2",
  clear_border = "mask.tif OUT",
  color = "values.ply OUT",
  concat = "t.csv t.csv both.csv",
  conductivity = "mask.tif",
  cone = "views=4 detector=4,4 source_to_axis=50 axis_to_detector=10",
  contacts = "labels.tif",
  decimate = "m.obj OUT faces=4",
  deconvolve = "mask.tif OUT sigma=0.5 iterations=1",
  distance = "mask.tif OUT",
  expand_labels = "labels.tif OUT distance=1",
  files = "pin",
  fill_holes = "mask.tif OUT",
  find_surface = "mask.tif OUT",
  fit = "m.obj near=0,1,1",
  geometry = "beam=parallel detector=4,4 vectors={{0,1,0,0,0,0,1,0,0,0,0,1}}",
  get = "v.tif 1 2 3",
  grid = "size=2,2,2",
  help = "flip",
  inspect = "mask.tif OUT",
  label = "mask.tif OUT",
  local_thickness = "mask.tif OUT",
  map = "a*2 OUT a=v.tif",
  measure = "labels.tif",
  mesh = "OUT vertices={0,0,0},{1,0,0},{0,1,0} faces={{0,1,2}}",
  normalize = "views.tif OUT flat=9",
  paint = "labels.tif OUT values=t.csv column=size",
  parallel = "views=4 detector=4,4",
  permeability = "mask.tif",
  phantom = "OUT size=8,8,8",
  pore_network = "mask.tif found.csv joins.csv OUT",
  read = "v.tif OUT",
  read_scan = "pin scan.tif",
  reconstruct = "v.tif OUT limit=v.tif",
  reconstruct_scan = "views.tif OUT arc=180 calibrate=false",
  relabel = "labels.tif OUT",
  remove_small = "mask.tif OUT min_voxels=2",
  render = "v.tif OUT size=8,8",
  report = "OUT title=A",
  resample = "v.tif OUT spacing=2",
  retrieve_phase = "views.tif OUT energy=20 delta_beta=9 distance=9 " ..
    GEOMETRY:gsub("}$", ',unit="um"}'),
  select = "labels.tif OUT labels=1",
  set = "v.tif 1 2 3 4 OUT",
  silhouette = "m.obj OUT resolution=8",
  slice = "v.tif OUT z=1",
  split = "mask.tif OUT h=1",
  sort = "t.csv by=label",
  stack = "v.tif v.tif OUT",
  surfaces = "labels.tif part.stl",
  table = "{a=1},{a=2}",
  threshold = "v.tif OUT above=0",
  tortuosity = "mask.tif",
  transfer = "preset=bone",
  volume = "OUT size=2,2,2",
  voxelize = "m.obj OUT resolution=8",
  watershed = "v.tif OUT markers=labels.tif",
  write = "v.tif copy.npy",
  write_network = "pores.csv throats.csv network.vtp",
}

local function sample(parameter)
  return SAMPLES[parameter.type:match("^[^|]*")] or "1"
end

local function line_for(form, outputs)
  local declaration, words = form.declaration, {}
  for i, input in ipairs(form.inputs) do
    words[i] = declaration.options.geometry and declaration.name ~= "project" and "views.tif"
      or sample(input)
  end
  words[#words + 1] = "OUT"
  for name, option in pairs(declaration.options) do
    words[#words + 1] = option.default == nil
      and not option.optional
      and name .. "=" .. sample(option)
      or nil
  end
  local line = LINES[declaration.name] or table.concat(words, " ")
  return declaration.name .. " " .. line:gsub("OUT", table.concat(outputs, " "))
end

-- It compiles most templates, but in the variants that the operations' examples do.
engine.plain("every operation works from the shell, or says why not", function()
  write_inputs()
  local worked = 0
  for _, declaration in ipairs(registry.all()) do
    local name, form, outputs = declaration.name, forms.of(declaration), {}
    for k, slot in ipairs(form.slots) do
      local example = slot.required and require("voxkiln.front.cli.results").example(slot)
      outputs[#outputs + 1] = example and name .. k .. (slot.kind == "file" and ".tif" or example)
        or nil
    end
    if require("voxkiln.front.cli").find_command(name).usage[1] and name ~= "help" then
      t.contains(run(0, name .. " --help"), "voxkiln " .. name) -- a command has taken the name
    elseif forms.obstacle(declaration) then
      t.contains(
        run(2, name),
        name .. " does not work from the shell: it ",
        "voxkiln help " .. name
      )
    else
      local printed = run(0, line_for(form, outputs))
      assert(
        not printed:find("table: 0x")
        and (outputs[1] or #printed > 0 or name:find("^write") or name == "concat"),
        name
      )
      for _, output in ipairs(outputs) do
        assert(#t.read(t.path(output)) > 0, output)
      end
      t.contains(require("voxkiln.front.cli.usage").operation(form), "Usage: voxkiln " .. name)
      worked = worked + 1
    end
  end
  assert(worked > 90, worked)
end)

t.case("the result is what a script gets", function()
  write_row("a.npy", { 0, 9, 0, 2, 0, 7 })
  write_row("m.npy", { 1, 1, 1, 1, 0, 0 }, "u8")
  t.equal(run(0, "h_maxima a.npy --h 3 b.nrrd --quiet compress=true"), "")
  t.equal(read("b.nrrd"), { 0, 1, 0, 0, 0, 1 })
  t.contains(t.read(t.path("b.nrrd")), "gzip")
  run(0, "h_maxima a.npy b.nrrd h=3 mask=m.npy from=1,0,0 unit=mm")
  t.equal({ read("b.nrrd"), read("b.nrrd").unit }, { { 1, 0, 0, 0, 0 }, "mm" })
end)

engine.plain(
  "an operation's options outrank those of read, which have a longer name too",
  function()
    write_row("a.npy", { 1, 2, 3, 4, 5, 6 })
    run(0, "crop a.npy b.npy from=1,0,0 read.from=2,0,0")
    t.equal(read("b.npy"), { 4, 5, 6 })
    t.write("a.raw", "\1\2\3\4")
    run(0, "flip a.raw b.npy axis=x shape=4,1,1 dtype=u8")
    t.equal(read("b.npy"), { 4, 3, 2, 1 })
    run(0, "map a*time b.npy a=a.npy time=2 read.step=2")
    t.equal(read("b.npy"), { 2, 6, 10 })
  end
)

engine.plain("stream=true reaches every file that is read", function()
  t.write(
    "ops/how.lua",
    [[
    require("voxkiln").operation{
      name="how", stream=true, returns="a list",
      options={mask={type="aligned"}}, run=function(v, o) return {v.streamed, o.mask.streamed} end,
    }
  ]]
  )
  write_row("a.npy", { 1, 2, 3 })
  t.equal(run(0, "how a.npy mask=a.npy stream=true", { VOXKILN_PATH = "ops" }), "true\ntrue\n")
  run(0, "map a*2 b.npy a=a.npy stream=true")
  t.equal(read("b.npy"), { 2, 4, 6 })
end)

engine.plain("numbers, lists and tables are printed, or written", function()
  write_row("a.npy", { 0, 1, 0, 1, 1, 3 })
  t.write("m.obj", TETRAHEDRON)
  t.write("t.csv", 'label,name\n1,"a, b"\n2,"=1+1"\n')
  for line, printed in pairs({
    ["sum a.npy"] = "6\n",
    ["equals a.npy a.npy"] = "true\n",
    ["percentile a.npy q=0,100"] = "0\n3\n",
    ["histogram a.npy bins=2"] = "counts,edges\n5,0\n1,1.5\n,3\n",
    ["bounds m.obj"] = "0,0,0\n2,3,4\n",
    ["label a.npy l.npy"] = "2\n",
    ["sort t.csv by=label --descending"] = 'label,name\n2,"\'=1+1"\n1,"a, b"\n',
  }) do
    t.equal(run(0, line), printed, line)
  end
  assert(run(0, "topology m.obj"):find("\neuler +2\n"))
  for line, written in pairs({
    ["sum a.npy"] = "sum\n6\n",
    ["bounds m.obj"] = "x,y,z\n0,0,0\n2,3,4\n",
    ["label a.npy l.npy"] = "count\n2\n",
    ["column t.csv label"] = "value\n1\n2\n",
  }) do
    t.equal({ run(0, line .. " out.csv"), t.read(t.path("out.csv")) }, { "", written }, line)
  end
end)

engine.plain(
  "several results go to several files, and a geometry to text that reads back",
  function()
    write_inputs()
    run(0, "gradient v.tif x.npy y.npy z.npy")
    t.equal({ read("x.npy"), read("y.npy"), read("z.npy") }, { read("v.tif"):gradient() })
    write_row("l.npy", { 7, 0, 9, 9 }, "u32")
    run(0, "surfaces l.npy part.ply")
    assert(read("part_7.ply"):enclosed_volume() < read("part_9.ply"):enclosed_volume())

    local function geometry(name)
      local words = { "g=" .. t.path(name) }
      return vox.arguments({ options = { g = "geometry" }, words = words }).g
    end
    run(0, "read_scan pin s.npy")
    local scan = vox.read_scan(t.path("pin"))
    t.equal(
      { read("s_projections.npy"), geometry("s_geometry.txt").vectors },
      { scan.projections, scan.geometry.vectors }
    )
    t.equal({ geometry("s_geometry.txt").unit, geometry("pin").views }, { "mm", 3 })
    run(0, "parallel g.txt views=12 detector=16,8")
    run(0, "project mask.tif again.tif geometry=g.txt")
    t.equal(read("again.tif"), read("views.tif"))
  end
)

t.once("mistakes show before any input is read", function()
  t.write("junk.tif", "not a TIFF")
  t.write("m.stl", "")
  for line, phrase in pairs({
    ["gaussian junk.tif o.tif sigma=wide"] = "sigma must be one number or three",
    ["gaussian junk.tif o.tif"] = "needs sigma=",
    ["gaussian junk.tif sigma=1"] = "needs a file to write, such as out.tif",
    ["gaussian"] = "needs INPUT; write it as: voxkiln gaussian INPUT OUTPUT sigma=VALUE",
    ["gaussian junk.tif o.tif sigma 1"] = "write sigma=VALUE",
    ["gaussian junk.tif o.tif junk.tif sigma=1"] = "quote a pattern of slices",
    ["gaussian junk.tif o.stl sigma=1"] = "cannot write o.stl: for a volume",
    ["gaussian junk.tif o.npy sigma=1 compress=true"] = "compress= does not apply to",
    ["gaussian junk.tif o.tif sigma=1 compress=maybe"] = "compress must be true or false",
    ["gaussian junk.tif o.tif sigam=1"] = "did you mean sigma?",
    ["gaussian m.stl o.tif sigma=1"] = "input must be a volume, but m.stl holds a mesh",
    ["convert m.stl o.tif"] = "for a mesh, use one of",
    ["mean junk.tif o.tif"] = "use one of .csv",
    ["mean junk.tif compress=true"] = "no file is written",
    ["gradient junk.tif a.tif b.tif a.tif"] = "a.tif is named for two results",
    ["fbp junk.tif o.tif geometry=cone{views=3}"] = "needs geometry.detector=",
    ["fbp junk.tif o.tif geometry=parallel{veiws=3,detector={2,2}}"] = "did you mean views?",
    ["fbp junk.tif o.tif geometry=fan"] = "geometry must be 'cone{...}'",
    ["select junk.tif o.tif where=big"] = "only a script can give",
    ["phantom o.tif size=2,2,2 channel=1"] = "unknown option channel",
  }) do
    t.contains(run(2, line), phrase, ("Run `voxkiln %s --help`"):format(line:match("%S+")))
  end
  t.contains(run(1, "gaussian junk.tif no/o.tif sigma=1"), "the folder no does not exist")
  t.contains(run(1, "h_maxima junk.tif o.tif h=1 mask=junk.tiff"), "did you mean junk.tif?")
  t.contains(run(2, "h-maxima"), "did you mean h_maxima?")
  t.equal({ t.shell("ls -A " .. t.quote(t.path())) }, { 0, "junk.tif\nm.stl\n" })
end)

t.once("an input is not overwritten by accident", function()
  local v = vox.volume({ size = { 2, 1, 2 }, data = { 1, 2, 3, 4 } })
  for _, name in ipairs({ "a.tif", "m.tif", "d.mhd", "s/z_%02d.tif" }) do
    v:write(t.path(name))
  end
  t.shell(("cd %s && ln -s a.tif link.tif"):format(t.quote(t.path())))
  for _, line in ipairs({
    "flip a.tif ./a.tif axis=x",
    "flip link.tif a.tif axis=x",
    "h_maxima a.tif m.tif h=1 mask=m.tif",
    "resample a.tif m.tif like=m.tif",
    "map a+1 a.tif a=a.tif",
    "write a.tif a.tif",
    "read a.tif a.tif",
    "flip s s/z_%02d.tif axis=x",
    "flip s/*.tif s/z_01.tif axis=x",
    "flip d.mhd d.raw axis=x",
    "flip d.mhd d.nhdr axis=x",
  }) do
    t.contains(run(2, line), "would replace", "--overwrite")
  end
  t.write("1.csv", "a\n1\n")
  t.write("2.csv", "a\n2\n")
  t.contains(run(2, "concat 1.csv 2.csv"), "the last name is the output, and 2.csv exists")
  run(0, "concat 1.csv 2.csv 3.csv")
  t.equal(t.read(t.path("3.csv")), "a\n1\n2\n")
  t.equal({ read("a.tif"), read("m.tif"), read("d.mhd"), read("s") }, { v, v, v, v })
  run(0, "convert a.tif a.tif step=2 --overwrite")
  t.equal(read("a.tif"), { 1 })
end)

t.once("a user's operation is a command too", function()
  t.write(
    "ops/pick.lua",
    [[
    require("voxkiln").operation{
      name="pick", summary="Picks.", inputs={"volume", {name="other", type="volume"}},
      options={what={choices={"other", "size"}, default="other"}},
      run=function(v, other, o) return o.what == "other" and other or v.size.x, "picked" end,
    }
  ]]
  )
  write_row("a.npy", { 1, 2, 3 })
  write_row("b.npy", { 4 })
  t.equal(run(0, "pick a.npy b.npy c.npy", { VOXKILN_PATH = "ops" }), "picked\n")
  t.equal(read("c.npy"), { 4 })
  t.equal(run(0, "pick other=b.npy a.npy what=size", { VOXKILN_PATH = "ops" }), "3\npicked\n")
  t.contains(
    run(0, "pick -h", { VOXKILN_PATH = "ops" }),
    "voxkiln pick INPUT OTHER [OUTPUT]",
    "Picks."
  )
end)
