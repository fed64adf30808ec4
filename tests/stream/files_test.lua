-- Streamed volumes, in and out of every format, and the limits of streaming.
local core = require("voxkiln.core")
local engine = require("support.engine")
local paths = require("voxkiln.base.paths")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local function sample()
  local v = t.volume({ 23, 17, 160 }, "u16", function()
    return math.random(0, 65535)
  end)
  return v:with({ spacing = { 0.5, 0.5, 2 }, unit = "mm" })
end

local function run(status, memory, code)
  local output = engine.run(status, { "--memory", memory, "-e", code })
  t.equal(stream.leftovers(), "", "files left behind")
  return output
end

t.case("each format is written from slabs byte for byte as from memory, and read back", function()
  local v = sample()
  local names = { "a.nrrd", "a.mha", "a.tif", "a.npy", "a.nii", "a.nii.gz", "a.mrc", "s/%03d.tif" }
  names[#names + 1] = core.file_info(paths.module("hdf5")) and "a.h5" or nil
  core.make_folders(t.path("whole"))
  core.make_folders(t.path("slabs"))
  for _, name in ipairs(names) do
    v:write(t.path("whole/" .. name))
  end
  run(
    0,
    "15K",
    ([[for name in (%q):gmatch("%%S+") do
      local v = vox.read("whole/" .. name:gsub("/.*", ""), {stream=true})
      assert(v.streamed)
      v:write("slabs/" .. name)
    end]]):format(table.concat(names, " "))
  )
  for _, name in ipairs(names) do
    local source = name:gsub("/.*", "")
    vox.read(t.path("whole/" .. source)):write(t.path("whole/" .. name))
  end
  t.equal({ t.shell(("cd %s && diff -r whole slabs"):format(t.quote(t.path()))) }, { 0, "" })
end)

t.case("a region of a compressed or a transposed file streams as it reads", function()
  local v = sample()
  v:write(t.path("a.nrrd"), { compress = true })
  v:write(t.path("a.tif"), { compress = true })
  v:permute({ axes = "zyx" }):write(t.path("turned.npy"))
  local bytes = t.read(t.path("turned.npy"))
  bytes = bytes:gsub("False", "True ", 1):gsub("%(23, 17, 160%)", "(160, 17, 23)", 1)
  t.write("fortran.npy", bytes)
  t.equal(vox.read(t.path("fortran.npy")), v)
  local region = "from={2, 3, 5}, size={20, 11, 150}, step={2, 1, 3}"
  for _, name in ipairs({ "a.nrrd", "a.tif", "fortran.npy" }) do
    run(0, "4K", ("vox.read(%q, {stream=true, %s}):write('out.mha')"):format(name, region))
    local expected = vox.read(t.path(name), load("return {" .. region .. "}")())
    assert(vox.read(t.path("out.mha")):equals(expected), name)
  end
end)

t.once("a file can be replaced by what was streamed from it, but is then not read again", function()
  local v = sample()
  v:write(t.path("a.nrrd"))
  local output = run(
    1,
    "40K",
    [[local v = vox.read("a.nrrd", {stream=true})
      v:flip{axis="z"}:write("a.nrrd")
      v:sum()]]
  )
  t.contains(output, "(command line):3: sum: a.nrrd has changed since it was opened")
  t.equal(vox.read(t.path("a.nrrd")), v:flip({ axis = "z" }))
end)

t.once("a damaged file fails the write, names itself once, and leaves the old output", function()
  sample():write(t.path("a.tif"), { compress = true })
  local bytes = t.read(t.path("a.tif"))
  local middle = bytes:find("\x78[\x01\x5e\x9c\xda]\x01", #bytes // 2)
  t.write("a.tif", bytes:sub(1, middle + 9) .. ("x"):rep(100) .. bytes:sub(middle + 110))
  t.write("out.nrrd", "old")
  for _, name in ipairs({ "out.nrrd", "slices/%03d.tif" }) do
    local output = run(1, "15K", ("vox.read('a.tif', {stream=true}):write(%q)"):format(name))
    t.contains(output, "voxkiln: (command line):1: write: cannot read a.tif")
  end
  t.equal(t.read(t.path("out.nrrd")), "old")
  t.equal(core.list_folder(t.path("slices")), {})
end)

t.once("an operation that cannot stream says what it needs, and runs if that fits", function()
  sample():write(t.path("a.nrrd"))
  local code = [[
    vox.operation{name="mine", memory=8, run=function(v) return v.streamed, v:max() end}
    print(vox.read("a.nrrd", {stream=true}):mine())]]
  local bytes = core.format_size(23 * 17 * 160 * (2 + 8))
  t.contains(run(1, "100K", code), "mine: cannot stream unless it declares halo=", bytes)
  t.contains(run(0, "1M", code), "mine cannot stream, so it loads", "false")
  local thin = "vox.read('a.nrrd', {stream=true}):gaussian{sigma=3}"
  t.contains(run(1, "1K", thin), "gaussian: even its thinnest slab needs at least", "--memory")
  local greedy = code:gsub("memory=8", "halo=0"):gsub("v.streamed", "v:pad{width=99}")
  t.contains(run(1, "100K", greedy), "thinnest slab needs more than 100.0 KiB")
  local whole = "vox.read('a.nrrd', {stream=true}):load()"
  t.contains(run(1, "1K", whole), "load: the whole volume needs about 122.2 KiB")
end)

t.once("help loads nothing, and totable only the voxels", function()
  sample():write(t.path("a.nrrd"))
  local start = "local v = vox.read('a.nrrd', {stream=true}) "
  t.contains(run(0, "15K", start .. "help(v)"), "u16, spacing 0.5 x 0.5 x 2 mm, streamed")
  t.contains(run(0, "125K", start .. "print(#v:totable())"), tostring(23 * 17 * 160))
end)

t.once("the shell's stream=true is for convert too, and for volumes among the options", function()
  local v = sample()
  v:write(t.path("a.nrrd"))
  local ball = v:isosurface({ level = 65500 })
  ball:write(t.path("a.ply"))
  for _, words in ipairs({
    { "convert", "a.nrrd", "b.tif" },
    { "normalize", "a.nrrd", "c.nrrd", "flat=b.tif", "dark=0" },
    { "sample", "a.ply", "b.ply", "volume=a.nrrd" },
  }) do
    engine.run(
      0,
      table.move(words, 1, #words, 3, { "--memory", "60K", [#words + 3] = "stream=true" })
    )
  end
  t.equal(vox.read(t.path("b.tif")), v)
  t.near(vox.read(t.path("c.nrrd")), v:normalize({ flat = v }), 1e-5)
  t.equal(vox.read(t.path("b.ply")).values:totable(), ball:sample({ volume = v }).values:totable())
end)

t.once("misuse of a streamed volume is named", function()
  sample():write(t.path("a.nrrd"))
  local start = "local v = vox.read('a.nrrd', {stream=true}) "
  for code, message in pairs({
    ["vox.kernel{source='__global__ void k(void *v) {}'}:launch({grid=1, block=1}, v)"] = "load()",
    ["v:free() v:sum()"] = "the volume was freed",
    ["v:free() v:fill{value=1}"] = "the volume was freed",
    ["v:free() v:render()"] = "the volume was freed",
    ["v:get(0, 0, 160)"] = "is outside the volume",
    ["v:gaussian{sigma=1, value=2}"] = 'value is for border="constant"',
    ["vox.operation{name='n', halo=1, run=function() return 1 end}(v)"] = "must return volumes",
    ["vox.operation{name='n', halo=-1, run=print}"] = "the halo of n must be",
    ["vox.map('a', {a=v}, {stream=false})"] = "load()",
  }) do
    t.contains(run(1, "1M", start .. code), message)
  end
  t.write("file", "")
  local words = { "--scratch", "file/x", "-e", start .. "print(v:sum() > 0, v + 1)" }
  t.contains(engine.run(1, words), "cannot make a folder in file/x", "--scratch")
end)

t.once("scratch files go when their volumes do", function()
  run(
    0,
    "1M",
    [[local function files() return #vox.files(".voxkiln-scratch-*/*") end
      local v = vox.volume{size={32, 32, 32}, fill=1, stream=true}
      local one, same = files(), v:with{spacing=2}
      for _ = 1, 5 do v = v + 1 end
      assert(files() <= 3 * one and v:max() == 6)
      v:free()
      assert(files() == one and same:sum() == 32 ^ 3)
      os.exit(0)]]
  )
end)

local function peak_host_bytes(depth, memory)
  local code = ([[
    local v = vox.map("sin(x / 5) + sin(y / 7) + sin(z / 9)", {},
      {like=vox.grid{size={256, 256, %d}}, stream=true})
    v:write("a.nrrd")
    vox.read("a.nrrd", {stream=true}):gaussian{sigma=1}:threshold{above=1}:write("b.tif")
  ]]):format(depth)
  return stream.peak_host_bytes(memory, code)
end

if not t.is_sanitized and vox.device().kind ~= "emulate" then
  t.case("host memory is the cap and a constant, whatever the volume's size", function()
    local cap = 32 << 20
    peak_host_bytes(4, cap) -- compiles
    local constant, peak = peak_host_bytes(4, cap), peak_host_bytes(1024, cap)
    assert(peak <= constant + cap + (64 << 20), ("%d, and %d when empty"):format(peak, constant))
  end)
end
