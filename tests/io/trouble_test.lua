local core = require("voxkiln.core")
local files = require("io.files")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("a bad path or option is named", function()
  local v, path = t.row({ 1, 2 }), t.path("a.npy")
  v:write(path)
  local function refuses(operation, first, second, third, ...)
    t.fails(function()
      vox[operation](first, second, third)
    end, ...)
  end
  refuses("read", t.path("gone.tif"), nil, nil, "gone.tif: No such file")
  refuses("read", t.write("a.doc", ""), nil, nil, "a.doc: its name must end in one of", ".nrrd")
  refuses("read", path, { channel = 1 }, nil, "one channel, so channel can only be 0")
  refuses("read", path, { series = 1 }, nil, "one series")
  refuses("read", path, { from = { 2, 0, 0 } }, nil, "reaches outside its 2 x 1 x 1 voxels")
  refuses("read", path, { from = { 1, 0 }, size = { math.maxinteger, 1 } }, nil, "reaches outside")
  refuses("write", v, t.path("a.doc"), nil, "for a volume, the name must end in one of", ".tif")
  refuses("write", v, t.path("no/a.tif"), nil, "the folder", "does not exist")
  refuses("write", v, path, { compress = true }, "compress= does not apply to npy")
  refuses("write", v, t.path("a.tif"), { compress = 9 }, "compress must be true or false")
  refuses("write", t.row({ 1 }, "u64"), t.path("a.ome.tif"), nil, "cannot hold u64")
  refuses("write", v, t.path("a\nb.nhdr"), nil, "control character")
end)

t.once("a full disk leaves the old file, and nothing else", function()
  local data = files.pack("j", files.ramp(0, 1 << 13, 0x5851f42d4c957f2d))
  local source = t.write("in/a.npy", files.npy("'<u2'", "128, 256", data))
  local names = {
    "a.h5",
    "a.mha",
    "a.nii.gz",
    "a.nhdr",
    "a.npy",
    "a.nrrd",
    "a.png",
    "a.raw",
    "a.tif",
    "z.nrrd",
    "z.tif",
  }
  local script = ("local v = vox.read(%q)\n"):format(source)
  for _, name in ipairs(names) do
    local line = "print(pcall(v.write, v, %q, {compress=%s}))\n"
    local path = t.write("out/" .. name, "old")
    script = script .. (name == "a.raw" and "" or line:format(path, name:find("^z") and true))
  end
  local _, output = t.shell("ulimit -f 8; " .. t.command({ "-e", script }))
  for _, name in ipairs(names) do
    t.equal(t.read(t.path("out/" .. name)), "old", name)
    t.contains(output, name:gsub("^a.raw", "a.nhdr"):gsub("nhdr", "nhdr.raw") .. ": File too large")
  end
  t.equal(#core.list_folder(t.path("out")), #names)
end)

-- One voxel at the end of 20 GB of zeros: long work in a small file.
t.once("Ctrl-C stops a long read", function()
  local member = files.filter("gzip", ("\0"):rep(10000000))
  local text = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 1000 1000 20000\nencoding: gzip\n\n"
  local path = t.write("long.nrrd", text .. member:rep(2000))
  local script = ("vox.read(%q, {from={999, 999, 19999}})"):format(path)
  local command = "timeout --foreground --preserve-status -s INT -k 4 0.5 "
    .. t.command({ "-e", script })
  local status, output = t.shell(command)
  assert(status ~= 0 and status ~= 137, output)
  t.contains(output, "interrupted")
end)
