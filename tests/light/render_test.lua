local core = require("voxkiln.core")
local t = require("support.testing")
local vox = require("voxkiln")

local SMALL = { 48, 48 }
local FRONT = { azimuth = 0, elevation = 0, projection = "orthographic", size = SMALL }

local function with(base, more)
  local options = {}
  for _, source in ipairs({ base, more }) do
    for name, value in pairs(source) do
      options[name] = value
    end
  end
  return options
end

local function pixels(picture)
  return core.array_to_list(picture._array)
end

-- A soft ball of value 1 for each {x, y, z, radius}.
local function balls(size, list)
  return (
    t.volume(size, "f32", function(x, y, z)
      local value = 0
      for _, b in ipairs(list) do
        local distance = math.sqrt((x - b[1]) ^ 2 + (y - b[2]) ^ 2 + (z - b[3]) ^ 2)
        value = math.max(value, (b[5] or 1) / (1 + math.exp(2 * (distance - b[4]))))
      end
      return value
    end)
  )
end

-- The count, the centre and the extent of the pixels that pass `test`.
local function find(picture, test)
  local list, width = pixels(picture), picture.size[1]
  local found =
  { count = 0, x = 0, y = 0, left = math.huge, right = 0, top = math.huge, bottom = 0 }
  for i = 0, #list // 3 - 1 do
    if test(list[3 * i + 1], list[3 * i + 2], list[3 * i + 3]) then
      local x, y = i % width, i // width
      found.count, found.x, found.y = found.count + 1, found.x + x, found.y + y
      found.left, found.right = math.min(found.left, x), math.max(found.right, x)
      found.top, found.bottom = math.min(found.top, y), math.max(found.bottom, y)
    end
  end
  found.x, found.y = found.x / found.count, found.y / found.count
  return found
end

local function not_white(r, g, b)
  return math.min(r, g, b) < 250
end

t.case("the picture is the right way round from every side, also on a turned grid", function()
  -- One ball, off centre toward +x, -y and +z, in a haze that fixes the framing.
  local v = balls({ 24, 24, 24 }, { { 18, 5, 18, 3 } })
  local tf = vox.transfer({ points = { { 0.3, 1e-6 }, { 0.6, 1 } } })
  local function quadrant(volume, options)
    local spot = find(volume:render(with(with(FRONT, { transfer = tf }), options)), not_white)
    return (spot.y < 24 and "upper " or "lower ") .. (spot.x < 24 and "left" or "right")
  end
  t.equal(quadrant(v, {}), "upper right")
  t.equal(quadrant(v, { projection = "perspective" }), "upper right")
  t.equal(quadrant(v, { azimuth = 90 }), "upper left")
  t.equal(quadrant(v, { azimuth = 180 }), "upper left")
  t.equal(quadrant(v, { elevation = 90 }), "lower right")
  t.equal(quadrant(v, { up = { 0, 0, -1 } }), "lower left")
  t.equal(
    quadrant(v:with({ direction = { { -1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } }), {}),
    "upper left"
  )
end)

t.case("even fog dims the background by its depth, with no streak", function()
  local fog = vox.transfer({ points = { { 0, 0.1, { 0, 0, 0 } } }, per = 2 })
  local v = vox.volume({ size = { 9, 20, 9 }, fill = 0.3 })
  local picture = v:render(with(FRONT, { transfer = fog }))
  local expected = 255 * (1.055 * (0.9 ^ 10) ^ (1 / 2.4) - 0.055)
  for x = 4, 43 do
    t.near(picture:get(x, x), expected + 2, 2.5) -- black still has a faint glint
  end
  local grey = vox.transfer({ points = { { 0, 0.1 } } })
  local along_axis = v:render(with(FRONT, { transfer = grey }))
  local corner = v:crop({ size = { 9, 9, 9 } })
    :render({ transfer = grey, size = SMALL, azimuth = 45, elevation = 35.264 })
  for i = 8, 39 do
    t.near({ along_axis:get(i, 47 - i) }, { along_axis:get(24, 24) }, 1)
    t.near({ corner:get(i, 32) }, { corner:get(i + 1, 32) }, 12)
  end
end)

t.case("skipping changes nothing, and neither does the scale", function()
  local v = balls(
    { 30, 30, 30 },
    { { 4, 4, 4, 3 }, { 25, 25, 25, 3 }, { 22, 6, 12, 4 }, { 4, 25, 25, 2 }, { 25, 4, 4, 2 } }
  )
  local function view(volume, floor)
    local tf = vox.transfer({ points = { { 0.3, floor }, { 0.5, 0.4 }, { 0.7, floor } } })
    return pixels(volume:render({ transfer = tf, size = SMALL, frame = "steady", antialias = 1 }))
  end
  local skipped = view(v, 0)
  assert(math.min(table.unpack(skipped)) < 220)
  t.near(view(v, 1e-12), skipped, 1)
  t.near(view(v:with({ spacing = 0.007 }), 0), skipped, 1)
  t.near(view(v:with({ spacing = 1000, origin = { 1e9, 0, 0 } }), 0), skipped, 1)
end)

t.case(
  "with no options the object is found and framed, and a ball in uneven voxels is round",
  function()
    local v = t.volume({ 64, 40, 20 }, "f32", function(x, y, z)
      return 100
        / (1 + math.exp(math.sqrt((x - 43.5) ^ 2 + (y - 19.5) ^ 2 + (2 * z - 23) ^ 2) - 10))
        + math.random()
    end):with({ spacing = { 1, 1, 2 } })
    for _, mode in ipairs({ "volume", "surface" }) do
      local shape = find(v:render({ size = { 96, 64 }, mode = mode }), not_white)
      t.near({ shape.x, shape.y }, { 48, 32 }, 12, mode) -- the frame is fitted to bricks
      t.near(shape.right - shape.left, shape.bottom - shape.top, 2, mode)
      assert(shape.bottom - shape.top > 24 and shape.top > 0 and shape.bottom < 63)
    end
  end
)

t.case("a surface lies at its level, edges are smoothed, and a clip cuts it flat", function()
  local v = balls({ 24, 24, 24 }, { { 11.5, 11.5, 11.5, 9 } })
  local options = with(FRONT, { level = 0.5, antialias = 1, background = { 0, 0, 1 } })
  local function is_blend(r, _, b)
    return r > 0 and b > r
  end
  local sharp = v:render(options)
  local radius = 9 * 48 * 0.94 / 24
  t.near(find(sharp, function(r)
    return r > 0
  end).count / (math.pi * radius ^ 2), 1, 0.02)
  t.equal(find(sharp, is_blend).count, 0)
  assert(find(v:render(with(options, { antialias = 3 })), is_blend).count > 40)

  local cut = v:render(with(options, { clip = { normal = { 0, -1, 0 } } }))
  t.equal({ cut:get(14, 20) }, { cut:get(33, 30) })
  assert(sharp:get(14, 20) > sharp:get(33, 30), "light comes from the upper left")
  local halved =
    v:render(with(options, { clip = { normal = { 1, 0, 0 }, point = { 11.5, 0, 0 } } }))
  t.equal({ halved:get(26, 24) }, { 0, 0, 255 })
  t.equal({ halved:get(20, 24) }, { sharp:get(20, 24) })
end)

t.case("max and xray give the highest value and the line integral", function()
  local v = balls({ 24, 24, 24 }, { { 11.5, 6, 11.5, 5, 0.4 }, { 11.5, 17, 11.5, 4, 0.8 } }):with({
    spacing = 0.5,
  })
  t.near(v:render(with(FRONT, { mode = "max", window = { 0, 1 } })):get(24, 24), 255 * 0.8, 2)
  local sum = v:crop({ from = { 11, 0, 11 }, size = { 1, 24, 1 } }):sum() * 0.5
  t.near(
    v:render(with(FRONT, { mode = "xray", level = 0, window = { 0, 8 } })):get(24, 24),
    255 * sum / 8,
    2
  )
  t.equal(math.max(table.unpack(pixels(v:render(with(FRONT, { mode = "xray" }))))), 255)
end)

t.case("labels have colours of their own, even where they touch", function()
  local labels = t.volume({ 24, 8, 8 }, "u32", function(x)
    return ({ 1, 2, 70000 })[x // 8 + 1]
  end)
  local picture, seen = labels:render(FRONT), {}
  for i, x in ipairs({ 8, 24, 40 }) do
    seen[i] = { picture:get(x, 24) }
    t.equal({ picture:get(x + 5, 26) }, seen[i])
    for j = 1, i - 1 do
      assert(
        math.abs(seen[i][1] - seen[j][1])
        + math.abs(seen[i][2] - seen[j][2])
        + math.abs(seen[i][3] - seen[j][3])
        > 60
      )
    end
  end
end)

t.case("occlusion darkens a pit and leaves open ground alone", function()
  local v = t.volume({ 20, 20, 20 }, "f32", function(x, y, z)
    return (y > 3 and (y > 15 or math.abs(x - 9.5) > 2 or math.abs(z - 9.5) > 2)) and 1 or 0
  end)
  local options = with(FRONT, { level = 0.5 })
  local plain, occluded = v:render(options), v:render(with(options, { occlusion = true }))
  t.near(occluded:get(8, 8), plain:get(8, 8), 8)
  assert(occluded:get(24, 24) < plain:get(24, 24) / 2)
end)

t.case("nothing to show is a plain background", function()
  for _, value in ipairs({ 0, 0 / 0 }) do
    local picture = vox.volume({ size = { 4, 4, 4 }, fill = value }):render({ size = SMALL })
    t.equal(find(picture, not_white).count, 0)
  end
end)

t.case("infinities do not decide the default level", function()
  local v = balls({ 12, 12, 12 }, { { 5.5, 5.5, 5.5, 3 } })
  local spoilt = v:copy():set(5, 5, 5, math.huge)
  for _, mode in ipairs({ "volume", "surface" }) do
    local options = with(FRONT, { mode = mode })
    t.near(
      find(spoilt:render(options), not_white).count,
      find(v:render(options), not_white).count,
      8
    )
  end
end)

t.once("options that cannot be are refused by name", function()
  local v = t.row({ 1, 2 })
  for phrase, options in pairs({
    ["level has no meaning in the mode volume"] = { mode = "volume", level = 1 },
    ["up is zero"] = { up = { 0, 0, 0 } },
    ["clip's normal is zero"] = { clip = { normal = { 0, 0, 0 } } },
    ["clip takes {normal=, point=}"] = { clip = { 1, 0, 0 } },
    ["the volume and occlusion differ"] = { occlusion = t.row({ 1 }) },
    ["from 1 to 16384"] = { size = { 0, 10 } },
  }) do
    t.fails(function()
      v:render(options)
    end, phrase)
  end
end)

t.case("a slice takes a colour map and a scale bar", function()
  local ramp = t.row({ 0, 1, 2, 4, 0 / 0 })
    :picture({ colormap = { { 0, 0, 1 }, { 1, 1, 1 }, { 1, 0, 0 } } })
  t.equal(pixels(ramp), { 0, 0, 255, 128, 128, 255, 255, 255, 255, 255, 0, 0, 0, 0, 0 })
  local v = vox.volume({ size = { 100, 50, 1 }, spacing = 0.8, unit = "um" })
  for length, bar in pairs({ [true] = 50, [32] = 80 }) do
    local picture = v:picture({ zoom = 2, scale_bar = length })
    local white = 0
    for x = 0, 199 do
      white = white + picture:get(x, 93) // 255
    end
    t.equal(white, bar)
  end
  t.fails(function()
    v:picture({ scale_bar = 500 })
  end, "500 um does not fit")
end)
