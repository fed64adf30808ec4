-- Other people's drivers, cards and versions of NVRTC, played by the libraries in fixtures/.
local core = require("voxkiln.core")
local engine = require("support.engine")
local install = require("support.install")
local paths = require("voxkiln.base.paths")
local stream = require("support.stream")
local t = require("support.testing")

local ARCHS = {
  ["11.8"] = "35,50,60,70,75,80,86,89,90",
  ["12.8"] = "50,60,70,75,80,86,89,90,100,101,120",
  ["12.9"] = "50,60,70,75,80,86,89,90,100,101,103,120,121",
  ["13.0"] = "75,80,86,89,90,100,103,110,120,121",
}
local KERNEL = "vox.kernel{source='__global__ void f() {}'}"

local function build(source, name, flags)
  install.need("cc")
  core.make_folders(paths.folder(t.path(name)))
  install.run("cc -shared -fPIC -o %s %s " .. (flags or ""), t.path(name), engine.fixture(source))
  return t.path(name)
end

local function nvrtc(version, name, flags)
  return build("nvrtc.c", name or "nvrtc-" .. version,
    ("-DVERSION=%s -DARCHS=%s %s"):format(version:gsub("%.", ","), ARCHS[version], flags or ""))
end

-- Runs the program on a machine with the stand-in driver, and with a cache of the case's own.
local function run(status, words)
  words.LD_LIBRARY_PATH, words.VOXKILN_CACHE = t.path("driver"), t.path("cache")
  return engine.run(status, words)
end

local function case(name, body)
  engine.plain(name, function()
    if not core.has_cuda then
      t.skip("built without the CUDA Toolkit")
    end
    build("driver.c", "driver/libcuda.so.1")
    body()
  end)
end

-- Which NVRTC was asked to compile, and for what.
local function choice(machine, ...)
  machine.VOXKILN_NVRTC = ... and table.concat({ ... }, ":")
  table.move({ "--device=cuda", "-e", KERNEL }, 1, 3, 1, machine)
  local output = run(1, machine)
  local version, arch = output:match("stand%-in ([%d.]+):.* %-arch=(%S+)")
  return version and version .. " " .. arch or output
end

case("without an NVRTC for the card, auto takes the CPU and says what to install", function()
  local code = "print(vox.device().kind, vox.volume{size={2, 1, 1}, data={1, 2}}:sum())"
  for _, machine in ipairs({
    { "NVRTC was not found", "pip install nvidia-cuda-nvrtc`", VOXKILN_NVRTC = "/gone" },
    { "sm_61 needs an older NVRTC", "CUDA Toolkit 12", VOXKILN_NVRTC = nvrtc("13.0"), CARD = 61 },
    { "too new for the driver", "nvrtc-cu11", VOXKILN_NVRTC = nvrtc("12.8"), DRIVER = 11080 },
  }) do
    local phrases = { table.unpack(machine) }
    table.move({ "--device=auto", "-e", code }, 1, 3, 1, machine)
    t.contains(run(0, machine), "warning: running on the CPU", "cpu\t3", table.unpack(phrases))
  end
end)

case("auto keeps the GPU where the cache has kernels that it can load", function()
  t.need_nvrtc()
  run(0, { "precompile", t.write("f.cu", "__global__ void f() {}"), "--arch=sm_80" })
  local function kind(machine)
    machine.VOXKILN_NVRTC = "/gone"
    table.move({ "--device=auto", "-e", KERNEL .. " print(vox.device().kind)" }, 1, 3, 1, machine)
    return run(0, machine):match("(%a+)\n$")
  end
  t.equal({ kind({ CARD = 86 }), kind({ CARD = 75 }), kind({ DRIVER = 10020 }) },
    {
      "cuda",
      "cpu",
      "cpu",
    })
end)

case("shipped kernels serve the later cards of their generation alone", function()
  t.need_nvrtc()
  local words = { "precompile", t.write("f.cu", "__global__ void f() {}"), "--arch=sm_80" }
  words.VOXKILN_CACHE = "shipped"
  engine.run(0, words)
  local code = "require('voxkiln.core').configure{shipped='shipped'} " .. KERNEL
  run(0, { "--device=cuda", "-e", code, CARD = 89, VOXKILN_NVRTC = "/gone" })
  t.contains(run(1, { "--device=cuda", "-e", code, CARD = 90, VOXKILN_NVRTC = "/gone" }),
    "cannot be compiled")
end)

case("the driver's version decides among several NVRTCs", function()
  local all = { nvrtc("13.0"), nvrtc("12.8"), nvrtc("11.8") }
  t.equal(choice({ DRIVER = 13000 }, table.unpack(all)), "13.0 sm_80")
  t.equal(choice({ DRIVER = 12020 }, table.unpack(all)), "12.8 sm_80")
  t.equal(choice({ DRIVER = 11080 }, table.unpack(all)), "11.8 sm_80")
  t.equal(choice({ CARD = 61 }, table.unpack(all)), "12.8 sm_60")
end)

case("a card that NVRTC does not know gets the highest architecture not above it", function()
  t.equal(choice({ CARD = 103 }, nvrtc("12.8")), "12.8 sm_101")
  t.equal(choice({ CARD = 110 }, nvrtc("12.9")), "12.9 sm_103")
  t.equal(choice({ CARD = 110 }, nvrtc("12.9"), nvrtc("13.0")), "13.0 sm_110")
  t.contains(choice({ CARD = 110, DRIVER = 12080 }, nvrtc("12.9")), "too new for the driver")
end)

case("CUDA 11.8 is found in wheels and installations, with its headers", function()
  local wheels = "env [1]/lib/python3.9/site-packages/nvidia/"
  nvrtc("11.8", wheels .. "cuda_nvrtc/lib/libnvrtc.so.11.2")
  t.write(wheels .. "cuda_runtime/include/cuda_fp16.h", "")
  t.write(wheels .. "cuda_cccl/include/cub/cub.cuh", "")
  nvrtc("11.8", "toolkit/lib64/libnvrtc.so.11.2")
  t.write("toolkit/include/cuda_fp16.h", "")
  local code = "vox.kernel{source='#include <cuda_fp16.h>'}"
  for variable, place in pairs({
    VIRTUAL_ENV = { "env [1]", "nvidia/cuda_runtime/include -I", "nvidia/cuda_cccl/include" },
    CUDA_HOME = { "toolkit", "toolkit/include" },
  }) do
    local words = { "--device=cuda", "-e", code, DRIVER = 11080, VOXKILN_NVRTC = "" }
    words[variable] = t.path(place[1])
    t.contains(run(1, words), "stand-in 11.8:", table.unpack(place, 2))
  end
end)

case("a card without memory pools gets plain allocations", function()
  local code = "local a = vox.array{data={1, 2, 3}} print(a:get(2)) a:free()"
  t.equal(run(0, { "--device=cuda", "-e", code, POOLS = 0 }), "allocate 12\n3.0\nrelease\n")
  t.equal(run(0, { "--device=cuda", "-e", code }), "3.0\n")
end)

case("under a display's watchdog, long launches are cut into slices", function()
  t.need_nvrtc()
  local code = [[
    local g = vox.cone{detector={8, 8}, views=4, source_to_axis=400, axis_to_detector=100}
    local p = vox.volume{size={8, 8, 4}}
    p:backproject{geometry=g, like=vox.grid{size={128, 128, 128}}}
  ]]
  local whole = run(0, { "--device=cuda", "-e", code }):match("launch (%d+)[^\n]*\n$")
  local done, slices = 0, 0
  local output = run(0, { "--device=cuda", "-e", code, TIMEOUT = 1 })
  for blocks, first in output:gmatch("launch (%d+) from (%d+) of " .. whole .. "\n") do
    t.equal(tonumber(first), done)
    done, slices = done + blocks, slices + 1
  end
  t.equal(done, tonumber(whole))
  assert(slices >= 16, output)
end)

engine.on("cuda", "slices give the result of one launch", function()
  local code = [[
    local v = vox.phantom{size={96, 96, 96}}
    local g = vox.cone{detector={96, 96}, views=60, source_to_axis=400, axis_to_detector=100}
    local p = v:project{geometry=g}
    print(p:sum(), p:fbp{geometry=g}:sum(), p:backproject{geometry=g, matched=true}:sum(),
          v:median{radius=3}:sum(), v:threshold{above=0.1}:local_thickness():sum())
  ]]
  t.equal(engine.run(0, { "-e", code, VOXKILN_WATCHDOG = 1 }),
    engine.run(0, { "-e", code, VOXKILN_WATCHDOG = 0 }))
end)

engine.plain("doctor compiles something, and so finds an NVRTC that cannot", function()
  t.need_nvrtc()
  for result, phrase in pairs({ [7] = "libnvrtc-builtins.so.13.0", [6] = "stand-in 13.0" }) do
    local output = engine.run(1,
      {
        "doctor",
        VOXKILN_NVRTC = nvrtc("13.0", nil, "-DRESULT=" .. result),
      })
    t.contains(output, "PROBLEM  NVRTC", phrase)
  end
end)

case("ranks that share a card divide its memory", function()
  local code = [[
    local shares = vox.each({"a", "b", "c"}, function() return vox.device().free_memory >> 20 end)
    print(table.unpack(shares))]]
  local function shares(machine, setting)
    machine.LD_LIBRARY_PATH = t.path("driver")
    table.move({ "--device=cuda", "-e", code }, 1, 3, 1, machine)
    t.write("rank.sh", (setting or "") .. " " .. t.command(machine))
    return select(2, t.shell(stream.launch(3, "sh rank.sh") .. " </dev/null"))
  end
  t.equal(shares({}), "341\t341\t341\n")
  t.equal(shares({ CARDS = 2 }), "512\t1024\t512\n")
  t.equal(shares({ VOXKILN_MEMORY = "400M" }), "400\t400\t400\n")
  -- As with Slurm's --gpus-per-task, where every rank has another card under the number 0.
  t.equal(shares({}, "FIRST_VISIBLE=$OMPI_COMM_WORLD_RANK"), "1024\t1024\t1024\n")
end)
