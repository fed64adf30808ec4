-- The rules that keep the kit whole: its manual, and the lint of the layers.
local engine = require("support.engine")
local install = require("support.install")
local kit = require("voxkiln.kit")
local t = require("support.testing")

engine.plain("the kit has the names that its page has, and no others", function()
  local page, listed = t.read(install.top .. "/docs/kit.md"), {}
  for name in page:gmatch("`kit%.([%w_.]+)") do
    listed[name] = true
  end
  for name, value in pairs(kit) do
    for member in pairs(type(value) == "table" and value or { [false] = true }) do
      local full = member and name .. "." .. member or name
      assert(listed[full], full .. " is not in docs/kit.md")
      listed[full] = nil
    end
  end
  t.equal(next(listed), nil)
end)

engine.plain("each header has its section in the manual", function()
  local page = t.read(install.top .. "/docs/headers.md")
  for _, path in ipairs(require("voxkiln").files(t.root .. "/templates/include")) do
    local name = path:match("[^/]*$")
    t.contains(page, "\n## " .. name, ('#include "%s"'):format(name))
  end
end)

local function lint(path, code)
  install.need("lua5.4")
  t.write("root/ops/mesh/lib/own.lua", "")
  local file = t.write("root/" .. path, code)
  local command = "lua5.4 %s %s %s"
  return t.shell(
    command:format(t.quote(t.tests .. "/layers.lua"), t.quote(t.path("root")), t.quote(file))
  )
end

engine.plain("the lint finds each way to break the layers", function()
  for _, case in ipairs({
    { "values/a.lua", 'local k = require("voxkiln.kit.kernel")', "goes upward" },
    {
      "kit/a.lua",
      'local function f()\n  return require "voxkiln.stream.slabs"\nend',
      "a.lua:2: ",
    },
    { "io/a.lua", "require('voxkiln')", "upward, to vox" },
    { "ops/mesh/a.lua", 'require("voxkiln.ops.light.lib.camera")', "goes into a family" },
    { "ops/mesh/a.lua", 'require("lib.camera")', "not of its own family" },
    { "ops/mesh/a.lua", 'require("voxkiln.core")', "is private" },
    { "ops/io/a.lua", 'folders.of_family("mesh")', "goes into a family" },
    { "base/a.lua", "require(name)", "must name its module" },
    { "front/a.lua", "print(v._array)", "_array is the private field" },
    { "front/a.lua", 'rawget(v, "_grid")', "_grid is the private field" },
    { "front/a.lua", "new({ _views = 1 })", "_views is the private field" },
    { "loose.lua", "", "in no layer" },
  }) do
    local status, output = lint(case[1], case[2])
    t.equal(status, 1, case[2])
    t.contains(output, case[3])
  end
  local sound = [=[
-- require("voxkiln.front.help") and v._array, in a comment
---@field _own integer
local own, kit = require("lib.own"), require("voxkiln.kit")
return self._own, "it may require (nothing)", [[ require("voxkiln.core") ]]]=]
  t.equal({ lint("ops/mesh/a.lua", sound) }, { 0, "" })
end)
