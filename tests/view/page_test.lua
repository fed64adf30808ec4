-- The viewer in Chromium: each action by mouse or key, against the same volume in Lua.
local f = require("view.fixtures")
local kit = require("voxkiln.kit")
local page = require("view.page")
local t = require("support.testing")
local vox = require("voxkiln")

local in_browser = vox.device().kind == "cpu" and t.case or type

local RED, YELLOW, GREEN, SPACE = 0, 1, 2, 3
local SIDES = { [RED] = { 1, 2 }, [YELLOW] = { 2, 3 }, [GREEN] = { 1, 3 } }

local function stage(pane)
  return ("#pane-%d .stage"):format(pane)
end

local function numbers_in(text)
  local list = {}
  for word in text:gmatch("%-?%d[%d.]*") do
    list[#list + 1] = tonumber(word)
  end
  return list
end

local function cursor()
  local voxel = {}
  for axis, pane in ipairs({ YELLOW, GREEN, RED }) do
    voxel[axis] = numbers_in(page.text(("#pane-%d output"):format(pane)))[1]
  end
  return voxel
end

-- For the fixtures' scan after a reset, whose 15 x 12 x 12 mm fill 96% of a pane.
local function pixels_per_mm(pane)
  local _, _, width, height = page.box(stage(pane))
  return 0.96 * math.min(width / 15, height / 12), width, height
end

-- The function that gives a voxel's place in a pane. z runs upwards.
local function placer(pane, zoom)
  local scale, width, height = pixels_per_mm(pane)
  local across, down = table.unpack(SIDES[pane])
  return function(voxel)
    local mm = { (voxel[1] - 14.5) / 2, (voxel[2] - 11.5) / 2, 5.5 - voxel[3] }
    local factor = scale * (zoom or 1)
    local x, y = width / 2 + mm[across] * factor, height / 2 + mm[down] * factor
    return { math.floor(x), math.floor(y) }
  end
end

local function place_of(pane, voxel)
  return placer(pane)(voxel)
end

-- Every voxel of the pane's slice must have the colour that `expected(x, y, z)` gives.
local function check_slice(pane, expected)
  local shown, voxel, place = page.picture(pane), cursor(), placer(pane)
  local across, down = table.unpack(SIDES[pane])
  for j = 0, ({ 30, 24, 12 })[down] - 1 do
    for i = 0, ({ 30, 24, 12 })[across] - 1 do
      voxel[across], voxel[down] = i, j
      t.near({ shown:get(table.unpack(place(voxel))) }, expected(table.unpack(voxel)), 1,
        "voxel " .. table.concat(voxel, " "))
    end
  end
end

local function greys(v, low, high)
  return function(x, y, z)
    local grey = 255 * math.max(0, math.min((v:get(x, y, z) - low) / (high - low), 1))
    return { grey, grey, grey }
  end
end

-- Runs what the button Lua gives, and returns its variables.
local function run_script(variables)
  page.click("#lua")
  local code = page.text("#lua-code")
  page.click("#lua-dialog button:last-child")
  local results = "return {inside=inside, slice=slice, picture=picture, scan=scan}"
  return assert(load(code .. results, code, "t", setmetatable(variables, { __index = _G })))()
end

local function check_space(variables)
  local picture = f.fetched(run_script(variables).picture)
  local mean, far = f.difference(page.picture(SPACE), picture)
  assert(mean < 1 and far < 0.04, ("off by %g, and %g of it far"):format(mean, far)) -- at edges
  local black = f.pixels(("\0"):rep(3 * picture.size[1] * picture.size[2]), picture.size)
  assert(f.difference(picture, black) > 2, "it is empty")
  return picture
end

local function is_changed(a, b)
  return f.difference(a, b) > 2
end

in_browser("three slices are linked by a click, the wheel, keys and a slider", function()
  local scan = f.scan()
  page.open(scan, { window = { 0, 255 } })
  t.equal(cursor(), { 15, 12, 6 })
  page.click(stage(RED), place_of(RED, { 21, 4, 6 }))
  t.equal(cursor(), { 21, 4, 6 })
  page.wheel(stage(RED), place_of(RED, { 3, 20, 6 }), 2)
  t.equal(page.text("#voxel") .. page.text("#world") .. page.text("#values"),
    ("voxel 3, 20, 4%sscan: %d"):format(page.text("#world"), scan:get(3, 20, 4)))
  t.near(numbers_in(page.text("#world")), kit.grid.to_world(scan.grid, { 3, 20, 4 }), 0.06)
  page.press("b", "ArrowDown", "f", "ArrowLeft")
  t.equal(page.text("#values"), "scan: " .. scan:get(3, 20, 2))
  page.set("#pane-1 input", 23)
  t.equal(cursor(), { 23, 4, 2 })
  for pane in pairs(SIDES) do
    check_slice(pane, greys(scan, 0, 255))
  end
  local at = place_of(GREEN, { 8, 0, 9 })
  page.hover(stage(GREEN), { at[1], at[2], key = "shift" })
  page.press("PageUp")
  t.equal(cursor(), { 8, 14, 9 })
end)

in_browser("slices zoom about the pointer, pan together, and reset; the ruler is in mm", function()
  local scan = f.scan()
  page.open(scan, { window = { 0, 255 } })
  local at, scale = place_of(RED, { 8, 8, 6 }), pixels_per_mm(RED)
  local function check_voxel_at(pane, place, voxel)
    page.hover(stage(pane), place)
    t.equal(numbers_in(page.text("#voxel")), voxel)
    t.equal(page.picture(pane):get(place[1] // 1, place[2] // 1), scan:get(table.unpack(voxel)))
  end
  page.wheel(stage(RED), { at[1], at[2], key = "control" }, -2)
  local voxel = scale / 2 * 1.25 ^ 2 -- pixels
  check_voxel_at(RED, { at[1] + 9 * voxel, at[2] }, { 17, 8, 6 })
  page.drag(stage(RED), at, { at[1] + 3 * voxel, at[2] + 2 * voxel })
  check_voxel_at(RED, at, { 5, 6, 6 })
  check_voxel_at(GREEN, { at[1], place_of(GREEN, { 0, 0, 6 })[2] }, { 5, 12, 6 })
  page.press("r")
  page.drag(stage(RED), { at[1], at[2], button = "right" }, { at[1], at[2] - 70 })
  check_voxel_at(RED, { at[1] + 6 * scale / 2 * 1.01 ^ 70, at[2] }, { 14, 8, 6 })
  page.click("#reset")
  page.click("[data-tool=ruler]")
  page.drag(stage(GREEN), place_of(GREEN, { 2, 0, 1 }), place_of(GREEN, { 26, 0, 6 }))
  t.near(numbers_in(page.text("#length")), { 13 }, 0.1)
  t.contains(page.text("#length"), " mm")
  page.click(stage(YELLOW), nil, 2)
  t.equal(page.value("document.querySelectorAll('.pane:not([hidden])').length"), 1)
end)

in_browser("the window and the threshold follow the histogram, and their Lua is right", function()
  local scan = f.scan()
  page.open(scan)
  local low, high = scan:min() - 0.5, scan:max() + 0.5 -- of the histograms
  local function at_value(value)
    return { 7 + (select(3, page.box("#histogram")) - 14) * (value - low) / (high - low), 20 }
  end
  page.drag("#histogram", at_value(222), at_value(180))
  page.drag("#histogram", at_value(100), at_value(120))
  t.near({ page.number("#low"), page.number("#high") }, { 30, 200 }, 1.5)
  page.set("#low", 40, "#high", 140)
  page.drag(stage(RED), { 100, 200, key = "control" }, { 250, 110 })
  t.equal({ page.number("#low"), page.number("#high") }, { 20, 220 })
  check_slice(RED, greys(scan, 20, 220))

  page.press("t")
  t.equal(page.number("#above"), scan:otsu())
  page.drag("#band", at_value(scan:otsu()), at_value(190))
  page.set("#at-most", 215)
  local mask, shown, place = scan:threshold({ above = 190, at_most = 215 }), page.picture(RED),
    placer(RED)
  for i = 0, 30 * 24 - 1 do
    local red, green = shown:get(table.unpack(place({ i % 30, i // 30, 6 })))
    t.equal(red > green, mask:get(i % 30, i // 30, 6) == 1)
  end
  t.near(numbers_in(page.text("#share")), { 100 * mask:count() / mask.voxels }, 0.01)
  page.set("#at-most", "", "#above", 120)
  check_space({ scan = scan })
  local made = run_script({ scan = scan })
  t.equal(made.inside, scan:threshold({ above = 120 }))
  t.equal(f.difference(made.slice, scan:picture({ z = 6, window = { 20, 220 } })), 0)
end)

in_browser("the 3D view turns, pans, zooms, clips, takes a transfer function and is saved",
  function()
    local scan = f.scan()
    page.open(scan)
    local first = check_space({ scan = scan })
    page.drag(stage(SPACE), { 100, 100 }, { 200, 150 })
    page.drag(stage(SPACE), { 100, 100, button = "middle" }, { 120, 90 })
    page.wheel(stage(SPACE), {}, 1)
    local moved = check_space({ scan = scan })
    t.contains(page.text("#lua-code"), "azimuth=-10,", "elevation=40,")
    page.set("#clip", 2, "#clip-depth", 0.02)
    local clipped = check_space({ scan = scan })
    t.contains(page.text("#lua-code"), "clip={normal={0, 0, 1}")
    page.drag("#transfer", { 20, 60 }, { 30, 58 })
    page.set("#point-color", "#2040ff", "#clarity", 1)
    local blue = check_space({ scan = scan })
    t.contains(page.text("#lua-code"), "{0.125, 0.251, 1}", "per=1,")
    assert(is_changed(first, moved) and is_changed(moved, clipped) and is_changed(clipped, blue))

    page.hover(stage(SPACE))
    page.press("c")
    page.click("#save")
    local planes, shown = {}, page.picture(SPACE)
    for channel = 1, 3 do
      planes[channel] = vox.read(page.download("scan_3D.png"), { channel = channel - 1 })
    end
    t.equal(planes[1].size, { shown.size[1], shown.size[2], 1 })
    for x = 80, shown.size[1] - 1 do -- beside the axes
      t.equal({ planes[1]:get(x, 150), planes[2]:get(x, 150), planes[3]:get(x, 150) },
        {
          shown:get(x, 150),
        })
    end
  end)

in_browser("a click on an object shows its row, and a click on a row goes to its object", function()
  local scan, labels = f.scan(), f.labels()
  local rows = labels:measure({ intensity = scan })
  page.open(scan, { overlay = labels, window = { 0, 255 } }, { 900, 900 })
  local expected = scan:picture({ z = 6, window = { 0, 255 }, overlay = labels, opacity = 0.5 })
  check_slice(RED, function(x, y)
    return { expected:get(x, y) }
  end)
  local function check_row(label)
    local cells = page.value("[...$('[aria-selected=true]').cells].map(e => e.textContent)")
    for k, name in ipairs(rows.columns) do
      local cell = rows[label][name]
      if type(cell) == "number" then
        t.near(tonumber(cells[k]), cell, 1e-5 * math.abs(cell), name)
      end
    end
  end
  page.click(stage(RED), place_of(RED, { 19, 14, 6 }))
  check_row(2)
  page.click("#objects th:nth-child(2) button")
  page.click("#objects tbody td")
  check_row(3)
  t.equal(cursor(), { 23, 4, 2 })
  page.click("#pane-3 button:last-child") -- from the top, where the first ball is leftmost
  local shown, at = page.picture(SPACE), nil
  for i = shown.size[1] * shown.size[2] - 1, 0, -1 do
    local x, y = i // shown.size[2], i % shown.size[2]
    at = math.max(shown:get(x, y)) > 100 and { x + 15, y } or at
  end
  page.click(stage(SPACE), at)
  check_row(1)
  t.equal(labels:get(table.unpack(cursor())), 1)
end)

in_browser("channels, masks and meshes are layers, and the page follows each new view", function()
  local scan, labels, mesh = f.scan(), f.labels(), f.mesh()
  local other, mask = vox.map("255 - a", { a = scan }, { dtype = "u8" }),
    labels:threshold({
      above = 1,
    })
  vox.write({ scan, other }, t.path("two.ome.tif"))
  page.open(t.path("two.ome.tif"), { window = { 0, 255 } })
  check_slice(YELLOW, function(...)
    return { other:get(...), scan:get(...), other:get(...) }
  end)
  page.wheel(stage(RED), {}, 2)

  page.view(scan, { window = { 0, 255 }, overlay = { mask, mesh } })
  page.wait_until("$('#layers li:nth-child(3)')")
  page.settle()
  page.hover(stage(RED), place_of(RED, { 19, 14, 4 }))
  local found = numbers_in(page.text("#values"))
  t.near(found, { scan:get(19, 14, 4), 1, 19.5 }, 0.15, "where the last view was")
  page.click("#layers li:nth-child(3) input")
  page.click("#layers li:nth-child(2) button")
  page.set("#colormap", "cyan", "#opacity", 1)
  check_slice(RED, function(...)
    return mask:get(...) == 1 and { 0, 255, 255 } or greys(scan, 0, 255)(...)
  end)
  page.set("#kind", "image")
  page.wait_until("!$('#threshold').closest('[hidden]')")

  page.view(mesh)
  page.wait_until("!$('#layers li:nth-child(2)')")
  page.settle()
  check_space({ mesh = mesh })
end)

in_browser("a patient is upright whichever way the voxels run", function()
  local scan = f.scan()
  local turned = t.volume({ 12, 30, 24 }, "u8", function(z, x, y)
    return scan:get(x, 23 - y, z)
  end):with({ spacing = { 1, 0.5, 0.5 }, direction = { { 0, 0, 1 }, { 1, 0, 0 }, { 0, -1, 0 } } })
  page.open(turned, { window = { 0, 255 } })
  local shown, place = page.picture(RED), placer(RED)
  for i = 0, 30 * 24 - 1 do
    t.equal(shown:get(table.unpack(place({ i % 30, i // 30, 6 }))), scan:get(i % 30, i // 30, 6))
  end
end)

in_browser("names from files stay text, in the page and in its Lua", function()
  local name = '<i id="made">]]"..error()..\\\n--\xff.nrrd'
  local scan, labels = f.scan(), f.labels()
  local cell = "<img src=x onerror=ran=1>"
  scan:write(t.path(name))
  local rows = vox.table({ { label = 2, [cell] = cell } }, { columns = { "label", cell } })
  page.open({
    { data = t.path(name), read = { stream = true } },
    {
      data = labels,
      name = cell,
      table = rows,
    },
  })
  t.equal(page.value("document.querySelectorAll('.pane:not([hidden])').length"), 1) -- streamed
  page.click(stage(RED), place_of(RED, { 21, 15, 6 }))
  t.equal(page.text("#layers button"), (name:gsub("\xff", "\u{fffd}")))
  for _, selector in ipairs({ "#objects-title", "#objects th + th", "#objects td + td" }) do
    t.equal(page.text(selector), cell)
  end
  t.equal(page.value("[!!$('#made'), !!$('img'), !!window.ran]"), { false, false, false })
  page.click("#lua")
  local reading = page.text("#lua-code"):match("\n(local scan = [^\n]*)")
  t.equal(assert(load(reading .. " return scan", "", "t", { vox = vox }))():load(), scan)
  t.equal(
    page.value(
      "performance.getEntriesByType('resource').every(e => e.name.startsWith(location.origin))"),
    true)
end)

in_browser("Continue lets a script go on", function()
  page.open(f.scan())
  page.value("setInterval(() => $('#resume').hidden || $('#resume').click(), 20)")
  local started = vox.clock()
  page.view(f.labels(), { wait = 100 })
  assert(vox.clock() - started < 100, "it was the time that ran out")
  page.wait_until("$('#notice').textContent.includes('has gone on')")
end)
