-- vox.arguments, and the reading of values from text.
local engine = require("support.engine")
local literal = require("voxkiln.front.cli.literal")
local t = require("support.testing")
local vox = require("voxkiln")

local SCRIPT = [[
  local args = require("voxkiln").arguments{
    summary="Scans a part.",
    inputs={{name="part", type="path", help="the mesh"},
            {name="views", type="integer", default=90}},
    options={
      size={type="integer", default=64, range={8, 512}, help="voxels a side"},
      fast={type="boolean", default=false},
      method={choices={"fbp", "sirt"}, default="fbp"},
      mask={type="volume", optional=true},
    },
  }
  print(args.part, args.views, args.size, args.fast, args.method)
]]

local function run(status, ...)
  t.write("s.lua", SCRIPT)
  return engine.run(status, { "run", "s.lua", ... })
end

local function value(parameter, ...)
  return vox.arguments({ options = { a = parameter }, words = { ... } }).a
end

t.once("inputs come in order, and anything by name in either style", function()
  t.equal(run(0, "p.stl"), "p.stl\t90\t64\tfalse\tfbp\n")
  t.equal(run(0, "--fast", "007", "-3", "size=8", "--method", "sirt"), "007\t-3\t8\ttrue\tsirt\n")
  t.equal(run(0, "5", "--size=9", "part=a=b", "--no-fast"), "a=b\t5\t9\tfalse\tfbp\n")
  t.equal(run(0, "fast=yes", "--", "--help"), "--help\t90\t64\ttrue\tfbp\n")
  t.write("t=3.stl", "")
  t.contains(run(0, "t=3.stl"), "t=3.stl\t90")
end)

t.once("--help is made from the declaration", function()
  local page = run(0, "size=nonsense", "--help")
  t.contains(page, "Usage: voxkiln run s.lua PART [VIEWS] [NAME=VALUE...]\n\nScans a part.\n")
  assert(page:find("size=64 +voxels a side: a whole number from 8 to 512\n"), page)
  assert(page:find("VIEWS +a whole number; by default 90\n"), page)
end)

t.once("a mistake has the status 2, and leads to the fix", function()
  for phrase, words in pairs({
    ["needs PART: the mesh"] = {},
    ["unknown option sise; did you mean size?"] = { "p", "sise=9" },
    ["unknown option --metod; did you mean method?"] = { "p", "--metod", "fbp" },
    ["size must be a whole number from 8 to 512, not '7'"] = { "p", "size=7" },
    ["not 'sirp'; did you mean sirt?"] = { "p", "method=sirp" },
    ["a decimal has a point"] = { "p", "1,5" },
    ["--size needs a value"] = { "p", "--size", "--fast" },
    ["size is given twice"] = { "p", "size=8", "--size=9" },
    ["give it a value, as in size=VALUE"] = { "p", "1", "size", "9" },
    ["unknown option mask.chanel; did you mean channel?"] = { "p", "mask=s.tif", "mask.chanel=1" },
  }) do
    t.contains(run(2, table.unpack(words)), phrase, "Run `voxkiln run s.lua --help`")
  end
  t.write("mask.npy", "junk")
  t.contains(run(1, "p", "mask=maks.npy"), "did you mean mask.npy?")
  t.contains(run(2, "p", "mask=mask.npy", "size=1"), "size must be")
end)

engine.plain("stock Lua's `arg` serves as well", function()
  local install = require("support.install")
  install.need("lua5.4")
  t.write("s.lua", SCRIPT)
  local function lua(words)
    local command = "cd %s && LUA_CPATH=%s lua5.4 -W s.lua %s"
    local modules = install.prefix() .. "/lib/lua/5.4/?.so"
    return { t.shell(command:format(t.quote(t.path()), t.quote(modules), words)) }
  end
  t.equal(lua("p --size 9"), { 0, "p\t90\t9\tfalse\tfbp\n" })
  t.contains(lua("--help")[2], "Usage: lua5.4 s.lua PART")
  t.equal(lua("p sise=9")[1], 2)
end)

t.once("a wrong declaration is the script's error", function()
  for phrase, option in pairs({
    ["did you mean integer?"] = { type = "integr" },
    ["unknown field defualt; did you mean default?"] = { type = "integer", defualt = 1 },
    ["the default of a must be a whole number"] = { type = "integer", default = "x" },
    ["needs choices or a type"] = { default = 1 },
    ["which no command line can give"] = { type = "function" },
  }) do
    t.fails(function()
      value(option)
    end, "arguments_test.lua:", phrase)
  end
end)

t.once("each type has a form in text", function()
  t.write("angles.txt", "\u{feff}# degrees\r\n0\r\n 1.5 \r\n\r\n3\r\n")
  t.write("rows.csv", "0, 0\n90 1\n")
  for _, case in ipairs({
    { "string", "007", "007" },
    { "string", "", "" },
    { "number", "-inf", -math.huge },
    { "numbers", "2", { 2, 2, 2 } },
    { "size", "64x32", { 64, 32, 1 } },
    { "vector", "{1, -2, 3e1}", { 1, -2, 30 } },
    { "interval", "-5,5", { -5, 5 } },
    { "connectivity", "26", 3 },
    { "dtype", "uint8", "u8" },
    { "boolean|finite", "true", true },
    { "number|list", "5", 5 },
    { "list", "5", { 5 } },
    { "list", "a,'b, c'", { "a", "b, c" } },
    { "list", "[[0, 0], [9, 1, [1, 0, 0]]]", { { 0, 0 }, { 9, 1, { 1, 0, 0 } } } },
    { "list", t.path("angles.txt"), { 0, 1.5, 3 } },
    { "list", t.path("rows.csv"), { { 0, 0 }, { 90, 1 } } },
  }) do
    t.equal(value({ type = case[1] }, "a=" .. case[2]), case[3], case[2])
  end
  t.equal(value({ type = "table" }, "a={normal={0, 0, 1}, 7=x}")[7], "x")
end)

t.once("geometries, grids and transfer functions are made from options", function()
  local expected = vox.parallel({ views = 3, detector = { 4, 5 } }).vectors
  local file = t.write("g.txt", "# the scan\nparallel{\n  views=3, # few\n  detector={4, 5},\n}\n")
  for _, words in ipairs({
    { "a=parallel{views=3, detector={4,5}}" },
    { "a=parallel", "a.views=3", "--a.detector", "4,5" },
    { "a=parallel{views=8, detector={4,5}}", "a.views=3" },
    { "a=" .. file },
  }) do
    t.equal(value({ type = "geometry" }, table.unpack(words)).vectors, expected)
  end
  t.equal(value({ type = "transfer" }, "a=bone").points, vox.transfer({ preset = "bone" }).points)
  t.equal(value({ type = "transfer" }, "a.points={0,0},{9,1}").points[2][1], 9)
  t.equal(value({ type = "grid" }, "a.size=2,3,4").size, { 2, 3, 4 })
  vox.volume({ size = { 4, 3, 2 }, spacing = 2 }):write(t.path("v.nrrd"))
  t.equal(value({ type = "grid" }, "a=" .. t.path("v.nrrd")).spacing, { 2, 2, 2 })
  t.equal(value({ type = "volume" }, "a=" .. t.path("v.nrrd"), "a.step=2").size, { 2, 2, 1 })
end)

t.once("text is never run, and what cannot be read says where", function()
  t.equal(value({ type = "list" }, "a={os.exit(9)}"), { "os.exit(9)" })
  for text, problem in pairs({
    ["{1, 2"] = "expected } at the end",
    ["1,,2"] = "expected a value at ',2'",
    ["{1]"] = "expected a value at ']'",
    ["a="] = "expected a value at the end",
    [("{"):rep(1000)] = "expected a value at '{{{{{{'",
  }) do
    t.equal({ literal.items(text) == nil, select(2, literal.items(text)) }, { true, problem })
  end
end)
