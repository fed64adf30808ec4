local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local PIXELS = [[
  local function pixels(v, o)
    o.size = o.size or {40, 36}
    return require("voxkiln.kit").array.read(v:render(o), 0, 3 * o.size[1] * o.size[2])
  end
]]

t.slow("render gives the same picture in every mode, from every side", function()
  local field = stream.field({ 20, 18, 331 }, 2):with({ spacing = { 1, 1.2, 0.1 } })
  field:set(5, 5, 100, 0 / 0)
  stream.compare({
    inputs = { a = field, light = vox.map("fabs(sin(x + z / 3))", {}, { like = field }) },
    memory = 150000,
    code = PIXELS
      .. [[
      local haze = vox.transfer{points={{-1, 0}, {0.5, 0.002, {0, 0.3, 1}}, {2, 0.3, {1, 0.5, 0}}}}
      return {
        plain = pixels(a, {}),
        down = pixels(a, {transfer=haze, elevation=80, antialias=3}),
        up = pixels(a, {transfer=haze, elevation=-60, occlusion=light, clip={normal={1, -1, -1}}}),
        level = pixels(a, {transfer=haze, elevation=0, azimuth=0, projection="orthographic"}),
        near = pixels(a, {level=1, elevation=0, zoom=2, occlusion=light, size={50, 7}}),
        above = pixels(a, {level=2, elevation=90, projection="orthographic", frame="steady"}),
        max = pixels(a, {mode="max", elevation=-70}),
        xray = pixels(a, {mode="xray", elevation=50, level=0}),
        nothing = pixels(a, {level=100, size={3, 1}}),
      }
    ]],
  })
end)

t.slow("labels are drawn the same, and a volume in memory takes a streamed occlusion", function()
  local field = stream.field({ 20, 18, 150 }, 2):with({ spacing = { 1, 1, 0.2 } })
  stream.compare({
    inputs = { a = field:threshold({ above = 0.8 }):label() },
    memory = 60000,
    code = PIXELS .. "return {up=pixels(a, {elevation=-65}), down=pixels(a, {elevation=40})}",
  })
  local light = vox.map("z / 150.0", {}, { like = field })
  local pixels = assert(load(PIXELS .. "return pixels"))()
  assert(pixels(field, { occlusion = light }) == pixels(field, { occlusion = light:stream() }))
end)

local function balls(side)
  local each = "9 - hypot(hypot(x % 16 - 7.5, y % 16 - 7.5), z % 16 - 7.5)"
  return vox.map(each, {}, { like = vox.grid({ size = { side, side, side } }) })
end

t.slow("computed occlusion is the same if it has room", function()
  local code = PIXELS .. "return {lit=pixels(a, {level=1, occlusion=true})}"
  stream.compare({ inputs = { a = balls(32) }, memory = 1 << 20, code = code })
end)

t.case("without room, the occlusion is coarser but alike, and the run warns", function()
  local v = balls(32)
  v:write(t.path("a.nrrd"))
  local code = [[local v = vox.read('a.nrrd', {stream=true})
    v:render{level=1, occlusion=true, size={40, 36}}:write('coarse.png')
    v:render{level=1, size={40, 36}}:write('plain.png')]]
  local status, output = stream.run(1, { "--memory", "250K", "-e", code })
  t.equal(status, 0, output)
  t.contains(output, "shadows are coarser")
  local function distance(name, occlusion)
    v:render({ level = 1, occlusion = occlusion, size = { 40, 36 } }):write(t.path("b.png"))
    local green = { channel = 1 }
    local a, b = vox.read(t.path(name), green), vox.read(t.path("b.png"), green)
    return vox.map("fabs(1.0 * a - b)", { a = a, b = b }):mean()
  end
  t.equal(distance("plain.png", false), 0)
  assert(distance("coarse.png", true) < distance("coarse.png", false) / 2)
end)

t.slow("a large volume's occlusion covers only what is shown, in memory or not", function()
  local pair = "fmax(7 - hypot(hypot(x - 100, y - 60), z - 150), 7 - hypot(hypot(x - 111, y - 60), "
    .. "z - 155))"
  local v = vox.map(pair, {}, { like = vox.grid({ size = { 257, 257, 257 } }) })
  local code = PIXELS .. "return {lit=pixels(a, {level=0, occlusion=true})}"
  stream.compare({ inputs = { a = v }, memory = 16 << 20, code = code, ranks = { 1 } })

  local pixels = assert(load(PIXELS .. "return pixels"))()
  local small = v:crop({ from = { 80, 40, 128 }, size = { 48, 40, 48 } })
  local function distance(occlusion)
    local a, sum = pixels(v, { level = 0, occlusion = occlusion }), 0
    local b = pixels(small, { level = 0, occlusion = true })
    for i = 1, #a do
      sum = sum + math.abs(a:byte(i) - b:byte(i))
    end
    return sum
  end
  assert(distance(true) < distance(false) / 2)
end)

t.once("a cap that holds no slab for render is refused", function()
  vox.volume({ size = { 64, 64, 64 } }):write(t.path("a.nrrd"))
  local code = "vox.read('a.nrrd', {stream=true}):render{level=1}"
  local status, output = stream.run(1, { "--memory", "200K", "-e", code })
  t.equal(status, 1)
  t.contains(output, "thinnest slab needs at least", "raise --memory")
end)
