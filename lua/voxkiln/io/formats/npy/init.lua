-- NumPy's .npy. It has no geometry. The last axis of the shape is x.
local detached = require("voxkiln.io.detached")
local dtype = require("voxkiln.base.dtype")
local formats = require("voxkiln.io.formats")
local raw = require("voxkiln.io.raw")

local MAGIC = "\x93NUMPY"
local LONGEST_HEADER = 1 << 16
local ALIGNMENT = 64
local AXES = { "x", "y", "z", "time" } -- from the shape's end

-- The Python dictionary that describes the array, and where the data starts.
---@param path string
---@return string
---@return integer
local function read_dictionary(path)
  local file <close> = raw.open(path)
  local start = file:read(LONGEST_HEADER) or ""
  if start:sub(1, #MAGIC) ~= MAGIC then
    formats.fail(path, "it is not an npy file")
  end
  local is_whole, text, after =
    pcall(string.unpack, start:byte(7) == 1 and "<s2" or "<s4", start, 9)
  if not is_whole then
    formats.fail(path, "its header is cut short or damaged")
  end
  return text:gsub('"', "'"), after - 1
end

---@param path string
---@param text string
---@return integer[] lengths from the shape's end
local function parse_shape(path, text)
  local shape, lengths = text:match("'shape'%s*:%s*%(([%d%s,L]*)%)"), {}
  for digits in (shape or ""):gmatch("%d+") do
    table.insert(lengths, 1, math.tointeger(tonumber(digits)) or math.maxinteger)
  end
  while #lengths > 3 and lengths[#lengths] == 1 do
    table.remove(lengths)
  end
  if not shape then
    formats.fail(path, "its header has no shape")
  elseif #lengths > #AXES then
    formats.fail(path, "its shape is (%s), but the most axes are (time, z, y, x)", shape)
  end
  return lengths
end

---@param path string
---@return Header
local function open(path)
  local text, offset = read_dictionary(path)
  local order, kind, size = text:match("'descr'%s*:%s*'([<>|=]?)([buif])([1248])'")
  local is_half = kind == "f" and size == "2"
  local name = is_half and "f32" or kind and kind:gsub("b", "u") .. 8 * math.tointeger(size)
  if not dtype.info[name] then
    local found = text:match("'descr'%s*:%s*('[%w<>|=]*')") or "a record"
    formats.fail(path, "its type is %s, but a volume holds bool, integers or floats", found)
  end

  local lengths, axes = parse_shape(path, text), {}
  local nx, ny, nz = lengths[1] or 1, lengths[2] or 1, lengths[3] or 1
  local stored, swapped = { nx, ny, nz }, nil
  local is_fortran = text:find("'fortran_order'%s*:%s*True")
  if is_fortran then
    stored, swapped = nz > 1 and { nz, ny, nx } or { ny, nx, 1 }, nz > 1 and "zyx" or "yxz"
  end
  for i, length in ipairs(stored) do
    axes[i] = { name = AXES[i], length = length }
  end
  table.insert(axes, is_fortran and 1 or 4, { name = "time", length = lengths[4] or 1 })

  local h = raw.header({
    path = path,
    offset = offset,
    dtype = name,
    form = is_half and "half" or nil,
    big_endian = order == ">",
    axes = axes,
    is_last = true,
  })
  h.size, h.swapped = { nx, ny, nz }, swapped
  return h
end

---@param v Volume
---@param path string
local function write(v, path)
  local size, bytes = v.size, dtype.info[v.dtype].size
  local text = ("{'descr': '%s%s%d', 'fortran_order': False, 'shape': (%d, %d, %d), }"):format(
    bytes == 1 and "|" or "<", v.dtype:sub(1, 1), bytes, size.z, size.y, size.x)
  local padding = (" "):rep(-(#MAGIC + 4 + #text + 1) % ALIGNMENT)
  detached.write(v, path, MAGIC .. "\1\0" .. ("<s2"):pack(text .. padding .. "\n"))
end

---@type Format
return { name = "npy", extensions = { "npy" }, open = open, write = { volume = write } }
