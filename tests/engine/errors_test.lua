-- What a template's author is told when it does not compile, or goes wrong as it runs.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local ONE, array = engine.ONE, engine.array

local function write_broken_template()
  t.write("parts/good.cuh", "#pragma once\n// three\n// lines\n")
  t.write("parts/bad.cuh", '#include "good.cuh"\n\nint in_include = first_mistake;\n')
  return t.write(
    "broken.cu",
    [[
    // %param BODY code
    #if 0
    #include "parts/good.cuh"
    #endif
    #include "parts/bad.cuh"
    #define TWICE %(ONCE)s \
      + %(ONCE)s
    __global__ void f(int *out) { %(BODY)s
      *out = second_mistake;
      %(BODY)s }
    __global__ void g(int *out) { *out = third_mistake; }
  ]]
  )
end

local function check_places(message)
  for place, name in pairs({
    ["parts/bad.cuh:3:"] = "first_mistake",
    ["broken.cu:9:"] = "second_mistake",
    ["broken.cu:11:"] = "third_mistake",
  }) do
    t.contains(message:match("[^\n]*error[^\n]*" .. name) or message, place, name)
  end
end

t.case("compiler messages point at the template's own files and lines", function()
  local file = write_broken_template()
  local messages = engine.list(3, function()
    return t.fails(function()
      vox.kernel({ file = file, entry = "f", params = { BODY = "++*out;\n\n--*out;", ONCE = 1 } })
    end, "errors_test.lua:", "cannot compile broken.cu BODY=++*out;... ONCE=1")
  end)
  check_places(messages[1])
  t.equal(messages, { messages[1], messages[1], messages[1] }, "each try fails alike")
end)

engine.plain("so do NVRTC's, with no GPU", function()
  t.need_nvrtc()
  local file = write_broken_template()
  check_places(engine.run(1, { "precompile", file, "BODY=;\n\n;", "ONCE=1", "--arch", "sm_90" }))
end)

engine.plain("NVRTC refuses more static shared memory than a GPU has", function()
  t.need_nvrtc()
  local source = "__global__ void f(int *o) { __shared__ int s[20000]; s[*o] = 1; *o = s[7]; }"
  local words = { "precompile", t.write("big.cu", source), "--arch", "sm_75" }
  t.contains(engine.run(1, words), "too much shared data")
end)

t.case("a missing template or include is named", function()
  t.fails(function()
    vox.kernel({ file = "gone.cu" })
  end, "cannot find the template", "engine/gone.cu")
  t.fails(function()
    vox.kernel({ file = "statistcs" })
  end, "did you mean the built-in statistics?")
  t.fails(function()
    vox.kernel({ source = '\n#include "gone.cuh"' })
  end, "source:2:", 'cannot find the included file "gone.cuh"')
end)

t.case("a template lies beside the script that names it, even in a tail call", function()
  t.write(
    "library/seven.cu",
    '\u{feff}#include "n.cuh"\r\n__global__ void f(int *o) { *o = N; }\r\n'
  )
  t.write("library/n.cuh", "\u{feff}#define N \\\r\n 7\r\n")
  local module = t.write("library/seven.lua", 'return require("voxkiln").kernel{file="seven.cu"}')
  local out = array("i32", 1)
  dofile(module):launch(ONE, out)
  t.equal(out, { 7 })
end)

local FAULTY = [[
  __global__ void split(int *out) {
    if (threadIdx.x < 16) __syncthreads();
    else __syncthreads();
  }
  __global__ void stuck(int *out) {
    if (threadIdx.x == 0) __syncwarp();
    else __syncthreads();
  }
  __global__ void unlisted(int *out) { __syncwarp(1); }
  __global__ void doubt(int *out) { assert(blockIdx.x != 2 || threadIdx.x != 31); }
  __global__ void trap(int *out) { __syncthreads(); __trap(); }
  __global__ void stray(int *out) { __syncthreads(); out[1ll << 60 >> *out] = 1; }
  __global__ void divide(int *out) { out[0] = 1000 / out[1]; }
  __global__ void undefined(int *out) { __builtin_trap(); }
  __global__ void racy(int *out) {
    __shared__ int values[32];
    values[threadIdx.x] = 1;
    out[threadIdx.x] = threadIdx.x == 0 ? 1 : values[threadIdx.x - 1];
  }
  __global__ void overrun(int *out) { out[32] = 1; }
  __global__ void healthy(int *out) { atomicAdd(out, __syncthreads_count(1)); }
]]
local k = engine.kernels(FAULTY)

-- After each report the device must still work.
local function check_reports(reports)
  for entry, phrase in pairs(reports) do
    t.fails(function()
      k[entry]:launch({ grid = 3, block = 32 }, array("i32", 32))
    end, "errors_test.lua:", "kernel " .. entry .. ": in block (", phrase)
    local out = array("i32", 1)
    k.healthy:launch({ grid = 3, block = 40 }, out)
    t.equal(out, { 3 * 40 * 40 })
  end
end

engine.on("cpu emulate", "deadlocks, bad masks and failed assertions are reported", function()
  check_reports({
    stuck = "deadlock",
    unlisted = "a mask that leaves it out",
    doubt = "(2, 0, 0): source:10: assertion failed: blockIdx.x != 2",
    trap = "it called __trap",
  })
end)

engine.on("emulate", "threads at different barriers are reported", function()
  check_reports({ split = "threads wait at different barriers, on lines" })
end)

if t.is_sanitized then
  t.case("the sanitizer names the line of a write past the end", function()
    local code = "vox.kernel{file='faulty.cu', entry='overrun'}"
      .. ":launch({over=1}, vox.array{dtype='i32', length=32})"
    t.write("faulty.cu", FAULTY)
    local report = engine.run(70, { "-e", code, VOXKILN_CACHE = "own" })
    t.contains(report, "heap-buffer-overflow", "faulty.cu:20")
  end)
else
  engine.on("cpu emulate", "a kernel that crashes fails its launch, and no more", function()
    check_reports({
      stray = vox.device().kind == "cpu" and "it touched memory outside its arguments" or
        "source:12:",
    })
    if t.shell("uname -m | grep x86") == 0 then -- Arm has other signals, and none for division
      check_reports({ divide = "divided by zero", undefined = "it did something undefined" })
    end
  end)
end

engine.plain("a missing barrier shows when the threads are taken in reverse", function()
  t.write("faulty.cu", FAULTY)
  local code = [[
    local out = vox.volume{dtype="i32", size={32, 1, 1}}
    vox.kernel{file="faulty.cu", entry="racy"}:launch({grid=1, block=32}, out)
    print(out:sum())
  ]]
  for order, sum in pairs({ forward = "32\n", reverse = "1\n" }) do
    local words = { "--device=emulate", "-e", code, VOXKILN_THREAD_ORDER = order }
    words.VOXKILN_CACHE = "own" -- the same text under another name would be found by other cases
    t.equal(engine.run(0, words), sum)
  end
end)

engine.plain("a missing compiler is explained", function()
  local code = "vox.kernel{source='__global__ void f() {}'}"
  t.contains(engine.run(1, { "-e", code, VOXKILN_CXX = "no-such-c++" }), "install g++")
  t.need_nvrtc()
  t.write("f.cu", "__global__ void f() {}")
  local output = engine.run(1, { "precompile", "f.cu", "--arch=sm_90", VOXKILN_NVRTC = "/gone.so" })
  t.contains(output, "NVRTC was not found")
end)

engine.on("cuda", "a kernel that crashes the GPU says that the process must restart", function()
  local code = [[
    local k = vox.kernel{source="__global__ void f(int *out) { *out = 1; }"}
    k:launch({grid=1, block=1}, false)
  ]]
  t.contains(engine.run(1, { "-e", code }), "illegal", "restart")
end)
