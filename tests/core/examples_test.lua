-- The example in each operation's declaration runs, in a scratch folder, and the operation returns
-- what it declares.
local registry = require("voxkiln.declare.registry")
local t = require("support.testing")

local CHECKED = [[
  local kit, declaration = require("voxkiln.kit"), require("voxkiln.declare.registry").find(%q)
  local function check(value, result)
    if value ~= nil or not result.optional then
      kit.check(value, {type=result.type == "number" and "value" or result.type}, result.name)
    end
    for _, item in pairs(result.of and type(value) == "table" and value or {}) do
      check(item, {type=result.of, name="an item of " .. result.name})
    end
    for name, kind in pairs(value ~= nil and result.fields or {}) do
      check(value[name], {type=kind, name=name})
    end
  end
  local run = declaration.run
  function declaration.run(...)
    local returned = table.pack(run(...))
    local results, options = declaration.results, select(-1, ...)
    local repeated = results[1] and options[results[#results].each]
    local count = #results + (repeated and #repeated - 1 or 0)
    assert(returned.n <= count, "it returns more than it declares")
    for i = 1, count do
      check(returned[i], results[i] or results[#results])
    end
    return table.unpack(returned, 1, returned.n)
  end
]]

for _, name in ipairs(registry.names()) do
  local declaration = registry.find(name)
  t.case("the example of " .. name, function()
    assert(declaration.summary and declaration.example, "it needs a summary and an example")
    local command = t.command({ "-e", CHECKED:format(name) .. declaration.example })
    local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
    t.equal(status, 0, output)
  end)
end
