-- Runs each streamed operation from file to file in a process of its own, under a cap of an eighth
-- of the volume, and prints its time and its peaks of device and host memory.
local core = require("voxkiln.core")
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Measures the time and the memory of streamed operations.",
  options = {
    size = { type = "integer", default = 1024, range = { 64, 4096 }, help = "voxels a side" },
    folder = { type = "path", default = "stream_memory.files", help = "for the files and scratch" },
  },
})

local ROWS = {
  { "nothing", "vox.volume{size={1, 1, 1}}:sum()" },
  { "percentile", "field:percentile{q=50}" },
  { "gaussian", "field:gaussian{sigma=2}:write 'out.nrrd'" },
  { "h_maxima", "field:h_maxima{h=0.5}:write 'out.nrrd'" },
  { "distance", "mask:distance():write 'out.nrrd'" },
  { "label", "mask:label():write 'out.nrrd'" },
  { "measure", "mask:label():measure():write 'out.csv'" },
  { "isosurface", "field:isosurface{level=1.5}:write 'out.ply'" },
}

local WAVES = "sin(x / 9 + sin(y / 13)) + sin(y / 8 + sin(z / 11)) + sin(z / 7 + sin(x / 17))"

local CHILD = [[
  local field = vox.read("field.nrrd", {stream=true})
  local mask = vox.read("mask.nrrd", {stream=true})
  local started = vox.clock()
  %s
  local host = io.open("/proc/self/status"):read("a"):match("VmHWM:%%s*(%%d+)")
  print(vox.clock() - started, vox.stats().peak_bytes / 2^20, host / 2^10)]]

local function quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

local function run(code, cap)
  local program, device = quote(core.real_path("/proc/self/exe")), vox.device().kind
  local command = "cd %s && %s --device %s --memory %d -e %s"
  local child = io.popen(command:format(quote(args.folder), program, device, cap, quote(code)))
  local seconds, on_device, on_host = child:read("n", "n", "n")
  assert(child:close(), "the streamed run failed")
  return seconds, on_device, on_host
end

local function make_inputs(side)
  local field = vox.map(WAVES, {}, { like = vox.grid({ size = { side, side, side } }) })
  field:write(args.folder .. "/field.nrrd")
  field:threshold({ above = 1.5 }):write(args.folder .. "/mask.nrrd")
end

local function remove(names)
  for _, name in ipairs(names) do
    os.remove(args.folder .. "/" .. name)
  end
end

core.make_folders(args.folder)
local cap = args.size * args.size * args.size // 2
make_inputs(64)
for _, row in ipairs(ROWS) do
  run(CHILD:format(row[2]), 1 << 20) -- compiles
end
make_inputs(args.size)
print(("%s, %d voxels a side, a cap of %d MiB"):format(vox.device().name, args.size, cap >> 20))
for _, row in ipairs(ROWS) do
  remove({ "out.nrrd", "out.csv", "out.ply" }) -- to replace a file, ext4 waits for the disk
  local line = "%-12s %7.2f s, device %4.0f MiB, host %4.0f MiB"
  print(line:format(row[1], run(CHILD:format(row[2]), cap)))
end
remove({ "field.nrrd", "mask.nrrd", "out.ply", "" })
