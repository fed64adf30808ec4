-- Templates, and the kernels made from them.
local class = require("voxkiln.base.class")
local compiling = require("voxkiln.kit.compiling")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local folders = require("voxkiln.declare.folders")
local paths = require("voxkiln.base.paths")

local kernel = {}

---@class Kernel
---@field entry string
---@field source string
---@field ptx string
---@field specialized boolean
---@field launch fun(self: Kernel, shape: Shape, ...: any)
---@field constant fun(self: Kernel, name: string, data?: any): Array|string|nil
---@field array fun(self: Kernel, parameter: string, list: any[]): Array
---@field bytes fun(self: Kernel, parameter: string, list: any[]): string

-- Where a template came from: exactly one of the first three.
---@class Origin
---@field builtin? string such as "core/fill"
---@field file? string
---@field source? string
---@field folder? string where the includes of `source` are
---@field compiling? Compiling
---@field template? userdata where it is read only once

---@class KernelState
---@field origin Origin
---@field template userdata
---@field params table<string, any>
---@field entry string
---@field instance string the entry, if it needs a module of its own; else empty
---@field is_literal boolean
---@field handles table<integer, any> what its variables point at, which the engine keeps here

-- Without a GPU to ask, PTX is shown for the oldest that every NVRTC compiles for.
local PORTABLE_ARCH = "sm_75"

-- Told of each kernel that is opened.
---@type fun(state: KernelState)?
kernel.on_open = nil

-- Told of each kernel that had to be compiled.
---@type fun(state: KernelState)?
kernel.on_compile = nil

local records_for_gpu = false

-- From now on `note` hears of each variant, and operations choose those that they would on a GPU.
---@param note? fun(state: KernelState)
---@param is_for_cpu? boolean they choose as ever
function kernel.record(note, is_for_cpu)
  records_for_gpu, kernel.on_open = not is_for_cpu, note
end

---@return DeviceInfo
function kernel.device()
  local device = core.device()
  device.like_gpu = device.kind ~= "cpu" or records_for_gpu
  return device
end

local Kernel = core.Kernel
Kernel.class = "kernel"
Kernel.methods = {
  launch = core.kernel_launch,
  constant = core.kernel_constant,
  array = core.kernel_array,
  bytes = core.kernel_bytes,
}
class.define(Kernel)

---@param k Kernel
---@return KernelState
function kernel.state(k)
  return (debug.getuservalue(k --[[@as userdata]]))
end

---@param self Kernel
function Kernel.fields.entry(self)
  return kernel.state(self).entry
end

---@param self Kernel
function Kernel.fields.specialized(self)
  return kernel.state(self).is_literal
end

---@param self Kernel
function Kernel.fields.source(self)
  local state = kernel.state(self)
  return core.template_fill(state.template, state.params, state.is_literal)
end

---@param self Kernel
function Kernel.fields.ptx(self)
  local state, device = kernel.state(self), core.device()
  local target = device.kind == "cuda" and device.target or PORTABLE_ARCH
  return core.template_ptx(state.template, state.params, state.is_literal, state.instance, target)
end

---@param self Kernel
function Kernel.__tostring(self)
  local origin = kernel.state(self).origin
  return ("kernel %s of %s"):format(self.entry, origin.builtin or origin.file or "a source string")
end

---@return string[]
function kernel.builtin_names()
  local names = {}
  for _, family in ipairs(core.list_folder(paths.templates) or {}) do
    for _, file in ipairs(core.list_folder(paths.templates .. "/" .. family) or {}) do
      names[#names + 1] = file:find("%.cu$") and family .. "/" .. file:sub(1, -4) or nil
    end
  end
  table.sort(names)
  return names
end

-- `name` is a file, relative to `folder`, or else a built-in, with or without its family.
---@param name string
---@param folder string
---@return Origin
function kernel.find(name, folder)
  local path = paths.join(folder, name)
  if core.file_info(path) then
    return { file = path }
  end
  local wanted, short_names = name:gsub("%.cu$", ""), {}
  for i, builtin in ipairs(kernel.builtin_names()) do
    short_names[i] = paths.name(builtin)
    if builtin == wanted or short_names[i] == wanted then
      return { builtin = builtin }
    end
  end
  local nearest = errors.nearest(wanted, short_names)
  local hint = nearest and ("; did you mean the built-in %s?"):format(nearest) or ""
  return errors.fail("cannot find the template %s%s", path, hint)
end

-- The template that a script names. A file is relative to that script; in the REPL, to the current
-- folder.
---@param o {file: string?, source: string?}
---@return Origin
function kernel.origin(o)
  if (o.file == nil) == (o.source == nil) then
    errors.fail("needs either file= or source=")
  end
  local frame = errors.caller()
  local script = frame and frame.source:match("^@(.*)")
  local folder = script and paths.folder(script) or "."
  local origin = o.file and kernel.find(o.file, folder) or { source = o.source, folder = folder }
  origin.compiling = compiling.gather(o --[[@as table]], folder)
  return origin
end

-- Users' templates are read each time, so that an edit to one or to its includes takes effect.
---@param origin Origin
---@return userdata
function kernel.template(origin)
  if origin.template then
    return origin.template
  elseif origin.builtin and not origin.compiling then
    return assert(kernel.locate(origin.builtin).template)
  end
  local builtin = origin.builtin and ("%s/%s.cu"):format(paths.templates, origin.builtin)
  return core.template_load(builtin or origin.file or "source", origin.source, origin.folder,
    compiling.for_engine(origin.compiling))
end

---@type table<string, Origin>
local located = {}

-- The template of an operation, read once. A file of that name in the operation's folder, or up to
-- two folders below it, comes before a built-in.
---@param name string such as "morphology/flood"
---@param folder? string of a user's operation
---@return Origin
function kernel.locate(name, folder)
  local key = folder and folder .. "/" .. name or name
  if not located[key] then
    local origin = { builtin = name }
    if folder then
      local pattern = ("%s/{,*/,*/*/}%s.cu"):format(folder, paths.name(name):gsub("%.cu$", ""))
      local file = paths.matching(pattern)[1]
      origin = file and { file = file } or kernel.find(name, folder)
    end
    origin.template =
      core.template_load(origin.file or ("%s/%s.cu"):format(paths.templates, origin.builtin))
    located[key] = origin
  end
  return located[key]
end

---@param origin Origin
---@param params table<string, any> kept, so the caller must not change it
---@param entry? string
---@return Kernel
function kernel.open(origin, params, entry)
  local template = kernel.template(origin)
  local k, name, is_literal, instance, is_new = core.kernel_open(template, params, entry or "")
  ---@type KernelState
  local state = {
    origin = origin,
    template = template,
    params = params,
    entry = name,
    instance = instance,
    is_literal = is_literal,
    handles = {},
  }
  debug.setuservalue(k --[[@as userdata]], state)
  if kernel.on_open then
    kernel.on_open(state)
  end
  if is_new and kernel.on_compile then
    kernel.on_compile(state)
  end
  return k
end

-- The kernels of one variant, by entry. Each is what vox.kernel would give.
---@param name string
---@param params? table<string, any>
---@param folder? string as for locate
---@return table<string, Kernel>
function kernel.builtin(name, params, folder)
  return setmetatable({}, {
    __index = function(kernels, entry)
      kernels[entry] = kernel.open(kernel.locate(name, folder), params or {}, entry)
      return kernels[entry]
    end,
  })
end

-- The same for the folder of the code that calls it.
---@type fun(name: string, params?: table<string, any>): table<string, Kernel>
kernel.of_caller = core.anchor(function(name, params)
  local frame = debug.getinfo(3, "S") -- past the anchor
  local own, script = folders.of_source[frame.source], frame.source:match("^@(.*)") or ""
  local folder = errors.is_users(frame) and (own and own.path or paths.folder(script)) or nil
  return kernel.builtin(name, params, folder)
end)

return kernel
