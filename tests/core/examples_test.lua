-- The example in each operation's declaration runs, in a scratch folder.
local registry = require("voxkiln.declare.registry")
local t = require("support.testing")

for _, name in ipairs(registry.names()) do
  local declaration = registry.find(name)
  t.case("the example of " .. name, function()
    assert(declaration.summary and declaration.example, "it needs a summary and an example")
    local command = t.command({ "-e", declaration.example })
    local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
    t.equal(status, 0, output)
  end)
end
