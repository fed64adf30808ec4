-- Reading CSV.
local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function read(text)
  return vox.read(t.write("t.csv", text))
end

t.once("a table comes back as it was written", function()
  local cells = { 1, 0.1, -1e300, math.huge, 0 / 0, true, "007", "", 'a "b",\r\nc', "=1+1", "µm" }
  local rows = {}
  for i, cell in ipairs(cells) do
    rows[i] = { ["a, b"] = cell, other = i % 2 == 0 and i or nil }
  end
  vox.table(rows):write(t.path("t.csv"))
  local back = vox.read(t.path("t.csv"))
  t.equal({ back.columns, back:column("a, b") }, { { "a, b", "other" }, cells })
  t.equal({ back[1].other == nil, back[2].other }, { true, 2 })
end)

t.once("a spreadsheet's file is read", function()
  local found = read("\u{feff}label,2024,ok\r\n1, 2.5,TRUE\r\n\r\n0x1F,,no")
  t.equal({ #found, found.columns }, { 2, { "label", "2024", "ok" } })
  t.equal(
    { found[1]["2024"], found[1].ok, found[2].label, found[2].ok },
    { 2.5, true, "0x1F", "no" }
  )
  t.equal(#read("a,b"), 0)
end)

t.once("spaces around fields and lines of spaces change nothing", function()
  local found = read(' a , "b"\n  \n 1 , "x "\n2,y \n \t')
  t.equal({ found.columns, found:column("a") }, { { "a", "b" }, { 1, 2 } })
  t.equal(found:column("b"), { "x ", "y" })
end)

engine.plain("numbers that came as text are pointed out", function()
  for text, warning in pairs({
    ['a,b\n1,x\n"1,250.5",y\n'] = "the column a has text among its numbers, first in row 2",
    ['"a","b"\n"1","x"\n'] = "the numbers of a are in quotes",
  }) do
    t.write("t.csv", text)
    t.contains(engine.run(0, { "-e", "vox.read 't.csv'" }), warning)
  end
  t.write("t.csv", 'a,b\n1,"007"\n')
  t.equal(engine.run(0, { "-e", "vox.read 't.csv'" }), "")
end)

t.once("what is not CSV is refused", function()
  for text, problem in pairs({
    [""] = "it is empty",
    ["\xff\xfea\0"] = "it is not UTF-8 text",
    ["a,a\n"] = "two of its columns have the same name",
    ['"a\n'] = "its names have a stray quote",
    ["a,b\n1,2\n1,2,3\n"] = "row 2 has 3 fields, but the first line names 2",
    ["a;b\n1;2\n"] = "it has semicolons between its fields",
    ['"a, b"\t"c"\n1\t2\n'] = "it has tabs between its fields",
    ['a\n"x"y\n'] = "row 1 has a stray quote",
  }) do
    t.fails(function()
      read(text)
    end, "t.csv: " .. problem)
  end
end)
