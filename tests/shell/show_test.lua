-- x:show(). Each protocol is decoded again, and a real terminal gets the half-blocks.
local core = require("voxkiln.core")
local draw = require("voxkiln.front.terminal.draw")
local engine = require("support.engine")
local open_terminal = require("support.terminal")
local picture = require("voxkiln.values.picture")
local t = require("support.testing")
local vox = require("voxkiln")

local function picture_of(width, height, color)
  local p, bytes = picture.empty(width, height), {}
  for i = 0, width * height - 1 do
    bytes[i + 1] = string.char(color(i % width, i // width))
  end
  core.array_write(p._array, 0, table.concat(bytes))
  return p
end

local function noise()
  return math.random(0, 255), math.random(0, 255), math.random(0, 255)
end

local function drawn(p, method, width)
  return draw(p, { method = method, width = width or 1000, height = 1000 })
end

local function check_png(base64, p)
  local from, path = t.write("in", base64), t.path("out.png")
  t.equal({ t.shell(("base64 -d <%s >%s"):format(t.quote(from), t.quote(path))) }, { 0, "" })
  for channel = 0, 2 do
    local _, expected = t.volume({ p.size[1], p.size[2], 1 }, "u8", function(x, y)
      return (select(channel + 1, p:get(x, y)))
    end)
    t.equal(vox.read(path, { channel = channel }), expected)
  end
  return #t.read(path)
end

t.once("kitty gets a PNG in chunks of at most 4096", function()
  local p, keys, parts = picture_of(61, 40, noise), {}, {}
  local rest = drawn(p, "kitty"):gsub("\27_G([^;]*);([^\27]*)\27\\", function(control, payload)
    assert(#payload <= 4096 and #payload % 4 == 0)
    keys[#keys + 1], parts[#parts + 1] = control, payload
    return ""
  end)
  t.equal({ rest, keys }, { "\n", { "a=T,f=100,m=1", "m=1", "m=0" } })
  check_png(table.concat(parts), p)
end)

t.once("iTerm2 gets a PNG with its size", function()
  local p = picture_of(5, 3, noise)
  local size, payload = drawn(p, "iterm"):match("^\27%]1337;File=inline=1;size=(%d+):(.*)\a\n$")
  t.equal(check_png(payload, p), tonumber(size))
end)

-- As the VT340's manual has it. Returns the colour at [y][x].
local function decode_sixel(text)
  local width, height, data = text:match('^\27P0;1;0q"1;1;(%d+);(%d+)(.*)\27\\\n$')
  local registers, rows, x, top, color = {}, {}, 0, 0, nil
  data = data:gsub("#(%d+);2;(%d+);(%d+);(%d+)", function(number, r, g, b)
    assert(tonumber(number) < 256)
    registers[number] = { r * 2.55, g * 2.55, b * 2.55 }
    return ""
  end)
  data = data:gsub("!(%d+)(.)", function(count, character)
    return character:rep(count)
  end)
  for character, number in data:gmatch("(%D)(%d*)") do
    if character == "#" then
      color = registers[number]
    elseif character == "$" or character == "-" then
      x, top = 0, top + (character == "-" and 6 or 0)
    else
      for bit = 0, 5 do
        if (character:byte() - 63) >> bit & 1 == 1 then
          assert(x < tonumber(width) and top + bit < tonumber(height))
          rows[top + bit] = rows[top + bit] or {}
          rows[top + bit][x] = color
        end
      end
      x = x + 1
    end
  end
  return rows
end

t.once("sixels are true to a percent, or as near as 256 colours allow", function()
  local function stripes(x, y)
    return x // 7 * 50, y * 15, 200
  end
  for color, tolerance in pairs({ [stripes] = 1.3, [noise] = 43 }) do
    local p = picture_of(31, 17, color)
    local rows = decode_sixel(drawn(p, "sixel"))
    for i = 0, 31 * 17 - 1 do
      t.near(rows[i // 31][i % 31], { p:get(i % 31, i // 31) }, tolerance)
    end
  end
end)

t.once("a picture that is too large is averaged", function()
  local p = picture_of(8, 4, function(x, y)
    local level = x < 4 and (x + y) % 2 * 255 or 255
    return level, level, level
  end)
  t.equal(drawn(p, "text", 4), "++@@\n")
end)

t.case("a mesh is seen as from render's eye, nearest face first, in its own colours", function()
  local view = require("voxkiln.front.terminal.mesh_view")
  local red, green = { 255, 0, 0 }, { 0, 255, 0 }
  -- A red triangle with its right angle at low x and z, and behind it a green square.
  local m = vox.mesh({
    vertices = {
      { 0, 0, 0 },
      { 4, 0, 0 },
      { 0, 0, 2 },
      { 0, 1, 0 },
      { 4, 1, 0 },
      { 4, 1, 2 },
      { 0, 1, 2 },
    },
    faces = { { 3, 4, 5 }, { 0, 1, 2 }, { 3, 5, 6 } },
    colors = { red, red, red, green, green, green, green },
  })
  local front =
    view(m, 40, 40, { azimuth = 0, elevation = 0, up = { 0, 0, 1, x = 0, y = 0, z = 1 } })
  local back =
    view(m, 40, 40, { azimuth = 180, elevation = 0, up = { 0, 0, 1, x = 0, y = 0, z = 1 } })
  t.equal(front.size, { 40, 20 })
  for i = 0, 40 * 20 - 1 do
    local x, y = i % 40, i // 40
    local side = (x + 0.5) / 2 - (y + 0.5)
    if math.abs(side) > 1 then
      t.equal({ front:get(x, y) }, side < 0 and red or green)
    end
    t.equal({ back:get(x, y) }, green)
  end
end)

engine.plain("a pipe gets text, and a table the spread of its columns", function()
  local function shown(code)
    return engine.run(0, { "-e", code })
  end
  local ramp = "vox.volume{size={4, 2, 1}, data={0, 1, 2, 9, 0, 1, 2, 9}}"
  t.equal(
    shown(ramp .. ":show{columns=4}"),
    " .:@\nz=0 of volume 4 x 2 x 1 f32, spacing 1 x 1 x 1\n"
  )
  t.equal(shown("vox.mesh{vertices={}, faces={}}:show()"), "mesh of 0 vertices and 0 faces\n")
  t.contains(shown("vox.mesh{vertices={{1, 1, 1}}, faces={{0, 0, 0}}}:show()"), "1 faces")
  local rows = "{{n=0, s='a\\27[2J'}, {n=0, s='b'}, {n=3, s='b'}, {n=0/0}}"
  t.equal(
    shown("vox.table(" .. rows .. "):show{columns=32}"),
    "n           0 @  = 3           ~\ns             b (2), a [2J (1),~\n4 rows\n"
  )
  t.contains(
    engine.run(1, { "-e", ramp .. ":show{z=0, azimuth=3}" }),
    "z has no meaning for a view in 3D"
  )
  t.contains(
    engine.run(1, { "-e", ramp .. ":show()", VOXKILN_GRAPHICS = "sixl" }),
    "did you mean sixel?"
  )
end)

t.once("a PNG in colour is shown from the shell as the picture that it is", function()
  local p = picture_of(7, 4, noise)
  p:write(t.path("p.png"))
  local words = { "show", "p.png", VOXKILN_GRAPHICS = "iterm" }
  check_png(engine.run(0, words):match(":(.*)\a\npicture 7 x 4\n$"), p)
end)

local function in_terminal(code, environment, ...)
  local command = t.command({ "-e", code, LC_ALL = "C.UTF-8" })
  local unset = "unset NO_COLOR COLORTERM LC_TERMINAL TERM_PROGRAM VOXKILN_GRAPHICS; "
  return open_terminal(unset .. environment .. " " .. command, ...)
end

engine.plain("half-blocks fit a real terminal, in its colours", function()
  local code = [[vox.volume{size={1, 2, 1}, data={0, 1}}:show{colormap={{1, 0, 0}, {0, 0, 1}}}]]
  for environment, colors in pairs({
    ["COLORTERM=truecolor"] = { "38;2;255;0;0m", "48;2;0;0;255m" },
    [""] = { "38;5;196m", "48;5;21m" },
  }) do
    local terminal <close> = in_terminal(code, environment, 60, 11)
    local row = ("\u{2580}"):rep(8) .. "\n"
    terminal:expect("^" .. row:rep(8) .. "z=0 of volume 1 x 2 x 1 [^\n]*\nstatus 0$")
    t.contains(terminal:styled(), table.unpack(colors))
  end
end)

engine.plain("the terminal's answers choose the protocol, and typing ahead is kept", function()
  local code = [[
    local core = require("voxkiln.core")
    print("real", (core.terminal_ask(""):gsub("\27", "^")))
    local answers = {"\27_Gi=31;OK\27\\\27[?62;c", "\27[6;20;10t\27[?63;1;4;6c", "\27[?4;14c"}
    for _, answer in ipairs(answers) do
      package.loaded["voxkiln.front.terminal"] = nil
      local ask = core.terminal_ask
      core.terminal_ask = function() return answer end
      local screen = require("voxkiln.front.terminal").screen(10)
      print(screen.method, screen.method == "sixel" and screen.width or "")
      core.terminal_ask = ask
    end
    io.read()
    print("ahead", core.terminal_ask(""), io.read())
  ]]
  code = "io.stdin:setvbuf('no') " .. code
  local terminal <close> = in_terminal(code, "TMUX= TERM=xterm")
  terminal:expect("^real%s+%^%[%?[%d;]+c\nkitty\nsixel%s+100\nblocks$")
  terminal:press("\nkept\n"):expect("ahead%s+nil%s+kept\nstatus 0$")
end)
