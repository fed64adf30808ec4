-- vox.operation, and what follows from a declaration.
local complete = require("voxkiln.front.repl.completion")
local engine = require("support.engine")
local help = require("voxkiln.front.help")
local t = require("support.testing")
local vox = require("voxkiln")

vox.operation({
  name = "probe",
  summary = "Returns what it was given.",
  description = "One paragraph.\n\nAnother\n   one.",
  inputs = { "volume", { name = "count", type = "integer", default = 1, help = "how many" } },
  options = {
    height = { type = "number", range = { 0, 10 }, help = "how high" },
    sigma = { type = "numbers", default = 1, above = 0 },
    method = { choices = { "linear", "nearest" }, default = "linear" },
    connectivity = { type = "connectivity", default = 3 },
    invert = { type = "boolean", default = true },
    mask = { type = "aligned", optional = true },
  },
  returns = "its arguments",
  example = "\n    v:probe(2, {height=1})\n      -- indented\n  ",
  run = function(...)
    return ...
  end,
})

t.once("the function and the method are one call, with options converted", function()
  local v, given = t.row({ 1 }), { height = 2, connectivity = 18, invert = false }
  for _, call in ipairs({ vox.probe, v.probe }) do
    local same, count, o = call(v, 6 / 2, given)
    assert(rawequal(same, v))
    t.equal({ count, math.type(count) }, { 3, "integer" })
    t.equal(
      { o.height, o.sigma, o.method, o.connectivity, o.invert },
      { 2, { 1, 1, 1 }, "linear", 2, false }
    )
  end
  t.equal(
    { given.connectivity, given.method == nil },
    { 18, true },
    "the caller's table is unchanged"
  )
end)

t.once("a mistake names the line, the operation, what was wrong and what is right", function()
  local v = t.row({ 1 })
  for phrase, options in pairs({
    ["needs height: a number from 0 to 10 (how high)"] = {},
    ["height must be a number from 0 to 10, not 11"] = { height = 11 },
    ["not '2'"] = { height = "2" },
    ["nan"] = { height = 0 / 0 },
    ["unknown option hieght; did you mean height?"] = { hieght = 1 },
    ["did you mean connectivity?"] = { height = 1, conn = 1 },
    ["use one of connectivity, height, invert,"] = { height = 1, radius = 1 },
    ["sigma must be one number or three above 0, not {1, 0, 1}"] = {
      height = 1,
      sigma = { 1, 0, 1 },
    },
    ["method must be one of linear, nearest, not 'cubic'"] = { height = 1, method = "cubic" },
    ["invert must be true or false, not 0"] = { height = 1, invert = 0 },
    ["the volume and mask"] = { height = 1, mask = t.row({ 1, 2 }) },
    ["takes its options by name"] = { 5 },
  }) do
    t.fails(function()
      return v:probe(1, options)
    end, "operation_test.lua:", ": probe: ", phrase)
  end
  for phrase, arguments in pairs({
    ["a method is called with a colon"] = { { height = 1 } },
    ["must be a volume, not 'scan.tif'"] = { "scan.tif" },
    ["count must be a whole number, not 1.5"] = { v, 1.5 },
    ["takes at most 3 arguments, but got 4"] = { v, 1, { height = 1 }, 1 },
  }) do
    t.fails(function()
      vox.probe(table.unpack(arguments))
    end, phrase)
  end
end)

t.once("values refuse what they lack, and their fields cannot be set", function()
  local v = t.row({ 1 })
  t.fails(function()
    return v:porbe()
  end, "a volume has no field or method porbe; did you mean probe?")
  t.fails(function()
    return engine.array("u8", 1):probe()
  end, "an array has no method probe, which is for a volume")
  t.fails(function()
    v.spacing = 2
  end, "cannot set the field spacing of a volume; use with{")
end)

t.once("a bad declaration is refused", function()
  for phrase, fields in pairs({
    ["unknown field option; did you mean options?"] = { option = {} },
    ["needs a name of letters"] = { name = "two words" },
    ["h of bad needs choices, or a type"] = { options = { h = { default = 1 } } },
    ["h of bad has the type float; write number"] = { options = { h = { type = "float" } } },
    ["did you mean default?"] = { options = { h = { type = "number", defualt = 1 } } },
    ["the default of h of bad must be a whole"] = {
      options = { h = { type = "integer", default = 0.5 } },
    },
  }) do
    fields.name, fields.run = fields.name or "bad", print
    t.fails(function()
      vox.operation(fields)
    end, "operation_test.lua:", phrase)
  end
  t.equal(vox.bad, nil)
end)

t.once("an operation may yield", function()
  local pause = vox.operation({ name = "pause", inputs = { "any" }, run = coroutine.yield })
  local step = coroutine.wrap(function()
    return pause("first")
  end)
  t.equal({ (step()), step("second", "third") }, { "first", "second", "third" })
end)

t.once("help follows from the declaration", function()
  t.contains(
    help.page("v:probe"),
    'volume:probe(count, {height=, connectivity=3, invert=true, mask=, method="linear", sigma=1})',
    "Returns what it was given.\n\nOne paragraph.\n\nAnother one.\n",
    "  height        how high: a number from 0 to 10\n",
    "Example:\n  v:probe(2, {height=1})\n    -- indented"
  )
  t.contains(help.index(), "core\n", "yours\n", "Returns what it was given.")
  t.fails(function()
    help.page("prbe")
  end, "did you mean probe?")
end)

t.once("completion knows names, members, options and paths", function()
  local scope = { vox = vox, scan = t.row({ 1 }), scale = 2, nested = { scan = t.row({ 1 }) } }
  t.write("scans/bone one.tif", "")
  for typed, insert in pairs({
    ["x = sca"] = "",
    ["x = scan + nes"] = "ted",
    ["vox.prob"] = "e",
    ["nested.scan.spa"] = "cing",
    ["scan:copy():prob"] = "e",
    ["scan:probe(1, {sigma={1, 2, 3}, he"] = "ight=",
    ["?prob"] = "e",
    ["vox.help('prob"] = "e",
    ["missing.field."] = "",
    ['vox.read("' .. t.path("sc")] = "ans/",
    ['vox.read("' .. t.path("scans/")] = "bone one.tif",
  }) do
    t.equal(complete(typed, scope), insert, typed)
  end
  t.equal(select(2, complete("sca", scope)), { "scale", "scan" })
end)

t.once("VOXKILN_PATH adds operations, and runs nothing else that lies there", function()
  local declaration = [[
    require("voxkiln").operation{name=%q, summary="Mine.", run=function() return %q end}
  ]]
  t.write("first/greet.lua", "\u{feff}" .. declaration:format("greet", "first"):gsub("\n", "\r\n"))
  t.write("second/greet.lua", declaration:format("greet", "second"))
  t.write("second/misnamed.lua", declaration:format("other", ""))
  t.write("second/broken.lua", "vox.operation{")
  t.write("second/workflow.lua", "print('the workflow ran')")
  local function run(status, ...)
    return engine.run(status, { VOXKILN_PATH = "first:gone:second", ... })
  end
  t.equal(run(0, "-e", "print(vox.volume{size={1, 1, 1}}:greet())"), "first\n")
  t.contains(run(1, "-e", "vox.broken()"), "second/broken.lua:1:")
  t.contains(run(1, "-e", "vox.misnamed()"), "must declare the operation misnamed")
  local index = run(0, "help")
  t.contains(index, "yours\n  greet", "Mine.")
  assert(not index:find("the workflow ran"))
end)
