-- A family's folder and templates, copied to VOXKILN_PATH under other names, pass its tests.
local core = require("voxkiln.core")
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

-- Gives each copy its original's name too, by which the tests call it. The last case shows that
-- nothing of the built-in family took part.
local DRIVER = [[
local family, names, files = %q, { %s }, { %s }
local registry, t = require("voxkiln.declare.registry"), require("support.testing")
for _, name in ipairs(names) do
  registry.add(setmetatable({ name = name }, { __index = registry.find("my_" .. name) }))
end
local copied = 0
require("voxkiln.kit.kernel").on_open = function(state)
  assert(not (state.origin.builtin or ""):find("^" .. family), state.origin.builtin)
  copied = copied + ((state.origin.file or ""):find("/mine/cuda/") and 1 or 0)
end
for _, file in ipairs(files) do
  dofile(file)
end
t.case("only the copy ran", function()
  assert(copied > 0)
  for source, folder in pairs(require("voxkiln.declare.folders").of_source) do
    assert(folder.family ~= family, source)
  end
end)
]]

-- Returns the operations' former names.
local function copy(family)
  local lua, templates = t.root .. "/lua/voxkiln/ops/" .. family, t.root .. "/templates/" .. family
  local command = "cp -r %s %s && cp -r %s %s"
  local to = { t.quote(t.path("mine")), t.quote(t.path("mine/cuda")) }
  t.equal(t.shell(command:format(t.quote(lua), to[1], t.quote(templates), to[2])), 0)
  local names = {}
  for _, path in ipairs(vox.files(t.path("mine/*.lua"))) do
    local name = path:match("([%w_]+)%.lua$")
    local declared = '\n  name = "%s",'
    local text, count = t.read(path):gsub(declared:format(name), declared:format("my_" .. name))
    t.equal(count, 1, name)
    t.write(("mine/my_%s.lua"):format(name), text)
    os.remove(path)
    names[#names + 1] = name
  end
  return names
end

local function quoted(list)
  return '"' .. table.concat(list, '", "') .. '"'
end

local function passes_its_tests(family)
  return function()
    local files = core.glob(("%s/%s/*_test.lua"):format(t.tests, family))
    t.write("driver.lua", DRIVER:format(family, quoted(copy(family)), quoted(files)))
    local words = { "run", t.tests .. "/run.lua", "--verbose", "driver.lua" }
    words.VOXKILN_PATH = t.path("mine")
    local output = engine.run(0, words)
    t.contains(output, "only the copy ran")
    assert(tonumber(output:match("(%d+) passed, 0 failed")) > 15, output)
  end
end

engine.on("cpu cuda", "a copy of morphology passes its tests", passes_its_tests("morphology"))
if vox.device().kind ~= "emulate" then
  t.large("a copy of tomography passes its tests", passes_its_tests("tomography"))
end
