local help = require("voxkiln.help")
local registry = require("voxkiln.registry")
local vox = require("voxkiln")

vox.operation({
  name = "help",
  summary = "Explains an operation, or lists them all.",
  inputs = { { name = "name", type = "string|function", optional = true } },
  example = 'vox.help("h_maxima")',
  ---@param topic? string|function
  run = function(topic)
    for _, declaration in ipairs(type(topic) == "function" and registry.all() or {}) do
      topic = declaration.call == topic and declaration.name or topic
    end
    print(
      topic and help.page(topic == vox.operation and "operation" or tostring(topic)) or help.index()
    )
  end,
})
