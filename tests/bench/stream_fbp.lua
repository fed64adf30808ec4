-- Times fbp of a scan from file to file: in memory, and then streamed under a cap in a process of
-- its own. The files need 4.5 times the volume's size in the folder. The goal for the streamed run
-- is twice the time of fbp in memory, plus that of reading and writing.
local core = require("voxkiln.core")
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Times fbp from file to file, in memory and streamed.",
  options = {
    size = { type = "integer", default = 1024, range = { 32, 4096 }, help = "voxels a side" },
    cap = { type = "string", optional = true, help = "by default half of the volume" },
    folder = { type = "path", default = "stream_fbp.files", help = "for the files and scratch" },
    runs = { type = "integer", default = 3, range = { 1, 100 }, help = "the quickest counts" },
    child = { type = "boolean", default = false, help = "be the streamed process" },
  },
})

local side = args.size
local like = vox.grid({ size = { side, side, side } })
local scan = {
  views = side * 45 // 32,
  detector = { side, side },
  pixel = 2,
  source_to_axis = 2 * side,
  axis_to_detector = 2 * side,
}
local geometry = vox.cone(scan)

local function path(name)
  return ("%s/%s.nrrd"):format(args.folder, name)
end

local function host_peak()
  local status <close> = assert(io.open("/proc/self/status"))
  return status:read("a"):match("VmHWM:%s*([^\n]*)") or "unknown"
end

local function run_once(name, stream)
  os.remove(path(name))
  local started = vox.clock()
  local projections <close> = vox.read(path("scan"), { stream = stream })
  local read = vox.clock()
  local result <close> = projections:fbp({ geometry = geometry, like = like })
  local made = vox.clock()
  result:write(path(name))
  return { read = read - started, fbp = made - read, write = vox.clock() - made }
end

-- The first run, which may compile, is printed but does not count.
local function quickest(name, stream)
  local best
  for run = 0, args.runs do
    local s = run_once(name, stream)
    s.total = s.read + s.fbp + s.write
    local line = "%-8s run %d: read %.3f s, fbp %.3f s, write %.3f s, total %.3f s"
    print(line:format(name, run, s.read, s.fbp, s.write, s.total))
    best = run > 0 and (not best or s.total < best.total) and s or best
  end
  print(("%-8s peak_bytes %d, VmHWM %s"):format(name, vox.stats().peak_bytes, host_peak()))
  return best
end

local function quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

local function streamed_seconds(cap)
  local words = { core.real_path("/proc/self/exe"), "--device", vox.device().kind, "--memory", cap }
  for _, word in ipairs({ "--scratch", args.folder, "run", arg[0], "child=true" }) do
    words[#words + 1] = word
  end
  for _, name in ipairs({ "size", "folder", "runs" }) do
    words[#words + 1] = name .. "=" .. args[name]
  end
  for i, word in ipairs(words) do
    words[i] = quote(word)
  end
  local child = assert(io.popen(table.concat(words, " ")))
  local output = child:read("a")
  io.write(output)
  assert(child:close(), "the streamed run failed")
  return tonumber(output:match("quickest (%S+)"))
end

local function relative_error()
  local whole, streamed = vox.read(path("whole")), vox.read(path("streamed"))
  local squares <close> = vox.map("(a - b) * (a - b)", { a = whole, b = streamed })
  return math.sqrt(squares:mean() / (whole:std() ^ 2 + whole:mean() ^ 2)), whole:equals(streamed)
end

if args.child then
  print(("streamed quickest %.6f s"):format(quickest("streamed", true).total))
  return
end

core.make_folders(args.folder)
do
  local head <close> = vox.phantom({ like = like })
  local projections <close> = head:project({ geometry = geometry })
  projections:write(path("scan"))
end
print(("%s; %s"):format(vox.device().name, geometry))
vox.stats({ reset_peak = true })
local whole, cap = quickest("whole", false), args.cap or tostring(2 * like.voxels)
local seconds, goal = streamed_seconds(cap), 2 * whole.fbp + whole.read + whole.write
local difference, is_equal = relative_error()
for _, name in ipairs({ "scan", "whole", "streamed" }) do
  os.remove(path(name))
end
os.remove(args.folder) -- if nothing else is in it
print(("relative L2 %.3g%s"):format(difference, is_equal and ", equal bit for bit" or ""))
local verdict = seconds <= goal and "met" or "missed"
print(("streamed under %s: %.3f s; the goal of %.3f s is %s"):format(cap, seconds, goal, verdict))
assert(difference <= 1e-4, "the results differ")
