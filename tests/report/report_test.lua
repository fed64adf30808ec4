local engine = require("support.engine")
local t = require("support.testing")
local vox = require("voxkiln")

local function page_of(...)
  vox.report({ title = "A test", script = false }):add(...):write(t.path("report.html"))
  return t.read(t.path("report.html"))
end

local function bar_counts(item)
  local counts = {}
  for count in page_of(item):gmatch("<title>%S+ to %S+: (%d+)</title>") do
    counts[#counts + 1] = tonumber(count)
  end
  return counts
end

t.case("a picture is in the page as its PNG, even once it is freed", function()
  for width = 1, 6 do -- for each padding of base64
    local picture = t.row({ 1, 5, 2 }):picture({ zoom = width })
    picture:write(t.path("alone.png"))
    local report = vox.report({ title = "", content = { picture } })
    picture:free()
    report:write(t.path("report.html"))
    local _, encoded = t.shell("base64 -w0 " .. t.quote(t.path("alone.png")))
    t.contains(t.read(t.path("report.html")), ('src="data:image/png;base64,%s"'):format(encoded))
  end
end)

t.once("a list, a column and a volume of the same numbers give the same bars", function()
  local numbers, rows = { 0 / 0, math.huge }, { { other = 1 } }
  for i = 0, 120 do
    numbers[#numbers + 1] = i / 100 - 0.1 -- many lie on an edge, or within rounding of one
    rows[#rows + 1] = { n = numbers[#numbers] }
  end
  local v = t.row(numbers, "f64")
  local expected = v:histogram({ bins = 10, range = { 0, 1 } })
  t.equal(bar_counts({ histogram = v, bins = 10, range = { 0, 1 } }), expected)
  t.equal(bar_counts({ histogram = numbers, bins = 10, range = { 0, 1 } }), expected)
  local item = { histogram = vox.table(rows), column = "n", bins = 10, range = { 0, 1 } }
  t.equal(bar_counts(item), expected)
end)

t.once("bars are as high as their counts, also with nothing or one value to count", function()
  local function heights(item)
    local page, list = page_of(item), {}
    assert(not page:match("<svg.*</svg>"):find("[^%a]nan"), "a coordinate is NaN")
    for height in page:gmatch('<rect [^>]*height="([%d.]+)"') do
      list[#list + 1] = tonumber(height)
    end
    return list
  end
  local bars = heights({ histogram = { 0, 3, 3, 3, 3 }, bins = 3 })
  t.near({ bars[1] / bars[3], bars[2] }, { 0.25, 0 }, 1e-3)
  bars = heights({ histogram = { 0, 3, 3, 3, 3 }, bins = 3, log = true })
  assert(bars[1] > bars[3] / 4 and bars[1] < bars[3] and bars[2] == 0)
  t.equal(heights({ histogram = {}, log = true }), { 0 })
  t.equal(bar_counts({ histogram = { 1e300, 1e300 }, bins = 1 }), { 2 })
end)

t.once("no text becomes markup, and the page is UTF-8 whatever it is given", function()
  local text = '</script><x-made a="b">&\xff\0'
  local script = t.write("<x-made>.lua", text)
  vox
    .report({ title = text, script = script, options = { [text] = { text } } })
    :add(text, { heading = text }, { code = text }, { facts = { { text, text } } })
    :add({ picture = t.row({ 1 }):picture(), caption = text })
    :add({ histogram = { 1 }, label = text, caption = text })
    :add({ table = vox.table({ { [text] = text } }), caption = text })
    :write(t.path("report.html"))
  local page = t.read(t.path("report.html"))
  assert(utf8.len(page) and not page:find("<x%-made") and not page:find('a="b"'))
  t.equal(select(2, page:gsub("</script>", "")), 1)
  t.contains(page, "<h1>&lt;/script&gt;&lt;x-made a=&quot;b&quot;&gt;&amp;\u{fffd}\u{fffd}</h1>")
end)

t.once("a long table has one page of markup, and all of its rows as text", function()
  local rows = {}
  for i = 1, 1000 do
    rows[i] = { id = i, note = i == 1000 and "two\nlines\tand a tab" or nil, unwanted = "hidden!" }
  end
  local page = page_of({ table = vox.table(rows), columns = { "note", "id" } })
  t.equal(select(2, page:gsub("<tr>", "")), 21)
  t.contains(page, "1 to 20 of 1000", "\t999\ntwo lines and a tab\t1000\n</div>")
  assert(not page:find("hidden!"))
end)

engine.plain("a report names the script, its options and the versions", function()
  t.write("helper.lua", 'return function(o) require("voxkiln").report(o):write("r.html") end')
  t.write(
    "main.lua",
    [[-- a remark of main's
    require("helper"){title="x", script=arg[1] ~= "secret", options={h=0.1 + 0.2, at={1, b="c"}}}]]
  )
  engine.run(0, { "run", "main.lua", "it's" })
  local page = t.read(t.path("r.html"))
  t.contains(page, "a remark of main's", [[main.lua 'it'\''s']], "<dd>" .. vox.version .. "</dd>")
  t.contains(page, "<dd>0.30000000000000004</dd>", "<dd>{1, b=c}</dd>", "(cpu)")
  engine.run(0, { "run", "main.lua", "secret" })
  page = t.read(t.path("r.html"))
  assert(not page:find("a remark") and not page:find("secret"))
end)

t.once("a wrong item is named, and adds nothing", function()
  local report, rows = vox.report({ title = "x", content = { "one" } }), vox.table({ { a = "b" } })
  for _, wrong in ipairs({
    { t.row({ 1 }), "item 3 must be text", "v:picture{}" },
    { { headng = "x" }, "did you mean heading?" },
    { { text = "x", caption = "y" }, "item 3 has the unknown field caption" },
    { { picture = "a.png" }, "picture of item 3 must be a picture" },
    { { facts = { "a", 1 } }, "fact 1 must be {name, value}" },
    { { table = rows, columns = { "c" } }, "no column c" },
    { { histogram = rows }, "needs column=, one of a" },
    { { histogram = rows, column = "a" }, "value 1 is 'b'" },
    { { histogram = { 1 }, bins = 0 }, "from 1 to 1024" },
    { { histogram = { -1e308, 1e308 } }, "give a range=" },
  }) do
    t.fails(function()
      report:add("two", wrong[1])
    end, table.unpack(wrong, 2))
  end
  t.equal(tostring(report), "report 'x' of 1 item")
  for phrase, fields in pairs({
    ["item 2 must be text"] = { content = { [1] = "a", [3] = "c" } },
    ["put heading= inside one"] = { content = { heading = "x" } },
    ["cannot read the script"] = { script = t.path("none.lua") },
  }) do
    fields.title = "x"
    t.fails(function()
      vox.report(fields)
    end, phrase)
  end
  t.fails(function()
    report:write(t.path("report.pdf"))
  end, ".html")
end)
