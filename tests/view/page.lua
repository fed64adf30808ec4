-- The viewer's page in Chromium. This process is also its server, and serves it while it waits.
local address = require("voxkiln.front.view.address")
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local json = require("voxkiln.io.formats.json")
local open_browser = require("support.browser")
local t = require("support.testing")
local view = require("voxkiln.front.view")
local vox = require("voxkiln")

local page = {}

local MODIFIERS = { control = 2, shift = 8 }
local BUTTONS = { left = 1, right = 2, middle = 4 }

-- It counts what goes wrong in the page, and whether a frame has passed since the last action.
local WATCH = [[
  window.problems = [];
  addEventListener("error", (e) => problems.push(e.message));
  addEventListener("unhandledrejection", (e) => problems.push(String(e.reason)));
  addEventListener("securitypolicyviolation", (e) => problems.push(e.blockedURI));
  window.$ = (selector) => document.querySelector(selector);
  window.waitForFrames = () => {
    window.isDrawn = false;
    requestAnimationFrame(() => requestAnimationFrame(() => (window.isDrawn = true)));
  };]]

local browser, folder
local visits = 0

local function call(method, params)
  return browser:call(method, json.encode(params):sub(2, -2))
end

local function decode(base64, path)
  local encoded = t.write("encoded.txt", base64)
  t.equal(t.shell(("base64 -d %s >%s"):format(t.quote(encoded), t.quote(path))), 0)
end

-- There is one browser, until the program ends.
local function start()
  folder = select(2, t.shell("mktemp -d")):match("[^\n]+")
  page.ending = setmetatable({}, {
    __gc = function()
      do
        local _ <close> = browser
      end
      t.shell("rm -rf " .. t.quote(folder))
    end,
  })
  browser = open_browser(nil, folder)
  browser:call("Page.enable", "")
  call("Page.addScriptToEvaluateOnNewDocument", { source = WATCH })
  call("Page.setDownloadBehavior", { behavior = "allow", downloadPath = folder })
end

function page.value(expression)
  local text = browser:value(("JSON.stringify([%s])"):format(expression))
  return c_module("zarr").decode_json(text)[1]
end

function page.text(selector)
  return page.value(("$(%q).textContent"):format(selector))
end

function page.number(selector)
  return tonumber(page.value(("$(%q).value"):format(selector)))
end

function page.wait_until(condition)
  local last = core.seconds() + 120
  while browser:value(("!!(window.$ && %s)"):format(condition)) ~= "true" do
    assert(core.seconds() < last, "the page never had " .. condition)
    view.attend(0.03)
  end
end

-- Until every picture is its last and finest, and every answer is shown.
function page.settle()
  for _ = 1, 2 do -- an answer may begin something new in the frame after it
    browser:value("waitForFrames()")
    page.wait_until("isDrawn && !$('[aria-busy=true]')")
  end
  t.equal(page.value("problems"), {})
  t.equal(page.value("[...document.querySelectorAll('.problem')].map(e => e.textContent).join('')"),
    "")
end

function page.resize(width, height)
  call("Emulation.setDeviceMetricsOverride",
    {
      width = width,
      height = height,
      deviceScaleFactor = 1,
      mobile = false,
    })
end

-- vox.view without its words.
function page.view(layers, options)
  local shown = _G.print
  options = options or {}
  options.wait, _G.print = options.wait or false, type
  local ok, problem = pcall(vox.view, layers, options)
  _G.print = shown
  assert(ok, problem)
end

-- Shows the layers in a fresh page.
function page.open(layers, options, size)
  if not browser then
    start()
  end
  page.view(layers, options)
  page.resize(table.unpack(size or { 900, 760 }))
  visits = visits + 1
  local url = address.url(view.server()) .. "?visit=" .. visits
  browser:value(("setTimeout(() => location.assign(%q))"):format(url))
  -- The tab answers nothing until it has the document, so meanwhile only the browser is asked.
  local session, last = browser.session, core.seconds() + 120
  browser.session = nil
  repeat
    view.attend(0.03)
  until browser:call("Target.getTargets", ""):find(url, 1, true) or core.seconds() > last
  browser.session = session
  page.wait_until("$('#layers li') && $('.pane[aria-busy]')")
  page.settle()
end

-- The left, top, width and height of an element.
function page.box(selector)
  return table.unpack(page.value(([[(e => (e.scrollIntoView({block: "nearest"}),
    (b => [b.x, b.y, b.width, b.height])(e.getBoundingClientRect())))($(%q))]]):format(selector)))
end

-- `at` is {x, y} in the element, by default its middle. It may name a `button` and a `key`.
local function mouse(kind, selector, at, more)
  local left, top, width, height = page.box(selector)
  local event = more or {}
  event.type, event.modifiers = kind, MODIFIERS[at.key] or 0
  event.x, event.y = left + (at[1] or width / 2), top + (at[2] or height / 2)
  call("Input.dispatchMouseEvent", event)
end

function page.hover(selector, at)
  mouse("mouseMoved", selector, at or {})
  page.settle()
end

function page.drag(selector, from, to, clicks)
  local button = from.button or "left"
  mouse("mouseMoved", selector, { from[1], from[2] })
  mouse("mousePressed", selector, from,
    {
      button = button,
      buttons = BUTTONS[button],
      clickCount = clicks or 1,
    })
  if to then
    mouse("mouseMoved", selector, to, { button = button, buttons = BUTTONS[button] })
  end
  mouse("mouseReleased", selector, to or from, { button = button, clickCount = clicks or 1 })
  page.settle()
end

function page.click(selector, at, clicks)
  page.drag(selector, at or {}, nil, clicks)
end

function page.wheel(selector, at, notches)
  mouse("mouseMoved", selector, { at[1], at[2] })
  mouse("mouseWheel", selector, at, { deltaX = 0, deltaY = 100 * notches })
  page.settle()
end

function page.press(...)
  for _, key in ipairs({ ... }) do
    call("Input.dispatchKeyEvent", { type = "keyDown", key = key })
    call("Input.dispatchKeyEvent", { type = "keyUp", key = key })
  end
  page.settle()
end

-- As if each value were typed or chosen: selector, value, selector, value and so on.
function page.set(...)
  local words = { ... }
  for i = 1, #words, 2 do
    browser:value(([[(e => {
      e.value = %q;
      for (const name of ["input", "change"]) e.dispatchEvent(new Event(name));
    })($(%q))]]):format(tostring(words[i + 1]), words[i]))
  end
  page.settle()
end

-- What a pane shows without its marks, as a picture's `size` and `get`. It comes as a PNG, since
-- the protocol is slow.
function page.picture(pane)
  local address_of_png = page.value(("$('#pane-%d .picture').toDataURL()"):format(pane))
  local path, planes, size = t.path("pane.png"), {}, nil
  decode(address_of_png:match(",(.*)"), path)
  for channel = 1, 3 do
    local plane <close> = vox.read(path, { channel = channel - 1 })
    planes[channel], size = core.array_read(plane, 0, plane.voxels), plane.size
  end
  return {
    size = { size.x, size.y },
    get = function(_, x, y)
      local at = y * size[1] + x + 1
      return planes[1]:byte(at), planes[2]:byte(at), planes[3]:byte(at)
    end,
  }
end

-- The path of the file of that name, once the browser has saved it.
function page.download(name)
  local last = core.seconds() + 30
  while not core.file_info(folder .. "/" .. name) do
    assert(core.seconds() < last, name .. " was not saved")
    view.attend(0.05)
  end
  return folder .. "/" .. name
end

-- For the manual's picture, and for looking at a failure.
function page.screenshot(path)
  decode(browser:call("Page.captureScreenshot", ""):match('"data":"(.-)"'), path)
end

return page
