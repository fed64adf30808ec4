-- Values as bytes: for other ranks, and for the records that vox.each resumes from. Users store
-- those, so what a tag means never changes.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local vector = require("voxkiln.base.vector")
local volume = require("voxkiln.values.volume")

local wire = {}

local DEEPEST = 100

-- A value of a class travels as a table of simpler ones.
---@class Codec
---@field take_apart fun(value: any): table
---@field rebuild fun(parts: table): any
---@field is_lasting? boolean it may be stored

---@type table<string, Codec>
local CODECS = {}

CODECS.vector = {
  is_lasting = true,
  take_apart = function(v)
    return { v[1], v[2], v[3] }
  end,
  rebuild = vector.copy,
}

CODECS.grid = {
  is_lasting = true,
  take_apart = function(g)
    return { g.size, g.spacing, g.origin, g.direction, g.unit }
  end,
  rebuild = function(p)
    return grid.new({ size = p[1], spacing = p[2], origin = p[3], direction = p[4], unit = p[5] })
  end,
}

CODECS["data table"] = {
  is_lasting = true,
  take_apart = function(t)
    local columns = {}
    for _, name in ipairs(t._names) do
      columns[name] = table.move(t._columns[name], 1, #t, 1, {})
    end
    return { t._names, columns, #t }
  end,
  rebuild = function(p)
    return require("voxkiln.values.datatable").new(p[1], p[2], p[3])
  end,
}

CODECS.array = {
  take_apart = function(a)
    return { a.dtype, #a, core.array_read(a, 0, #a * dtype.info[a.dtype].size) }
  end,
  rebuild = function(p)
    local a = core.array_new(p[1], p[2])
    core.array_write(a, 0, p[3])
    return a
  end,
}

CODECS.volume = {
  take_apart = function(v)
    return { v.grid, v._array, v._store and require("voxkiln.stream.store").describe(v) }
  end,
  rebuild = function(p)
    return p[2] and volume.wrap(p[2], p[1]) or require("voxkiln.stream.store").adopt(p[1], p[3])
  end,
}

CODECS.picture = {
  take_apart = function(p)
    return { p.size, p._array }
  end,
  rebuild = function(p)
    local picture = require("voxkiln.values.picture").empty(table.unpack(p[1]))
    core.array_copy(picture, 0, p[2], 0, #p[2])
    return picture
  end,
}

CODECS.mesh = {
  take_apart = function(m)
    return m._parts or require("voxkiln.stream.pieces").describe(m)
  end,
  rebuild = function(parts)
    return parts.pieces and require("voxkiln.stream.pieces").adopt(parts)
      or require("voxkiln.values.mesh").wrap(parts)
  end,
}

---@param pieces string[]
---@param value any
---@param must_last boolean?
---@param depth integer
local function add(pieces, value, must_last, depth)
  local kind = math.type(value) or class.of(value)
  local codec = CODECS[kind]
  if kind == "nil" or kind == "boolean" then
    pieces[#pieces + 1] = value == nil and "n" or value and "t" or "f"
  elseif kind == "integer" or kind == "float" then
    pieces[#pieces + 1] = kind == "float" and ("<c1d"):pack("d", value)
      or ("<c1i8"):pack("i", value)
  elseif kind == "string" then
    pieces[#pieces + 1] = ("<c1s8"):pack("s", value)
  elseif kind == "table" and depth < DEEPEST then
    pieces[#pieces + 1] = "{"
    for key, item in next, value do
      add(pieces, key, must_last, depth + 1)
      add(pieces, item, must_last, depth + 1)
    end
    pieces[#pieces + 1] = "n"
  elseif codec and (codec.is_lasting or not must_last) then
    pieces[#pieces + 1] = ("<c1s1"):pack("c", kind)
    add(pieces, codec.take_apart(value), must_last, depth + 1)
  else
    errors.fail(
      "%s cannot be %s; write it to a file, and return the path",
      kind == "table" and "a table that holds itself" or class.describe(value),
      must_last and "kept as a result" or "passed between ranks"
    )
  end
end

-- With `must_last`, only what means the same to a later run is taken.
---@param value any
---@param must_last? boolean
---@return string
function wire.pack(value, must_last)
  local pieces = {}
  add(pieces, value, must_last, 0)
  return table.concat(pieces)
end

local FORMATS = { d = "<d", i = "<i8", s = "<s8" }

---@param bytes string
---@param at? integer
---@return any
---@return integer after
function wire.unpack(bytes, at)
  local tag, after = ("c1"):unpack(bytes, at)
  if FORMATS[tag] then
    return FORMATS[tag]:unpack(bytes, after)
  elseif tag == "c" then
    local kind, start = ("s1"):unpack(bytes, after)
    local parts, stop = wire.unpack(bytes, start)
    return CODECS[kind].rebuild(parts), stop
  elseif tag ~= "{" then
    return ({ t = true, f = false })[tag], after
  end
  local items = {}
  local key
  key, after = wire.unpack(bytes, after)
  while key ~= nil do
    items[key], after = wire.unpack(bytes, after)
    key, after = wire.unpack(bytes, after)
  end
  return items, after
end

return wire
