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

local function call(method, params)
  return browser:call(method, json.encode(params):sub(2, -2))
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
  call("Page.navigate", { url = "about:blank" })
  view.attend() -- the last page's
  -- The browser answers nothing more until it has the document.
  browser:value(("setTimeout(() => location.assign(%q))"):format(address.url(view.server())))
  view.attend(60)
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

-- What a pane shows without its marks, as a picture's `size` and `get`.
function page.picture(pane)
  local found = page.value(([[(c => [c.width, c.height, Array.from(
    c.getContext("2d").getImageData(0, 0, c.width, c.height).data,
    (n, i) => i %% 4 < 3 ? (n + 256).toString(16).slice(1) : "").join("")]
    )($("#pane-%d .picture"))]])
    :format(pane))
  return {
    size = { found[1], found[2] },
    get = function(_, x, y)
      local at = 6 * (y * found[1] + x)
      local bits = tonumber(found[3]:sub(at + 1, at + 6), 16)
      return bits >> 16, bits >> 8 & 255, bits & 255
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

function page.screenshot(path)
  local encoded = t.write("screenshot.txt",
    browser:call("Page.captureScreenshot", ""):match('"data":"(.-)"'))
  t.equal(t.shell(("base64 -d %s >%s"):format(t.quote(encoded), t.quote(path))), 0)
end

return page
