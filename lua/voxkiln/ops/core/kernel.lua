local compiling = require("voxkiln.kit.compiling")
local kernel = require("voxkiln.kit.kernel")
local vox = require("voxkiln")

vox.operation({
  name = "kernel",
  summary = "Fills a CUDA template, compiles it or finds it in the cache, and returns one kernel.",
  description = [[
    `k:launch({grid=, block=, shared=}, ...)` or `k:launch({over=v.size}, ...)` runs it, after
    checking the arguments against its signature. `k:constant(name, data)` fills a __constant__ or
    __device__ variable, and `k:array(parameter, list)` lays out a list of structs for a pointer.
    `k.source` is the filled text and `k.ptx` its PTX. docs/templates.md has the rest.
  ]],
  inputs = {},
  options = {
    file = {
      type = "path",
      optional = true,
      help = "relative to the calling script, or a built-in's name",
    },
    source = { type = "string", optional = true, help = "the template's text" },
    entry = { type = "string", optional = true, help = "which kernel, if there are several" },
    params = { type = "table", default = {}, help = "a value for each placeholder" },
    include = compiling.options.include,
    defines = compiling.options.defines,
    options = compiling.options.options,
  },
  results = { "kernel" },
  example = [==[
    local k = vox.kernel{params={STEP=2}, source=[[
      __global__ void count(int *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = i * %(STEP)s;
      }]]}
    local a = vox.array{dtype="i32", length=100}
    k:launch({over=#a}, a, #a)
    assert(a:get(99) == 198)
  ]==],
  ---@param o {file: string?, source: string?, entry: string?, params: table<string, any>}
  run = function(o)
    local params = {}
    for name, value in pairs(o.params) do
      params[name] = value
    end
    return kernel.open(kernel.origin(o), params, o.entry)
  end,
})
