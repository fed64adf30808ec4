-- Once a run has waited for one kernel, idle cores compile those that it may need next. They work
-- in another process, which shares nothing with this one but the cache.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")
local settings = require("voxkiln.base.settings")
local variant_list = require("voxkiln.front.precompile.variant_list")
local variants = require("voxkiln.front.precompile.variants")

local LEAST_CACHE = 256 << 20 -- in a smaller one, guesses would push out what is really used

-- The shell waits for a line or for this process to die, and then ends the work.
local SCRIPT = [[
  trap '' INT
  exec >/dev/null 2>&1
  VOXKILN_MPI=0 nice -n 19 %s precompile --arch %s --jobs %d %s </dev/null &
  read _
  kill -s %s $!
  wait]]

---@type table<string, true>
local started = {}

---@type Variant[]?
local usual

-- Having had to compile one of these shows that the shipped kernels do not serve this device.
---@param state KernelState
---@return boolean
local function is_usual(state)
  usual = usual or variant_list.read(paths.usual_variants)
  local filled = core.template_fill(state.template, state.params, false)
  for _, variant in ipairs(usual) do
    local is_alike = variant.origin.builtin == state.origin.builtin
    if is_alike and core.template_fill(state.template, variant.params, false) == filled then
      return true
    end
  end
  return false
end

-- The words for `voxkiln precompile`, if there is anything to compile.
---@param state KernelState
---@return string?
local function work_after(state)
  local origin = state.origin
  if origin.builtin then
    return not started["--usual"] and is_usual(state) and "--usual" or nil
  elseif origin.file and not origin.compiling then
    local folder = assert(core.real_path(paths.folder(origin.file)))
    local words = paths.quote(folder)
    return not started[words] and variants.declaring_in(folder)[1] and words or nil
  end
end

-- Returns the function that ends the work, if it began any.
---@param state KernelState
---@return fun()?
return function(state)
  local words = core.cores > 1 and settings.cache_size() >= LEAST_CACHE and work_after(state)
  if not words then
    return nil
  end
  started[words] = true
  local program = paths.quote(assert(core.real_path("/proc/self/exe")))
  local device = core.device()
  -- NVRTC cannot be interrupted, and the C++ compiler has temporary files to remove.
  local signal = device.kind == "cuda" and "KILL" or "TERM"
  local shell = io.popen(SCRIPT:format(program, device.target, core.cores - 1, words, signal), "w")
  return shell and function()
    shell:write("\n")
    shell:close()
  end
end
