-- Kernels that stray, with --check and without it.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

if t.is_sanitized then
  return -- whose own checks take the place of these
end

local SOURCE = [[
  #include "loops.cuh"
  __global__ void store(int *out, int at) {
    out[at] = 1; }
  __global__ void load(int *out, int at) {
    *out = out[at]; }
  __global__ void dynamic(int *out, int at) { extern __shared__ int s[];
    s[at] = 1; __syncthreads(); *out = s[0]; }
  __global__ void fixed(int *out, int at) { __shared__ int tile[32];
    tile[at] = 1; __syncthreads(); *out = tile[*out]; }
  __device__ void fill(int *s, int count) {
    for (int i = 0; i <= count; i++) s[i] = i; }
  __global__ void pointed(int *out, int at) { __shared__ int row[32];
    fill(row, at); __syncthreads(); *out = row[*out]; }
  __global__ void local(int *out, int at) { int own[4] = {};
    own[at] = 1; *out = own[*out]; }
  __global__ void looped(int *out, int at) {
    transform(at + 1, out, [](int x) { return x + 1; }, out); }
  __global__ void copied(int *out, int at) {
    memset(out, 0, 4 * at + 4); }
]]

-- The messages of launches in one process, each on 33 numbers, which must go on working.
local function messages(flags, launches)
  t.write("stray.cu", SOURCE)
  t.write("launch.lua", [[
    local vox = require "voxkiln"
    for _, word in ipairs(arg) do
      local entry, at, shared = word:match("(%a+) (%S+) ?(%d*)")
      local k = vox.kernel{file="stray.cu", entry=entry}
      print(select(2, pcall(k.launch, k, {grid=1, block=1, shared=tonumber(shared)},
                            vox.array{dtype="i32", length=33}, tonumber(at))) or "fine")
    end
    assert(vox.map("x", {}, {like=vox.grid{size={4, 1, 1}}}):sum() == 6)
  ]])
  local words = { flags, "run", "launch.lua" }
  for i, launch in ipairs(launches) do
    words[3 + i] = launch[1]
  end
  local lines = engine.run(0, words):gmatch("[^\n]+")
  for _, launch in ipairs(launches) do
    t.contains(lines(), table.unpack(launch, 2))
  end
end

local WRITES = {
  { "store 32", "fine" },
  {
    "store 33",
    "kernel store",
    "stray.cu:3: it writes outside argument 1 (out), at element 33 of 33",
  },
  { "store -1", "stray.cu:3:", "at element -1 of 33" },
  { "store 100000", "stray.cu:3:", "at element 100000 of 33" },
  { "dynamic 0", "kernel dynamic", "stray.cu:7:", "the launch gave it 0 bytes; set shared=" },
  { "dynamic 4 16", "stray.cu:7:", "byte 16 of its extern __shared__ memory" },
  { "dynamic 3 16", "fine" },
  { "fixed 100000", "kernel fixed", "stray.cu:9: the index 100000 is outside", "int [32]" },
  { "pointed 100000", "kernel pointed", "stray.cu:11: it writes byte 128 of row, which has 128" },
  { "copied 33", "stray.cu:19: it writes outside argument 1 (out)" },
}

engine.on("emulate", "a stray write is an error with its line, and harms nothing", function()
  messages("--quiet", WRITES)
end)

engine.on("cpu emulate", "--check finds every index that is out of range", function()
  messages("--check", table.move(WRITES, 1, #WRITES, 7, {
    { "load 33", "kernel load", "stray.cu:5: it reads outside argument 1 (out), at element 33" },
    { "fixed -1", "stray.cu:9: the index -1 is outside" },
    { "pointed 32", "stray.cu:11:", "byte 128 of row" },
    { "pointed 31", "fine" },
    { "local 4", "stray.cu:15: the index 4 is outside" },
    { "looped 33", "kernel looped", "stray.cu:17:", "at element 33 of 33" },
  }))
end)

engine.on("cuda", "on a GPU, --check finds writes near an array", function()
  messages("--check", {
    { "store 32", "fine" },
    { "store 33", "kernel store: it wrote past the end of argument 1 (out)" },
    { "store -1", "kernel store: it wrote before the start of argument 1 (out)" },
    { "store 0", "fine" },
  })
end)

engine.plain("--check takes emulate unless a device is named", function()
  local words = { "--device=auto", "--check", "-e", "print(vox.device().kind)" }
  t.equal(engine.run(0, words), "emulate\n")
end)

local function write_operation(declaration, call)
  t.write("mine/far.cu", [[
    // %param NX integer 1..1000 late
    // %param NY integer 1..1000 late
    // %param NZ integer 1..1000 late
    #include "loops.cuh"
    __global__ void reach(float *out, const float *in) {
      const Size n = {%(NX)s, %(NY)s, %(NZ)s};
      for_each_voxel(n, [&](int x, int y, int z, i64 i) {
        out[i] = in[n.index(x, max(y - 1, 0), min(z + 2, n.z - 1))];
      });
    }
  ]])
  t.write("mine/far.lua", ([[
    local kit, vox = require "voxkiln.kit", require "voxkiln"
    local function shift(_, v)
      local out = kit.volume.empty(v, "f32")
      kit.kernels("far", kit.volume.sized(v, {})).reach:launch({over=v.voxels}, out, v)
      return out
    end
    vox.operation{name="far", %s, run=function(v) return %s end}
  ]]):format(declaration, call))
end

local function run_far(status, streams)
  local code = "vox.map('15 * z + y', {}, {like=vox.grid{size={4, 9, 12}}, stream=%s}):far()"
  return engine.run(status, { "--check", "-e", code:format(streams), VOXKILN_PATH = "mine" })
end

t.case("--check finds a halo that is too small, in memory and streamed", function()
  write_operation("halo=1", "shift(nil, v)")
  for _, streams in ipairs({ false, true }) do
    t.contains(run_far(1, streams), "far: its halo of 1 along z is too small for kernel reach",
      "wrong by up to 15", "It needs at least 2")
  end
  write_operation("halo={0, 0, 2}", "shift(nil, v)")
  t.contains(run_far(1, false), "its halo of 0 along y", "It needs at least 1")
  write_operation("halo={0, 1, 2}", "shift(nil, v)")
  t.equal(run_far(0, false) .. run_far(0, true), "")
end)

t.case("so it does in a pass over slabs", function()
  local pass = "kit.map_slabs{label='far', inputs={v}, halo=%s, run=shift}"
  write_operation("stream=true", pass:format("{2, 1}"))
  t.contains(run_far(1, false), "along z is too small for kernel reach")
  write_operation("stream=true", pass:format("{0, 2}"))
  t.equal(run_far(0, false) .. run_far(0, true), "")
end)

if vox.device().kind == "emulate" then
  t.large("the demo is clean under --check", function()
    engine.run(0, { "--check", "run", t.root .. "/examples/inspect_part.lua", "size=64" })
  end)
end
