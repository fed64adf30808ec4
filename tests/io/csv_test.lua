-- Reading CSV.
local engine = require("support.engine")
local files = require("io.files")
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

t.once("separators, decimal commas and encodings change nothing", function()
  local semicolons = "Gr\u{f6}\u{df}e, mm;n\r\n1,5;-2\r\n1,250;3\r\n"
  for _, text in ipairs({
    '"Gr\u{f6}\u{df}e, mm",n,,\n1.5,-2,,\n1.250,3,,\n',
    semicolons,
    "sep=;\n" .. semicolons,
    semicolons .. "\0\0",
    files.utf16((semicolons:gsub(";", "\t"))),
    files.utf16(semicolons, ">"),
  }) do
    local found = files.remarked(nil, "t.csv", text)
    t.equal(found.columns, { "Gr\u{f6}\u{df}e, mm", "n" })
    t.equal({ found:column(found.columns[1]), found:column("n") }, { { 1.5, 1.25 }, { -2, 3 } })
  end
  t.equal(files.read("t.tsv", "a\tb\n1\t\n\t2.5\n")[2].b, 2.5)
  t.equal(read("a,b,\n1,2,\n").columns, { "a", "b" })
  t.equal(read("a;b,c\n1,2\n").columns, { "a;b", "c" })
  t.equal(read("a,\tb\n1,\t2\n"):column("b"), { 2 })
end)

t.once("what may be misread is pointed out", function()
  files.remarked("no values, which are kept; the first is row 2", "t.csv", "a,b\n1,2\n,\n")
  files.remarked("one column, though row 1", "t.tsv", "Report\na\tb\n1\t2\n")
  files.remarked("one column, though row 2", "t.csv", "Report\nof May\na;b\n1;2\n")
  files.remarked(nil, "t.csv", 'name\n"a;b"\n')
  files.remarked("is not UTF-8", "t.csv", "a\nGr\xf6\xdfe\n")
  files.remarked("1.234 in row 1, which is read as a decimal", "t.csv", "a;b\n1.234;2\n")
  files.remarked("the numbers of b, such as 1,5, stay text", "t.csv", 'a,b\n1,"1,5"\n')
end)

t.once("numbers are written back as they were, and still are numbers", function()
  local found = read("id,n\n2024.10,3\n007,1\n1E5,4\n2024.1,2\n12345678901234567890123,5\n")
  t.equal({ found[2].id, found[3].id }, { 7, 1e5 })
  found:sort({ by = "n" }):with({ n = 0 }):write(t.path("out.csv"))
  t.equal(t.read(t.path("out.csv")),
    "id,n\n007,0\n2024.1,0\n2024.10,0\n1E5,0\n12345678901234567890123,0\n")
  read("a;b\n1,50;2\n"):write(t.path("out.csv"))
  t.equal(t.read(t.path("out.csv")), "a,b\n1.50,2\n")
end)

t.once("what is not CSV is refused", function()
  for text, problem in pairs({
    [""] = "it is empty",
    ["a\0b\0"] = "it is not UTF-8 text",
    ["a,a\n"] = "two of its columns have the same name",
    ['"a\n'] = "its names have a stray quote",
    ["a,b\n1,2\n1,2,3\n"] = "row 2 has 3 fields, but the first line names 2",
    ["a\tb\n1,234\t2\n"] = "row 1 has 1,234, which may be a decimal or thousands",
    ["a;b\n1.234;2,5\n"] = "row 1 has 1.234, which may be a decimal or thousands",
    ["a\n1,5\n"] = "row 1 has 2 fields, but the first line names 1; remove any title",
    ['a\n"x"y\n'] = "row 1 has a stray quote",
  }) do
    t.fails(function()
      read(text)
    end, "t.csv: " .. problem)
  end
end)
