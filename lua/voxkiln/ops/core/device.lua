local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local Device = {
  ---@param self DeviceInfo
  ---@return string
  __tostring = function(self)
    local processors = self.kind == "cuda" and self.target or self.processors .. " threads"
    return ("%s: %s, %s, %s"):format(self.kind, self.name, processors,
      core.format_size(self.memory))
  end,
}

vox.operation({
  name = "device",
  summary = "Describes the device in use.",
  description = [[
    `watchdog` is true where a display ends long launches. `like_gpu` is false on `cpu`, except
    under --record: an operation that has kernels of its own for the CPU should choose by it.
  ]],
  inputs = {},
  results = {
    {
      type = "table",
      fields = {
        kind = "string",
        name = "string",
        index = "integer",
        target = "string",
        processors = "integer",
        memory = "integer",
        free_memory = "integer",
        shared_memory = "integer",
        watchdog = "boolean",
        like_gpu = "boolean",
      },
      help = "a table, with sizes in bytes",
    },
  },
  example = "assert(vox.device().memory > 0)",
  run = function()
    return setmetatable(kit.device(), Device)
  end,
})
