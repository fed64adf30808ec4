-- A store that is written in pieces, by several ranks, is the one that is written from memory.
local engine = require("support.engine")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local JOB = [[
  local v = vox.read("in.zarr", {stream=true})
  local zarr = require("voxkiln.base.c_module")("zarr")
  local write, log = zarr.write, io.open("log " .. vox.rank(), "w")
  function zarr.write(files)
    for _, file in ipairs(files) do log:write(file.path, "\n"):flush() end
    write(files)
  end
  v:write("out/a.zarr", {levels=3, chunk=8, shard=16, labels=v, downsample="mean"})
  v:write("out/a.zarr/labels/more", {chunk=8, shard=16})
  v:write("out/b.zarr", {version=2})
  vox.write({v, v}, "out/c.ome.tif")]]

local function noise()
  return (t.volume({ 70, 45, 51 }, "u16", function()
    return math.random(0, 65535)
  end))
end

local function check_writers(ranks)
  local seen = {}
  for rank = 0, ranks - 1 do
    local count = 0
    for path in io.lines(t.path("log " .. rank)) do
      assert(not seen[path], path .. " is written twice")
      seen[path], count = true, count + 1
    end
    assert(count >= 30, "a rank has too small a share")
  end
end

engine.plain("a store is written within the memory cap, and each file by one rank", function()
  local v = noise()
  v:write(t.path("in.zarr"), { chunk = { 32, 20, 7 } })
  t.write("whole/.keep", "")
  t.write("out/.keep", "")
  local o = {
    levels = 3,
    chunk = 8,
    shard = 16,
    labels = { labels = v, more = v },
    downsample = "mean",
  }
  v:write(t.path("whole/a.zarr"), o)
  for _, ranks in ipairs({ 1, 3 }) do
    local status, output = stream.run(ranks, { "--memory", "96K", "-e", JOB })
    t.equal(status, 0, output)
    t.equal({ t.shell(("cd %s && diff -r whole/a.zarr out/a.zarr"):format(t.quote(t.path()))) },
      {
        0,
        "",
      })
    t.equal(vox.read(t.path("out/b.zarr")), v)
    t.equal(vox.read(t.path("out/c.ome.tif"), { channel = 1 }), v)
    check_writers(ranks)
    t.equal(stream.leftovers(), "")
  end
end)

engine.plain("a rank that meets a damaged chunk ends the job, and the old store stays", function()
  local old = noise()
  old:write(t.path("out.zarr"))
  noise():write(t.path("in.zarr"), { chunk = 16, shard = false })
  t.write("in.zarr/0/c/1/0/0", "damaged")
  local words = { "--memory", "256K", "convert", "in.zarr", "out.zarr", "stream=true", "chunk=16" }
  local status, output = stream.run(2, words)
  t.equal(status, 1, output)
  t.contains(output, "chunk c/1/0/0 is damaged")
  t.equal(vox.read(t.path("out.zarr")), old)
  t.equal(stream.leftovers(), "")
end)

-- 4096 x 512 x 128 voxels in chunks of 128^3, whose files are links to one.
local function write_wide_store(chunk)
  chunk:write(t.path("wide.zarr"), { ome = false, version = 2, chunk = 128 })
  local text = t.read(t.path("wide.zarr/.zarray"))
  t.write("wide.zarr/.zarray", (text:gsub('"shape": %b[]', '"shape": [128, 512, 4096]')))
  local link = "cd %s && for y in 0 1 2 3; do mkdir -p $y; for x in $(seq 0 31); do "
    .. "[ -e $y/$x ] || ln 0/0 $y/$x; done; done"
  t.equal(t.shell(link:format(t.quote(t.path("wide.zarr/0")))), 0)
end

-- Emulation has the buffers that a GPU needs, and its device memory counts as the host's.
engine.plain("many cores read wide rows of large chunks within the host's bound", function()
  local chunk = t.volume({ 128, 128, 128 }, "u16", function()
    return math.random(0, 65535)
  end)
  write_wide_store(chunk)
  local job = [[
    local volume = require("voxkiln.kit").volume
    local slab = volume.read_box(vox.read("wide.zarr", {stream=true}), {0, 0, 0}, {4096, 256, 128})
    print(io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)") // 1024)
    slab:crop{from={3968, 128, 0}, size={128, 128, 128}}:write("last.npy")]]
  for device, extra in pairs({ cpu = 64, emulate = 200 }) do
    local command = "env OMP_NUM_THREADS=32 " .. t.command({ "--device", device, "-e", job })
    local status, output = t.shell(stream.launch(1, command))
    t.equal(status, 0, output)
    assert(t.is_sanitized or tonumber(output) <= 256 + extra, output .. " MiB on " .. device)
    assert(vox.read(t.path("last.npy")):equals(chunk), device)
  end
end)
