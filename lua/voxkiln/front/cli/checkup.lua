-- What `voxkiln doctor` checks. A process has one device, so each is tried in a process of its own.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")
local registry = require("voxkiln.declare.registry")
local settings = require("voxkiln.base.settings")

-- What is absent is only missed by those who want it. A problem stops work that should run.
---@class Finding
---@field verdict "ok"|"absent"|"PROBLEM"
---@field topic string
---@field text string
---@field fix? string

---@alias Tell fun(verdict: string, topic: string, text: string, fix: string?)

-- It uses shared memory and a barrier, and prints the device as soon as that is open.
local TRIAL = [==[
  local device, core = vox.device(), require("voxkiln.core")
  local traits = device.kind == "cuda" and device.target or device.processors .. " cores"
  print(("device %s, %s, %s"):format(device.name, traits, core.format_size(device.memory)))
  io.stdout:flush()
  local out = vox.array{dtype="i32", length=64}
  vox.kernel{params={N=64}, source=[[
    __global__ void reverse(int *out) {
      __shared__ int squares[%(N)s];
      squares[threadIdx.x] = threadIdx.x * threadIdx.x;
      __syncthreads();
      out[threadIdx.x] = squares[%(N)s - 1 - threadIdx.x];
    }]]}:launch({grid=1, block=64}, out)
  for i, value in ipairs(out:totable()) do
    assert(value == (64 - i) ^ 2, "a test kernel gave a wrong result")
  end
  print("compiler " .. core.kernel_compiler())
]==]

local quote = require("voxkiln.base.paths").quote

---@class DeviceTrial
---@field device? string if it opened
---@field compiler? string if the kernel ran
---@field problem string

-- The first needs NVRTC alone, and the second the Toolkit's headers too.
local COMPILE_TRIAL = [==[
  local core = require("voxkiln.core")
  for i, source in ipairs{"", "#include <cuda_fp16.h>\n"} do
    local template = core.template_load("trial", source .. "__global__ void f(int *o) { *o = 1; }")
    core.template_ptx(template, {}, true, "", "sm_80")
    print("compiled " .. i)
    io.stdout:flush()
  end
]==]

-- The cache is a new one, so that kernels are really compiled.
---@param device string
---@param code string
---@return string
local function run_apart(device, code)
  local program = quote(assert(core.real_path("/proc/self/exe")))
  local command = "cache=$(mktemp -d) || exit; "
    .. 'VOXKILN_CACHE=$cache VOXKILN_AHEAD=0 VOXKILN_PATH= %s --device %s -e %s; rm -rf "$cache"'
  local pipe <close> = assert(
    io.popen(("(%s) 2>&1 </dev/null"):format(command:format(program, quote(device), quote(code)))))
  return "\n" .. pipe:read("a")
end

---@param device string
---@return DeviceTrial
local function try(device)
  local output = run_apart(device, TRIAL)
  local problem = output:match("\nvoxkiln: (.*)") or output:gsub("\ndevice [^\n]*", ""):sub(2)
  return {
    device = output:match("\ndevice ([^\n]*)"),
    compiler = output:match("\ncompiler ([^\n]*)"),
    problem = problem
      :gsub("^%(command line%):%d+: ", "")
      :gsub("^%a+: ", "")
      :gsub("^cannot use the device %S+ ", ""),
  }
end

-- By the kernel's list of PCI devices, which needs no driver.
---@return boolean
local function has_nvidia_card()
  for _, folder in ipairs(core.glob("/sys/bus/pci/devices/*")) do
    local vendor, kind = paths.contents(folder .. "/vendor"), paths.contents(folder .. "/class")
    if vendor:find("^0x10de") and kind:find("^0x03") then
      return true
    end
  end
  return false
end

---@param tell Tell
---@param trial DeviceTrial of the GPU
---@param missing string the verdict on what it lacks
local function check_nvrtc(tell, trial, missing)
  local library, headers, is_there = core.find_nvrtc("sm_80")
  local output = library and run_apart("cpu", COMPILE_TRIAL) or ""
  local without = "until then, run from a cache that `voxkiln precompile` made"
  if trial.compiler then
    tell("ok", "NVRTC", trial.compiler .. " compiled a kernel, and the GPU ran it correctly")
  elseif trial.device then
    tell(missing, "NVRTC", trial.problem, without)
  elseif output:find("\ncompiled 1") then
    tell("ok", "NVRTC", library .. " compiled a kernel, as `voxkiln precompile --arch` does")
  else
    local problem = library and output:match("\nvoxkiln: (.*)") or tostring(headers)
    tell((library or is_there) and "PROBLEM" or "absent", "NVRTC", problem, without)
  end
  if output:find("\ncompiled 2") then
    tell("ok", "headers", tostring(headers))
  elseif output:find("\ncompiled 1") then
    tell("absent", "headers", "your kernels cannot include the Toolkit's, such as cuda_fp16.h",
      "install the CUDA Toolkit, or NVIDIA's runtime, CCCL and cuRAND wheels")
  end
end

---@param tell Tell
---@param is_needed boolean
---@return boolean # whether a kernel ran
local function check_gpu(tell, is_needed)
  local chosen = settings.device()
  local trial = try(chosen:find("^cuda") and chosen or "cuda")
  local has_driver = package.loadlib("libcuda.so.1", "*")
  local is_expected = is_needed or (chosen == "auto" and (has_nvidia_card() or trial.device))
  local missing = is_expected and "PROBLEM" or "absent"
  if has_driver then
    local version = paths.contents("/proc/driver/nvidia/version"):match("%d+%.%d+[%d.]*")
    tell("ok", "driver", "libcuda.so.1" .. (version and ", version " .. version or ""))
  else
    local fix = "for a GPU, install NVIDIA's driver; start a container with --gpus all"
    tell(missing, "driver", "libcuda.so.1 was not found", fix)
  end
  if trial.device then
    tell("ok", "GPU", trial.device)
  elseif has_driver then
    local fix = "see that nvidia-smi lists it, and that CUDA_VISIBLE_DEVICES does not hide it"
    tell(missing, "GPU", trial.problem,
      core.has_cuda and fix or "build again with the CUDA Toolkit in place")
  else
    tell("absent", "GPU",
      has_nvidia_card() and "an NVIDIA card is there, with no driver" or "there is no NVIDIA card")
  end
  check_nvrtc(tell, trial, missing)
  return trial.compiler ~= nil
end

---@param tell Tell
---@param is_needed boolean
local function check_cpu(tell, is_needed)
  local trial = try("cpu")
  if trial.compiler then
    tell("ok", "CPU",
      ("%s; %s compiled a kernel, which ran correctly"):format(trial.device, trial.compiler))
  else
    local fix = "install g++ (apt install g++), or name a working one in VOXKILN_CXX"
    tell(is_needed and "PROBLEM" or "absent", "CPU", trial.problem, fix)
  end
end

---@param folder string
---@return boolean
---@return string? problem
local function can_write(folder)
  return pcall(function()
    core.make_folders(folder)
    local _ <close> = core.output_open(folder .. "/trial")
  end)
end

---@param tell Tell
local function check_cache(tell)
  local folder = settings.cache():match("^[^:]*")
  local writable, problem = false, "there is no home folder to keep it in" ---@type boolean, string?
  if folder ~= "" then
    writable, problem = can_write(folder)
  end
  if not writable then
    local fix = "set VOXKILN_CACHE to a folder that you can write; until then each run compiles "
      .. "anew"
    return tell("PROBLEM", "cache", tostring(problem), fix)
  end
  local entries, bytes, damaged = core.cache_entries(), 0, 0
  for _, entry in ipairs(entries) do
    bytes, damaged = bytes + entry.bytes, damaged + (entry.label and 0 or 1)
  end
  local used, cap = core.format_size(bytes), core.format_size(settings.cache_size())
  local text = ("%s: %d entries, %s of %s"):format(settings.cache(), #entries, used, cap)
  if damaged > 0 then
    return tell("PROBLEM", "cache", ("%s; %d damaged"):format(text, damaged), "voxkiln cache prune")
  end
  tell("ok", "cache", text)
end

-- Each is a file in lib/, what it is for, and the package that it needs.
local MODULES = {
  { "HDF5", "reads and writes .h5 and NeXus files", "libhdf5-dev" },
  { "DICOM", "reads DICOM series", "libgdcm-dev" },
  { "Zarr", "reads and writes Zarr and OME-Zarr", "libblosc-dev, libzstd-dev and libjansson-dev" },
  { "ZIP", "reads and writes 3MF", "libzip-dev" },
  { "OLE", "reads Zeiss's .txrm and .txm", "libolecf-dev and libbfio-dev" },
  { "Web", "serves the viewer", "libmicrohttpd-dev and libturbojpeg0-dev" },
  { "MPI", "shares a job between processes under mpirun", "libopenmpi-dev" },
}

---@param tell Tell
local function check_modules(tell)
  for _, module in ipairs(MODULES) do
    local name, purpose, package_name = table.unpack(module)
    local path = paths.module(name:lower())
    local loads, problem = package.loadlib(path, "luaopen_voxkiln_" .. name:lower())
    if loads then
      tell("ok", name, purpose)
    elseif not core.file_info(path) then
      tell("absent", name, "this build lacks the module that " .. purpose,
        ("install %s, and build again"):format(package_name))
    elseif name == "MPI" and not package.loadlib("libmpi.so.40", "*") then
      tell("absent", name, "Open MPI's libmpi.so.40 was not found",
        "for mpirun, install openmpi-bin, or load your cluster's module")
    else
      tell("PROBLEM", name, tostring(problem),
        ("install %s, or Voxkiln again"):format(package_name))
    end
  end
end

-- A file that does not load is left out of lists in silence.
---@param tell Tell
local function check_operations(tell)
  local loaded, yours = 0, 0
  for folder in (os.getenv("VOXKILN_PATH") or ""):gmatch("[^:]+") do
    if core.file_info(folder) ~= "folder" then
      tell("PROBLEM", "ops", folder .. " is not a folder", "take it out of VOXKILN_PATH")
    end
  end
  for _, name in ipairs(registry.names()) do
    local loads, found = pcall(registry.find, name)
    if loads then
      loaded, yours = loaded + 1, yours + (assert(found).family == "yours" and 1 or 0)
    else
      tell("PROBLEM", "ops", tostring(found), ("mend %s.lua, or remove it"):format(name))
    end
  end
  tell("ok", "ops", ("%d operations load, %d of them from VOXKILN_PATH"):format(loaded, yours))
end

---@param report fun(finding: Finding)
return function(report)
  local function tell(verdict, topic, text, fix)
    report({ verdict = verdict, topic = topic, text = text, fix = fix })
  end
  tell("ok", "voxkiln", ("%s, from %s"):format(core.version, paths.folder(paths.templates)))
  local wants_gpu = settings.device():find("^cuda") ~= nil
  local has_gpu = check_gpu(tell, wants_gpu)
  check_cpu(tell, not wants_gpu and not (has_gpu and settings.device() == "auto"))
  check_cache(tell)
  check_modules(tell)
  check_operations(tell)
end
