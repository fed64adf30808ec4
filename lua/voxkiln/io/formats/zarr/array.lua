-- A Zarr array as a volume's header, but for the geometry.
local codecs = require("voxkiln.io.formats.zarr.codecs")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local missing = require("voxkiln.io.formats.zarr.missing")
local node = require("voxkiln.io.formats.zarr.node")

local array = {}

local MOST_AXES, MOST_CHUNK_BYTES, MOST_IN_SHARD = 8, 2 ^ 31 - 2 ^ 16, 2 ^ 26
local SPACE = { x = true, y = true, z = true }
local ROLES = { x = "x", y = "y", z = "z", c = "c", channel = "c", t = "t", time = "t" }
local KINDS = { u = "uint", i = "int", f = "float" }
local NOT_FINITE = { NaN = math.abs(0 / 0), Infinity = math.huge, ["-Infinity"] = -math.huge }

---@param path string
---@param value any
---@param count integer
---@param what string
---@return integer[]
local function lengths_in(path, value, count, what)
  local is_sound = node.numbers(value, count) ~= nil
  for _, length in ipairs(is_sound and value or {}) do
    is_sound = is_sound and math.type(length) == "integer" and length > 0 and length <= 1 << 40
  end
  return is_sound and value
    or formats.fail(path, "its %s must be %d whole numbers above 0", what, count)
end

---@param n ZarrNode
---@return integer[]
function array.shape(n)
  local count = #node.list(n.fields.shape)
  if count < 1 or count > MOST_AXES then
    formats.fail(n.path, "it has %d axes, but only 1 to %d can be read", count, MOST_AXES)
  end
  return lengths_in(n.path, n.fields.shape, count, "shape")
end

-- Which of x, y, z, c and t each axis is. Those whose names do not say take what is left, from
-- the last axis on, so that a shape is (z, y, x), (t, z, y, x) or (t, c, z, y, x).
---@param n ZarrNode
---@param names any[]
---@return table<string, integer> # each one's place in the shape
function array.roles(n, names)
  local shape, places, unnamed, free = array.shape(n), {}, {}, {}
  for axis = #shape, 1, -1 do
    local role = ROLES[tostring(names[axis]):lower()]
    if role and not places[role] then
      places[role] = axis
    else
      table.insert(unnamed, axis)
    end
  end
  for role in (#shape > 4 and "xyzct" or "xyztc"):gmatch(".") do
    if not places[role] then
      table.insert(free, role)
    end
  end
  for i, axis in ipairs(unnamed) do
    if free[i] then
      places[free[i]] = axis
    elseif shape[axis] > 1 then
      formats.fail(n.path, "it has more axes than x, y, z, channel and time")
    end
  end
  return places
end

---@param n ZarrNode
---@param places table<string, integer>
---@return integer[]
function array.size(n, places)
  local shape = array.shape(n)
  return { shape[places.x] or 1, shape[places.y] or 1, shape[places.z] or 1 }
end

---@param n ZarrNode
---@return string name of the volume's type
---@return "half"? form
local function find_dtype(n)
  local stated = n.version == 3 and codecs.named(n.fields.data_type)
    or node.get("string", n.fields.dtype) or "a record"
  local kind, bytes = stated:match("^[<>|]([uif])(%d)$")
  local name = kind and KINDS[kind] .. 8 * tonumber(bytes) or stated == "|b1" and "bool" or stated
  if name == "float16" then
    return "f32", "half"
  end
  return dtype.info[name] and dtype.info[name].name
    or formats.fail(n.path, "its data type, %s, is not supported", stated)
end

-- Lua's numbers cannot hold the upper half of u64, but its integers wrap round to the same bits.
---@param text string
---@return integer
local function wrapped_fill(text)
  local bits = 0
  for digit in (text:match('"fill_value"%s*:%s*(%d+)') or ""):gmatch(".") do
    bits = bits * 10 + math.tointeger(digit)
  end
  return bits
end

---@param n ZarrNode
---@param name string
---@return string # one element
local function find_fill(n, name)
  local info, fill = dtype.info[name], n.fields.fill_value
  if type(fill) == "boolean" or fill == nil or fill == node.module().null then
    fill = fill == true and 1 or 0
  end
  fill = NOT_FINITE[fill] or fill
  if type(fill) == "string" and fill:find("^0x%x+$") and #fill == 2 + 2 * info.size then
    return ("<i8"):pack(assert(tonumber(fill)))
  elseif name == "u64" and type(fill) == "number" and fill >= 2 ^ 63 and fill <= 2 ^ 64 then
    return ("<i8"):pack(wrapped_fill(n.text))
  elseif math.type(fill) == "integer" and name == "i64" then
    return ("<i8"):pack(fill)
  elseif type(fill) ~= "number" or not dtype.holds(name, fill) then
    formats.fail(n.path, "its fill value, %s, does not suit %s", fill, name)
  end
  return ("<" .. info.pack):pack(fill)
end

---@param n ZarrNode
---@return string prefix
---@return string separator
local function find_keys(n)
  local name, separator = "v2", node.get("string", n.fields.dimension_separator)
  if n.version == 3 then
    local stated, settings = codecs.named(n.fields.chunk_key_encoding)
    name, separator = stated, settings.separator
  end
  separator = separator or (name == "v2" and "." or "/")
  if (name ~= "v2" and name ~= "default") or (separator ~= "." and separator ~= "/") then
    formats.fail(n.path, "its chunk keys, %s with the separator %s, are not supported", name,
      separator)
  end
  return name == "v2" and "" or "c" .. separator, separator
end

-- The shape of what one file holds.
---@param n ZarrNode
---@param count integer
---@return integer[]
local function file_shape(n, count)
  local name, settings = codecs.named(n.fields.chunk_grid)
  if n.version == 3 and name ~= "regular" then
    formats.fail(n.path, "its chunk grid, %s, is not supported", name)
  end
  return lengths_in(n.path, n.version == 3 and settings.chunk_shape or n.fields.chunks, count,
    "chunk shape")
end

---@param n ZarrNode
---@param e ZarrEncoding
---@param sample_bytes integer
---@return ZarrAxis[]
local function find_axes(n, e, sample_bytes)
  local count, axes, stride, in_shard = #e.order, {}, 1, 1.0
  local outer = file_shape(n, count)
  local inner = e.is_sharded and lengths_in(n.path, e.inner_shape, count, "inner chunk shape")
    or outer
  for i = count, 1, -1 do
    local axis = e.order[i]
    local chunk, shard = inner[axis], outer[axis] // inner[axis]
    in_shard = in_shard * shard
    if chunk * shard ~= outer[axis] then
      formats.fail(n.path, "its shards are not whole numbers of chunks")
    elseif 1.0 * stride * chunk * sample_bytes > MOST_CHUNK_BYTES or in_shard > MOST_IN_SHARD then
      formats.fail(n.path, "its chunks pass the limit of 2 GiB each, or of 2^26 in a shard")
    end
    axes[axis], stride = { at = 0, chunk = chunk, shard = shard, stride = stride }, stride * chunk
  end
  return axes
end

---@param n ZarrNode
---@param places table<string, integer>
---@return ZarrArray
local function describe(n, places)
  local e = codecs.of(n, #array.shape(n))
  local a = e --[[@as ZarrArray]]
  a.path, a.dtype, a.form = n.path, find_dtype(n)
  a.fill, a.prefix, a.separator = find_fill(n, a.dtype), find_keys(n)
  a.axes = find_axes(n, e, a.form and 2 or dtype.info[a.dtype].size)
  for role, axis in pairs(places) do
    a.axes[axis].name = SPACE[role] and role or nil
  end
  return a
end

---@param n ZarrNode
---@param places table<string, integer>
---@return Header
function array.header(n, places)
  local shape, a = array.shape(n), describe(n, places)
  node.note_read(n)
  local check_files = missing.checker(n, a)
  return {
    size = array.size(n, places),
    dtype = a.dtype,
    channels = shape[places.c],
    times = shape[places.t],
    chunk_depth = places.z and a.axes[places.z].chunk,
    queue = function(loader, planes)
      for role, index in pairs({ c = planes.channel, t = planes.time }) do
        if places[role] then
          a.axes[places[role]].at = index
        end
      end
      check_files(planes)
      node.module().queue(loader, a, planes)
    end,
  }
end

return array
