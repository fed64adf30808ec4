local t = require("support.testing")
local vox = require("voxkiln")

local function sample()
  return vox.table({
    { label = 1, volume = 2.5, name = "näh" },
    { label = 20, volume = 0 / 0, ok = false },
    { label = 3, volume = 1e-7, name = "b\nc" },
  }, { columns = { "volume" } })
end

t.once("rows, columns and length", function()
  local rows = sample()
  t.equal({ #rows, rows[2].label, rows[2].ok }, { 3, 20, false })
  t.equal(rows.columns, { "volume", "label", "name", "ok" })
  t.equal(rows:column("label"), { 1, 20, 3 })
  assert(rows[0] == nil and rows[4] == nil and rows[2].name == nil)
  rows[1].label = 99
  t.equal(rows[1].label, 1, "a row is a copy")
  t.equal(vox.table({ rows[1] }).columns, { "volume", "label", "name" })
  t.equal(#vox.table({}), 0)
end)

t.once("with adds values, lists and functions, and leaves the table alone", function()
  local rows = sample()
  local more = rows:with({
    file = "a.tif",
    label = { 7, 8, 9 },
    small = function(row)
      return row.label < 10
    end,
  })
  t.equal(more.columns, { "volume", "label", "name", "ok", "file", "small" })
  t.equal(more:column("small"), { true, false, true })
  t.equal({ more[3].file, more[3].label, rows[3].label }, { "a.tif", 9, 3 })
  t.equal(vox.with(rows, { n = false })[1].n, false)
end)

t.once("concat, where and sort", function()
  local all = vox.concat({ sample(), vox.table({}), vox.table({ { label = 3, extra = 1 } }) })
  t.equal(all:column("label"), { 1, 20, 3, 3 })
  assert(all[4].extra == 1 and all[4].volume == nil and all[1].extra == nil)
  t.equal(all:sort({ by = "volume" }):column("label"), { 3, 1, 20, 3 })
  t.equal(all:sort({ by = "label", descending = true })[3].extra, 1)
  local odd = all:where(function(row)
    return row.label % 2 == 1
  end)
  t.equal(odd:column("label"), { 1, 3, 3 })
  t.equal(#vox.concat({}), 0)
end)

t.once("join matches rows, and keeps one of two equal columns", function()
  local other = vox.table({ { label = 20, volume = 0 / 0, name = "x", mean = 4 }, { label = 5 } })
  local both = sample():join(other)
  t.equal(both.columns, { "volume", "label", "name", "ok", "mean", "name_2" })
  assert(#both == 3 and both[2].mean == 4 and both[2].name_2 == "x" and both[1].mean == nil)
end)

t.once("it prints in columns, and long tables are cut in the middle", function()
  t.equal(
    tostring(sample()),
    "volume  label  name     ok\n   2.5      1  näh\n   nan     20        false\n"
    .. " 1e-07      3  b c\n3 rows"
  )
  t.equal(tostring(sample()[1]), "{volume = 2.5, label = 1, name = näh}")
  local rows = {}
  for i = 1, 1000 do
    rows[i] = { [("a"):rep(60)] = i, [("b"):rep(60)] = -i }
  end
  local text = tostring(vox.table(rows)):gsub(" +", " ")
  t.contains(text, " 10\n ...\n 991\n", " 1000\n\nbbb", "-1000\n1000 rows")
end)

t.once("mistakes are named", function()
  for phrase, call in pairs({
    ["did you mean volume?"] = { vox.column, sample(), "volme" },
    ["unit= does not apply"] = { vox.write, sample(), t.path("t.csv"), { unit = "mm" } },
    ["row 1 must be like"] = { vox.table, { 1, 2 } },
    ["columns must be named"] = { vox.table, { { 1, 2 } } },
    ["a in row 1 must be a number"] = { vox.table, { { a = {} } } },
    ["has 1 values, but the table has 3 rows"] = { vox.with, sample(), { a = { 1 } } },
    ["item 1 must be from measure"] = { vox.concat, { {} } },
    ["more than one row whose label is 1"] = {
      vox.join,
      sample(),
      vox.concat({ sample(), sample() }),
    },
  }) do
    t.fails(function()
      call[1](table.unpack(call, 2))
    end, phrase)
  end
end)

local function awkward()
  return vox.table({
    { text = '=1+"2"', n = 0.1, ["a,b"] = true },
    { text = "two,\nlines\\", n = -1 << 60 },
    { text = " -x\xff", n = 1 / 0 },
  })
end

t.once("in CSV, numbers round-trip and text stays text", function()
  awkward():write(t.path("t.csv"))
  t.equal(
    t.read(t.path("t.csv")),
    '"a,b",n,text\ntrue,0.1,"\'=1+""2"""\n,-1152921504606846976,"two,\nlines\\"\n,inf,"\' -x\xff"\n'
  )
  awkward():write(t.path("t.csv"), { guard = false })
  t.contains(t.read(t.path("t.csv")), ',"=1+')
  vox.table({}, { columns = { "a", "b" } }):write(t.path("t.csv"))
  t.equal(t.read(t.path("t.csv")), "a,b\n")
end)

t.once("JSON is valid whatever the cells hold", function()
  awkward():write(t.path("t.json"))
  t.equal(
    t.read(t.path("t.json")),
    '[\n{"a,b": true, "n": 0.1, "text": "=1+\\"2\\""},\n'
    .. '{"a,b": null, "n": -1152921504606846976, "text": "two,\\u000alines\\\\"},\n'
    .. '{"a,b": null, "n": null, "text": " -x\u{fffd}"}\n]\n'
  )
end)

t.once("group counts and sums the rows of each value", function()
  local cells = vox.table({
    { well = "B", day = 2, size = 9, alive = true },
    { well = "A", day = 1, size = 2, alive = false },
    { day = 1, size = 5 },
    { well = "A", day = 1.0, size = 0 / 0, alive = true },
    { well = "A", day = 0, size = 7, alive = true },
    { well = "B", day = 2, size = math.maxinteger },
  })
  local wells = cells:group({ by = "well", sum = { "size", "alive" }, mean = "size", min = "size" })
  t.equal(wells.columns, { "well", "count", "size_sum", "alive_sum", "size_mean", "size_min" })
  t.equal({ wells[1].well, wells[2].well, wells[3].well == nil }, { "A", "B", true })
  t.equal({ wells:column("count"), wells:column("alive_sum") }, { { 3, 2, 1 }, { 2, 1, 0 } })
  t.equal(wells:column("size_sum"), { 9, 2.0 ^ 63, 5 })
  t.equal({ wells[1].size_mean, wells:column("size_min") }, { 4.5, { 2, 9, 5 } })
  local both = cells:group({ by = "well,day", max = "size" })
  t.equal({ both:column("day"), both:column("count") }, { { 0, 1, 2, 1 }, { 1, 2, 2, 1 } })
  t.equal(both:column("size_max"), { 7, 2, math.maxinteger, 5 })
  t.fails(function() cells:group({ by = "day", sum = "well" }) end, "row 1 is 'B', not a number")
  t.fails(function() cells:group({ by = "wel" }) end, "did you mean well?")
  t.fails(function() wells:group({ by = "count" }) end, "two columns called count")
  local path = t.write("cells.csv", "well,size\nB,1\nA,2\nB,4\n")
  local _, printed = t.voxkiln({ "group", path, "by=well", "sum=size" })
  t.equal(printed, 'well,count,size_sum\n"A",1,2\n"B",2,5\n')
end)
