-- What the viewer's tests show, and requests without a server.
local c_module = require("voxkiln.base.c_module")
local respond = require("voxkiln.front.view.routes")
local scenes = require("voxkiln.front.view.scene")
local t = require("support.testing")
local vox = require("voxkiln")

local fixtures = {}

local SIZE = { 30, 24, 12 }
local PLACE = { spacing = { 0.5, 0.5, 1 }, origin = { 10, 20, 30 }, unit = "mm" }
fixtures.BALLS = { { 8, 8, 6, 5.2 }, { 21, 15, 6, 6.3 }, { 23, 4, 2, 2.6 } } -- x, y, z and radius

local function ball_at(x, y, z)
  for label, ball in ipairs(fixtures.BALLS) do
    if (x - ball[1]) ^ 2 + (y - ball[2]) ^ 2 + 4 * (z - ball[3]) ^ 2 <= ball[4] ^ 2 then
      return label
    end
  end
  return 0
end

-- Three bright balls. Every voxel differs from its neighbours.
function fixtures.scan()
  return t.volume(SIZE, "u8", function(x, y, z)
    return (ball_at(x, y, z) > 0 and 170 or 10) + (7 * x + 13 * y + 29 * z) % 53
  end):with(PLACE)
end

function fixtures.labels()
  return t.volume(SIZE, "u32", ball_at):with(PLACE)
end

-- An octahedron within the scan, whose values are its x.
function fixtures.mesh()
  local vertices, values = {}, {}
  for i = 0, 5 do
    vertices[i + 1] = { 17, 26, 35.5 }
    vertices[i + 1][i // 2 + 1] = vertices[i + 1][i // 2 + 1] + (i % 2 == 0 and -5 or 5)
    values[i + 1] = vertices[i + 1][1]
  end
  local faces = {
    { 1, 3, 5 },
    { 3, 0, 5 },
    { 0, 2, 5 },
    { 2, 1, 5 },
    { 3, 1, 4 },
    { 0, 3, 4 },
    {
      2,
      0,
      4,
    },
    {
      1,
      2,
      4,
    },
  }
  return vox.mesh({ vertices = vertices, faces = faces, values = values, unit = "mm" })
end

-- A query from tables of numbers and lists of them. Later ones take precedence.
function fixtures.query(...)
  local q = { version = "1" }
  for _, fields in ipairs({ ... }) do
    for name, value in pairs(fields) do
      q[name] = type(value) == "table" and table.concat(value, ",") or tostring(value)
    end
  end
  return q
end

-- Returns a function that answers requests about the layers, with JSON decoded, and the scene.
function fixtures.show(layers)
  local showing = { scene = scenes.new(layers, {}), version = 1, is_waiting = false }
  return function(name, ...)
    local kind, body = respond(showing, name, fixtures.query(...), function() end)
    return kind == "application/json" and c_module("zarr").decode_json(body) or body
  end, showing.scene
end

-- The mean difference of two pictures' channels, and the share of them that differ by more than 2.
-- Of a large picture it takes every seventh pixel.
function fixtures.difference(a, b)
  t.equal(a.size, b.size)
  local sum, far, count, width, height = 0, 0, 0, table.unpack(a.size)
  for i = 0, width * height - 1, width * height > 10000 and 7 or 1 do
    local other = { b:get(i % width, i // width) }
    for channel, value in ipairs({ a:get(i % width, i // width) }) do
      local difference = math.abs(value - other[channel])
      sum, far, count = sum + difference, far + (difference > 2 and 1 or 0), count + 1
    end
  end
  return sum / count, far / count
end

-- Bytes of red, green and blue as a picture's `size` and `get`.
function fixtures.pixels(bytes, size)
  return {
    size = size,
    get = function(_, x, y)
      local at = 3 * (y * size[1] + x)
      return bytes:byte(at + 1, at + 3)
    end,
  }
end

-- A picture on the host, where it is quick to read.
function fixtures.fetched(picture)
  local size = picture.size
  return fixtures.pixels(require("voxkiln.kit").array.read(picture, 0, 3 * size[1] * size[2]), size)
end

return fixtures
