-- Reports in a real browser.
local open_browser = require("support.browser")
local t = require("support.testing")
local vox = require("voxkiln")

local function in_browser(name, body)
  if vox.device().kind == "cpu" then
    t.large(name, body)
  end
end

local function show(fields)
  vox.report(fields):write(t.path("report.html"))
  return open_browser(t.path("report.html"))
end

local function column(browser, number)
  local cells = "[...document.querySelectorAll('td:nth-child(%d)')].map(e => e.textContent).join()"
  return browser:value(cells:format(number))
end

in_browser("a click sorts numbers by value and text naturally, with gaps last", function()
  local rows = vox.table({
    { id = 1, name = "slice 10", n = 9, big = (1 << 62) + 1 },
    { id = 2, name = "slice 9", n = 0 / 0, big = 1 << 62 },
    { id = 3, n = -math.huge, big = 1.5 },
    { id = 4, name = "Apple", n = 10.5, big = -(1 << 62) },
    { id = 5, name = "zebra", big = (1 << 62) - 1 },
    { id = 6, name = "slice 9", n = 1e-7, big = 1e30 },
  }, { columns = { "id", "name", "n", "big" } })
  local browser <close> = show({ title = "Sorting", content = { rows } })
  for _, step in ipairs({
    { 3, "3,6,1,4,2,5" },
    { 3, "4,1,6,3,2,5" },
    { 2, "4,6,2,1,5,3" }, -- the tie keeps the order from before
    { 4, "4,3,5,2,1,6" },
  }) do
    browser:click(("th:nth-child(%d) button"):format(step[1]))
    t.equal(column(browser, 1), step[2])
  end
end)

in_browser("a table of 200,000 rows sorts, turns pages and filters", function()
  local rows, by_value = {}, {}
  for i = 1, 200000 do
    rows[i] = { id = i, value = i * 7919 % 200000 }
    by_value[rows[i].value + 1] = i
  end
  local browser <close> = show({ title = "Long", content = { vox.table(rows) } })
  browser:click("th:nth-child(2) button")
  t.equal(column(browser, 1), table.concat(by_value, ",", 1, 20))
  browser:click("[data-turn=last]")
  browser:click("[data-turn=back]")
  t.equal(column(browser, 1), table.concat(by_value, ",", 199961, 199980))
  t.equal(browser:value("document.querySelector('output').value"), "199961 to 199980 of 200000")
  browser:click("input")
  browser:type("199999")
  t.equal(column(browser, 2), ("%d,199999"):format(rows[199999].value))
  browser:type("x")
  t.equal(browser:value("document.querySelector('output').value"), "no row matches")
end)

in_browser("text stays text wherever it is put, and pictures decode", function()
  local text = [[</script></title></div><i id="made" a='b'>&amp; <!-- <script>ran = 1</script> é]]
  local browser <close> = show({
    title = text,
    script = t.write('<i id="made">.lua', text),
    options = { [text] = text },
    content = {
      text,
      { heading = text },
      { code = text },
      { facts = { { text, text } } },
      { picture = t.row({ 1, 2, 3 }):picture({ zoom = 5 }), caption = text },
      { histogram = { 1 }, label = text },
      { table = vox.table({ { [text] = text } }), caption = text },
    },
  })
  browser:click("th button")
  local places = "title h1 p h2 code dt dd figcaption svg>text:last-child h3 th td details>pre"
  for selector in (places .. " footer>dl>div>dt footer>dl>div>dd"):gmatch("%S+") do
    t.equal(browser:value(("document.querySelector('%s').textContent"):format(selector)), text)
  end
  t.equal(
    browser:value("[document.querySelector('i'), window.ran, document.scripts.length]"),
    ",,1"
  )
  t.equal(browser:value("[document.images[0].naturalWidth, document.images[0].alt]"), "15," .. text)
end)
