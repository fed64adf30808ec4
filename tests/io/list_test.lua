-- Lists in text files, and text under other locales.
local engine = require("support.engine")
local files = require("io.files")
local t = require("support.testing")

t.once("angles are the same however they were saved", function()
  for _, text in ipairs({
    "0\n22.5\n45\n",
    "  0.00\r\n  22.50\r\n  45.00\r\n\r\n",
    "0, 22.5, 45",
    "0,22.5,45",
    "0,0\t22,5\t45,0\n",
    "0;22,5;45",
    "0\n22,5\n45\n",
    "0,00\n22,50\n45,00\n",
    '"0"\n"22,5"\n"45.0"\n',
    "#ANGLES\nangle\n0 # the first\n22.5\n45",
    "\u{feff}0\r22.5\r45",
    files.utf16("0\r\n22.5\r\n45\r\n"),
  }) do
    t.equal(files.read("a.TLT", text), { 0, 22.5, 45 }, text)
  end
  t.equal(files.read("a.txt", "0,0\n90,1\n"), { { 0, 0 }, { 90, 1 } })
  t.equal(files.read("a.txt", '"a #1.tif"\nb#2.tif'), { "a #1.tif", "b#2.tif" })
end)

t.once("a list with a hole, or with doubtful commas, is refused", function()
  files.refuses("a.txt", "0\n#N/A\n45\n", "line 2 has #N/A")
  files.refuses("a.txt", "0,#DIV/0!,45\n", "line 1 has #DIV/0!")
  files.refuses("a.txt", "# nothing\n", "it is empty")
  t.equal(files.read("a.txt", "NaN\n1\n"), { "NaN", 1 }, "a missing value is no heading")
  files.refuses("a.txt", "0,,45\n", "line 1 has an empty field")
  files.refuses("a.txt", "0,0 22,5 45,0\n", "write decimals with a point")
end)

engine.plain("a word among the numbers is what gets the blame, and not the heading", function()
  t.write("a.csv", "angle\n0\nn/a\n45\n90\n")
  t.contains(engine.run(1, { "parallel", "angles=a.csv", "detector=2,2" }), "angle 2", "'n/a'")
end)

engine.plain("the shell reads a list in the same way", function()
  t.write("a.tlt", files.utf16("0,0\t22,5\t45,0\r\n"))
  engine.run(0, { "parallel", "g.txt", "angles=a.tlt", "detector=4,4" })
  engine.run(0, { "parallel", "clean.txt", "angles=0,22.5,45", "detector=4,4" })
  t.equal(t.read(t.path("g.txt")), t.read(t.path("clean.txt")))
  t.write("a.txt", "0,0\n22,5\n45,0\n")
  t.contains(engine.run(1, { "parallel", "angles=a.txt", "detector=4,4" }), "a decimal has a point")
  t.write("a.txt", "0\n#N/A\n45\n")
  t.contains(engine.run(2, { "parallel", "angles=a.txt", "detector=4,4" }), "line 2 has #N/A")
end)

-- In this locale I is not the capital of i, and a byte of the letter sharp s is a control code.
engine.plain("the locale changes neither names nor text", function()
  local folder = t.path("locales")
  local make = "mkdir %s && localedef -i tr_TR -f ISO-8859-9 %s/tr"
  if t.shell(make:format(t.quote(folder), t.quote(folder))) ~= 0 then
    t.skip("needs the sources of the locales")
  end
  t.row({ 1, 2 }, "u8"):write(t.path("S.TIF"))
  local script = 'assert(vox.read("S.TIF"):get(1, 0, 0) == 2) '
    .. 'vox.table{{a="Gr\u{f6}\u{df}e"}}:write("a.json")'
  engine.run(0, { "-e", script, LOCPATH = folder, LC_ALL = "tr" })
  t.contains(t.read(t.path("a.json")), '"Gr\u{f6}\u{df}e"')
end)
