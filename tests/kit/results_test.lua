-- Typed results, and what is derived from them.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function declare(name, fields, result)
  local text =
  'local vox = require "voxkiln" vox.operation{name=%q, %s, run=function(v) return %s end}'
  t.write("mine/" .. name .. ".lua", text:format(name, fields, result))
end

local function shell(status, ...)
  return engine.run(status, { VOXKILN_PATH = "mine", ... })
end

engine.plain("the shell's files and columns come from the results, not from words", function()
  t.row({ 1, 2, 3 }):write(t.path("in.nrrd"))
  local results = [[results={{name="skeleton", type="volume", help="a table-like mesh of lines"},
    {name="length", type="number"}, {name="ends", type="integer"}}]]
  declare("thin", results, "v, 2.5, 4")
  shell(0, "thin", "in.nrrd", "out.nrrd", "out.csv")
  t.equal(vox.read(t.path("out.nrrd")), { 1, 2, 3 })
  t.equal(t.read(t.path("out.csv")), "length,ends\n2.5,4\n")
  t.contains(shell(2, "thin", "in.nrrd", "out.stl"), "for a table-like mesh of lines", ".nrrd")
  local page = shell(0, "help", "thin")
  t.contains(page, "a table-like mesh of lines, and a number, and a whole number")
end)

engine.plain("a declaration that has only `returns` keeps its form", function()
  t.row({ 1, 2, 3 }):write(t.path("in.nrrd"))
  declare("counted", 'returns="a mask, and their count"', "v, 7")
  shell(0, "counted", "in.nrrd", "out.nrrd", "out.csv")
  t.equal(t.read(t.path("out.csv")), "count\n7\n")
  t.contains(shell(2, "counted", "in.nrrd"), "needs a file to write")
  declare("both", 'returns="the low, and the high"', "1, 3")
  t.equal(shell(0, "both", "in.nrrd"), "1\n3\n")
  declare("skeleton", 'returns="a skeleton"', "v + 1")
  shell(0, "skeleton", "in.nrrd", "bones.nrrd")
  t.equal(vox.read(t.path("bones.nrrd")), { 2, 3, 4 })
end)

t.once("a mistaken result is refused where it is declared", function()
  for phrase, results in pairs({
    ["result 1 of wrong has the type mask; write volume"] = { "mask" },
    ["result 2 of wrong needs a type"] = { "volume", { name = "count" } },
    ["unknown field typ"] = { { typ = "volume" } },
    ["the results of wrong must be a list"] = { type = "volume" },
  }) do
    t.fails(function()
      vox.operation({ name = "wrong", results = results, run = print })
    end, phrase)
  end
end)

engine.plain("help --json has every declaration, for a JSON reader", function()
  declare("quoted",
    [[summary='a "b"\n\\ \u{b5}m', options={limit={type="number", default=-math.huge}}]], "v")
  t.write("all.json", shell(0, "help", "--json"))
  local check = [==[
import json, math
ops = {op["name"]: op for op in json.load(open("all.json"))["operations"]}
label, quoted, kernel = ops["label"], ops["quoted"], ops["kernel"]
results = [(r["name"], r["type"]) for r in label["results"]]
assert results == [("labels", "volume"), ("count", "integer")]
assert label["options"]["connectivity"]["default"] == 3
assert label["method_of"] == ["volume"]
assert ops["write"]["results"] == []
assert ops["area"]["options"] == {}
assert ops["volume"]["inputs"] == []
assert kernel["options"]["params"]["default"] == {}
assert ops["table"]["options"]["columns"]["default"] == []
assert quoted["summary"] == 'a "b"\n\\ \u00b5m'
assert quoted["results"][0]["type"] == "any"
assert quoted["options"]["limit"]["default"] == -math.inf
print(len(ops))]==]
  local count = #require("voxkiln.declare.registry").names() + 1
  local command = ("cd %s && python3 -c %s"):format(t.quote(t.path()), t.quote(check))
  t.equal({ t.shell(command) }, { 0, count .. "\n" })
  t.contains(shell(1, "help", "--json", "lable"), "did you mean label?")
end)
