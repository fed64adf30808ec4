-- `voxkiln doctor`, and --profile.
local engine = require("support.engine")
local t = require("support.testing")

local function line(output, topic)
  return ("\n" .. output):match("\n(%S+) +" .. topic .. " ") or error(output)
end

if not t.is_sanitized then
  engine.on("cpu cuda", "doctor runs a kernel, and finds a sound machine sound", function()
    local output = engine.run(0, { "doctor", VOXKILN_CACHE = t.path("new/cache") })
    t.contains(output, "compiled a kernel", "Voxkiln is ready.")
    t.equal(
      { line(output, engine.on_gpu and "NVRTC" or "CPU"), line(output, "cache") },
      { "ok", "ok" }
    )
  end)
end

engine.plain("doctor gives each problem its fix", function()
  t.write("ops/bad.lua", "vox.operation{")
  local output = engine.run(1, {
    "doctor",
    VOXKILN_CXX = "no-such-compiler",
    VOXKILN_CACHE = t.write("file", "") .. "/cache",
    VOXKILN_PATH = "ops:gone",
  })
  t.equal({ line(output, "CPU"), line(output, "cache") }, { "PROBLEM", "PROBLEM" })
  t.contains(
    output,
    "'no-such-compiler' was not found",
    "fix: install g++",
    "fix: set VOXKILN_CACHE"
  )
  t.contains(output, "fix: mend bad.lua", "gone is not a folder", "4 problems.")

  output =
    engine.run(1, { "doctor", "--device=cuda", CUDA_VISIBLE_DEVICES = "", VOXKILN_CXX = "false" })
  assert(line(output, "driver") == "PROBLEM" or line(output, "GPU") == "PROBLEM", output)
  t.equal(line(output, "CPU"), "absent")
end)

engine.plain(
  "--profile charges a kernel's bytes and compile to the operations around it",
  function()
    local code = [[
    local function work(v)
      local k = vox.kernel{source="__global__ void mark(float *a, float *b) { *a = 1; }"}
      k:launch({over=1}, v, v)
    end
    vox.operation{name="inner", run=work}
    vox.operation{name="outer", run=function(v) v:inner() v:inner() end}
    vox.operation{name="broken", run=function() error("no") end}
    local v = vox.volume{size={16, 16, 1}}
    pcall(v.broken, v)
    v:outer()
  ]]
    local output = engine.run(0, { "--profile", "-e", code, VOXKILN_CACHE = t.path("cache") })
    for _, pattern in ipairs({
      " 1 +2.0 KiB +1.0 KiB +1 +%d+  outer\n +[%d.]+ +2 +2.0 KiB +1.0 KiB +1 +%d+    inner\n",
      " 1 +%- +1.0 KiB +%- +%-  broken\n",
      " 2 +2.0 KiB +[%d.]+ +1 +%d+  source: mark\n",
      "\n1 compiled, 0 from the cache",
    }) do
      assert(output:find(pattern), output)
    end
  end
)
