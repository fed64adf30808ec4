-- `voxkiln precompile` and --record. Each case has a cache of its own.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

-- It needs exactly the variants of fixtures/version_1.list.
local WORKFLOW = [[
  local vox, one = require "voxkiln", {grid=1, block=1}
  local v = vox.volume{size={1, 1, 1}, fill=40}
  local params = {T="f32", FACTOR=tonumber(arg[1]), FINISH="fminf(value,\n 100)"}
  local scale = vox.kernel{file="scale.cu", params=params}
  scale:launch(one, v)
  vox.kernel{file="scale.cu", entry="shifted<5>", params={T="f32"}}:launch(one, v)
  local source = '__global__ void f(float *o) { *o += %(A)s; } // "'
  vox.kernel{source=source, params={A=-1.5}}:launch(one, v)
  print(v:get(0, 0, 0), scale.specialized)
]]

local function run(status, words)
  words.VOXKILN_CACHE = words.VOXKILN_CACHE or "cache"
  return engine.run(status, words)
end

local function make_project()
  t.write("project/scale.cu", t.read(engine.fixture("scale.cu")))
  t.write("project/work.lua", WORKFLOW)
end

local function once(name, body)
  engine.plain(name, function()
    make_project()
    body()
  end)
end

local function nvrtc(status, ...)
  t.need_nvrtc()
  return run(status, { "precompile", "--arch", "sm_75", ... })
end

local function check_served(words)
  local function work(factor)
    table.move({ "--no-compile", "run", "project/work.lua", factor }, 1, 4, 1, words)
    return run(0, words)
  end
  t.equal(work(0.1), "8.5\ttrue\n", "as recorded, it is specialised")
  t.equal(work(0.5), "24.5\tfalse\n", "another late value is served too")
end

once("a template's own lines say what to compile", function()
  t.contains(nvrtc(0, "project/scale.cu"), "sm_75: 5 compiled, 0 already in the cache, 0 failed")
  t.contains(nvrtc(0, "project/scale.cu"), "0 compiled, 5 already in the cache")
  local listed = run(0, { "cache", "list" })
  t.contains(listed, "NVRTC 1", "T=f32 MODE=2 FACTOR=late", "T=u8 MODE=1 FACTOR=3")
end)

once("values give every combination, for every architecture", function()
  local words = { "project/scale.cu", "T=u8", "FINISH=value,min(value, 9.f)", "--jobs=2" }
  table.insert(words, "--arch=sm_75,sm_90")
  t.contains(nvrtc(0, table.unpack(words)), "sm_75, sm_90: 4 compiled")
  t.contains(run(0, { "cache", "list" }), "FINISH=min(value, 9.f)")
  t.contains(nvrtc(0, "fill", "BYTES=1,2"), "2 compiled")
  t.contains(nvrtc(0, "project/scale.cu", "T=u8", "--entry", "shifted<1>"), "1 compiled")
end)

once("a default and the same value written out are one variant", function()
  run(0, { "precompile", "project/scale.cu", "T=uint8" })
  local code = "vox.kernel{file='project/scale.cu', params={T='u8', MODE=2/2, FACTOR=7}}"
  run(0, { "--no-compile", "-e", code })
end)

once("one variant that fails costs the others nothing", function()
  local output = nvrtc(1, "project/scale.cu", "T=u8", "FINISH=value,oops")
  t.contains(output, "scale.cu:16: error", "1 compiled, 0 already in the cache, 1 failed")
end)

once("a cache that cannot keep the results is a failure", function()
  local words = { "precompile", "fill", "BYTES=1", VOXKILN_CACHE_SIZE = "1K" }
  t.contains(run(1, words), "do not all fit the cache's cap of 1.0 KiB")
  t.contains(
    run(1, { "precompile", "fill", "BYTES=1", VOXKILN_CACHE = "/proc/c" }),
    "cannot create"
  )
end)

once("mistakes are caught before anything compiles", function()
  local many = "=" .. ("1,"):rep(400) .. "1"
  for phrase, words in pairs({
    ["takes one of TEMPLATE"] = { 2 },
    ["--all and --from LIST"] = { 2, "fill", "--all" },
    ["expected NAME=a,b... after the template, not 'BYTES'"] = { 2, "fill", "BYTES" },
    ["'90' is not an architecture"] = { 2, "fill", "--arch=90" },
    ["give NX, NY, NZ too"] = { 1, "h_maxima", "T=u8", "HVAL=4", "--arch=cpu" },
    ["--arch needs a value"] = { 2, "fill", "--arch=," },
    ["--jobs must be a whole number"] = { 2, "fill", "--jobs=0" },
    ["BYTES is 3, but must be one of 1,2,4,8"] = { 1, "fill", "BYTES=1,3" },
    ["did you mean BYTES?"] = { 1, "fill", "BYTE=1" },
    ["cannot find the template gone.cu"] = { 1, "gone.cu" },
    ["the limit is 100000"] = { 1, "project/scale.cu", "MODE" .. many, "FACTOR" .. many },
  }) do
    t.contains(run(words[1], { "precompile", table.unpack(words, 2) }), phrase)
  end
  t.equal(#vox.files(t.path("cache") .. "/*"), 0)
  local hidden = { "--device=auto", "precompile", "fill", CUDA_VISIBLE_DEVICES = "" }
  t.contains(run(2, hidden), "there is no GPU here to ask")
end)

once("a run under emulate records what serves it, wherever the project moves", function()
  local record = { "--device=emulate", "--record=project/a.list", "run", "project/work.lua", 0.1 }
  run(0, record)
  local recorded = t.read(t.path("project/a.list"))
  local stored = t.read(engine.fixture("version_1.list"))
  for line in stored:gmatch("\n(@[^\n]*)") do
    t.contains(recorded, line .. "\n")
  end
  run(0, record)
  t.equal(t.read(t.path("project/a.list")), recorded, "a second run adds nothing")
  os.rename(t.path("project"), t.path("moved"))
  t.contains(nvrtc(0, "--from", "moved/a.list"), "6 compiled")
end)

once("a stored list of version 1 serves, however it was saved", function()
  local stored = t.read(engine.fixture("version_1.list"))
  t.write("project/a.list", stored)
  t.contains(run(0, { "precompile", "--from=project/a.list" }), "cpu: 6 compiled")
  check_served({})
  for _, saved in ipairs({
    "\u{feff}" .. stored:gsub("\n", "\r\n"),
    stored:gsub("\n", " \t\n\n  "):gsub("%s*$", ""),
    "# for the cluster\n" .. stored .. stored,
  }) do
    t.write("project/a.list", saved)
    t.contains(run(0, { "precompile", "--from=project/a.list" }), "0 compiled, 6 already")
  end
end)

once("odd values survive a list", function()
  local code = [[
    for _, x in ipairs{-0.0, math.huge, 0/0, 1e-30, true} do
      vox.kernel{file="project/scale.cu", params={T="f32", FACTOR=x}}
    end
  ]]
  run(0, { "--device=emulate", "--record=a.list", "-e", code })
  run(0, { "--device=emulate", "precompile", "--from=a.list" })
  run(0, { "--device=emulate", "--specialize", "--no-compile", "-e", code })
end)

once("a bad list is explained, and never written over", function()
  for text, phrase in pairs({
    ["print('precious')"] = "is not a list of variants",
    ["\xff\xfev\0o\0x\0"] = "must be UTF-8 text",
    ["voxkiln variants 3\n"] = "needs a newer voxkiln",
    ["voxkiln variants 1\n\n@builtin=fill"] = "a.list:3: expected @builtin=",
  }) do
    t.write("a.list", text)
    t.contains(run(1, { "precompile", "--from=a.list" }), phrase)
    t.contains(run(1, { "--device=emulate", "--record=a.list", "-e", "" }), phrase)
    t.equal(t.read(t.path("a.list")), text)
  end
  t.write("a.list", 'voxkiln variants 1\n@file="gone.cu"\n@builtin="core/fill" BYTES=1')
  t.contains(run(1, { "precompile", "--from=a.list" }), "a.list:2: cannot read", "1 compiled")
end)

local FILTER = "vox.map('x * y % 7', {}, {like=vox.grid{size={70, 9, 33}}, dtype='u16'})"
  .. ":gaussian{sigma=2}:threshold{above=3}:crop{size={9, 2, 1}}:fft()"

once("a run on cpu records the variants that a GPU needs", function()
  for _, device in ipairs({ "cpu", "emulate" }) do
    run(0, { "--device", device, "--record", device .. ".list", "-e", FILTER })
  end
  t.equal(t.read(t.path("cpu.list")), t.read(t.path("emulate.list")))
end)

if vox.device().kind == "cpu" then
  t.large("every built-in runs on cpu as it is recorded for a GPU", function()
    engine.run(0, { "--record=a.list", "run", engine.fixture("every_kernel.lua") })
    t.contains(t.read(t.path("a.list")), "mesh/touch", "TEXTURED=1")
  end)
end

once("an operation's name compiles what it needs, for volumes of any size", function()
  vox.volume({ size = { 70, 9, 33 }, dtype = "u16", fill = 3 }):write(t.path("v.nrrd"))
  local v = "local v = vox.read('v.nrrd')"
  for _, device in ipairs({ "cpu", "emulate" }) do
    local function in_cache(status, ...)
      return run(status, { VOXKILN_CACHE = device, ... })
    end
    in_cache(0, "precompile", "gaussian", "T=u16", "sigma=2,[1,1,3]", "--arch", device)
    in_cache(0, "precompile", "label", "T=u16", "--arch", device)
    local work = v .. "v:gaussian{sigma=2} v:gaussian{sigma={1, 1, 3}} v:label()"
    in_cache(0, "--device", device, "--no-compile", "-e", work)
  end
  t.contains(run(1, { "precompile", "gaussian", "sigm=2" }), "did you mean sigma?")
  t.contains(run(1, { "precompile", "read" }), "read has no kernels of its own")
  t.contains(run(2, { "precompile", "gaussian", "-DA" }), "gaussian is an operation")
end)

once("so does a user's, whose example writes nothing meanwhile", function()
  t.write("mine/add.cu", "__global__ void add(%(T)s *v) { *v += %(STEP)s; }")
  t.write("mine/bump.lua", [[
    local vox = require "voxkiln"
    vox.operation{name="bump", options={step={type="integer", default=1}},
      example="local v = vox.volume{size={1, 1, 1}} v:write('mine.nrrd') v:bump()",
      run=function(v, o)
        local k = vox.kernel{file="add.cu", params={T=v.dtype == "u8" and "char" or "float",
                                                    STEP=o.step}}
        return k.entry
      end}
  ]])
  local words = { "precompile", "bump", "T=u8,f32", "step=1,2,3", VOXKILN_PATH = "mine" }
  words[#words + 1] = "--arch=emulate"
  run(0, words)
  t.equal(#vox.files(t.path("") .. "*.nrrd"), 0)
  local work = "for i = 1, 3 do vox.volume{size={1, 1, 1}, data={1}}:bump{step=i} end"
  run(0, { "--device=emulate", "--no-compile", "-e", work, VOXKILN_PATH = "mine" })
end)

local WITH_EXTRAS = [[
  local vox = require "voxkiln"
  local out = vox.array{dtype="i32", length=1}
  vox.kernel{file="extra.cu", include="the headers", defines={B="2 * 10"}, options="--restrict"}
    :launch({grid=1, block=1}, out)
  print(out:get(0))
]]

local function make_extras()
  t.write("project/the headers/a.h", "#define A 1")
  t.write("project/extra.cu", "#include <a.h>\n__global__ void f(int *out) { *out = A + B; }")
  t.write("project/extra.lua", WITH_EXTRAS)
end

once("-I, -D and --option give the variant of include=, defines= and options=", function()
  make_extras()
  local words = { "precompile", "project/extra.cu", "-I", "project/the headers", "-DB=2 * 10" }
  words[#words + 1] = "--option=--restrict"
  run(0, words)
  t.equal(run(0, { "--no-compile", "run", "project/extra.lua" }), "21\n")
end)

once("a list takes them along as version 2, and keeps what version 1 had", function()
  make_extras()
  t.write("project/a.list", t.read(engine.fixture("version_1.list")))
  run(0, { "--record=project/a.list", "run", "project/extra.lua", VOXKILN_CACHE = "other" })
  local stored = t.read(engine.fixture("version_2.list"))
  t.contains(t.read(t.path("project/a.list")), stored:match("^(.-\n)(.*)"))
  os.rename(t.path("project"), t.path("moved"))
  t.contains(run(0, { "precompile", "--from=moved/a.list" }), "cpu: 7 compiled")
  t.equal(run(0, { "--no-compile", "run", "moved/extra.lua" }), "21\n")
end)

engine.on("cuda", "a cache made with no GPU serves a run with no NVRTC", function()
  make_project()
  run(0, { "--device=emulate", "--record=a.list", "run", "project/work.lua", 0.1 })
  for _, arch in ipairs({ vox.device().target, "sm_75" }) do
    local words = { "precompile", "--from=a.list", "--arch", arch, CUDA_VISIBLE_DEVICES = "" }
    words.VOXKILN_CACHE = arch
    run(0, words)
    check_served({ VOXKILN_CACHE = arch })
    local bare =
    { "run", "project/work.lua", 0.5, VOXKILN_CACHE = arch, VOXKILN_NVRTC = "/gone.so" }
    t.equal(run(0, bare), "24.5\tfalse\n")
  end
end)

engine.plain("a list of release 0.1 covers the kernels that moved from mesh templates", function()
  run(0, { "precompile", "--arch=emulate", "--from", engine.fixture("version_1_mesh.list") })
  local work = [[local m = vox.volume{size={6, 6, 6}, fill=1}:isosurface{level=0.5, closed=true}
    print(m:weld():voxelize{resolution=6, rule="vote"}:count())]]
  t.equal(run(0, { "--device=emulate", "--no-compile", "-e", work }), "216\n")
end)
