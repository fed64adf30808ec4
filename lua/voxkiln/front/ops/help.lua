local help = require("voxkiln.front.help")
local registry = require("voxkiln.declare.registry")
local vox = require("voxkiln")

vox.operation({
  name = "help",
  summary = "Explains an operation or a value, or lists the operations.",
  description = "Given a family or any other word, it lists the operations that are about it.",
  inputs = { { name = "name", type = "any", optional = true } },
  results = {},
  stream = true,
  example = 'vox.help("h_maxima")',
  ---@param topic any
  run = function(topic)
    local declaration = type(topic) == "function" and registry.of_function(topic)
    topic = topic == vox.operation and "operation" or declaration and declaration.name or topic
    if topic == nil or rawequal(topic, vox) then
      print(help.index())
    else
      print(type(topic) == "string" and help.page(topic) or help.about(topic))
    end
  end,
})
