-- Values as bytes: for other ranks, and for the records that vox.each resumes from. Users store
-- those, so what a tag means never changes.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")

local wire = {}

local DEEPEST = 100

---@param pieces string[]
---@param value any
---@param must_last boolean?
---@param depth integer
local function add(pieces, value, must_last, depth)
  local kind = math.type(value) or class.of(value)
  local codec = type(getmetatable(value)) == "table" and getmetatable(value)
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
  elseif kind ~= "table" and codec and codec.encode and (codec.is_lasting or not must_last) then
    pieces[#pieces + 1] = ("<c1s1"):pack("c", kind)
    add(pieces, codec.encode(value), must_last, depth + 1)
  else
    errors.fail("%s cannot be %s; write it to a file, and return the path",
      kind == "table" and "a table that holds itself" or class.describe(value),
      must_last and "kept as a result" or "passed between ranks")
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
    if not class.decoders[kind] then
      class.operations.find(kind) -- a family's class comes with the operation of its name
    end
    return class.decoders[kind](parts), stop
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
