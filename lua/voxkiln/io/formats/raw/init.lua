-- Voxels and nothing else. Options describe them, or else a name such as foot_256x256x128_uint8.
local detached = require("voxkiln.io.detached")
local formats = require("voxkiln.io.formats")
local kit = require("voxkiln.kit")
local paths = require("voxkiln.base.paths")
local raw = require("voxkiln.io.raw")

---@param name string
---@return integer[]? shape
---@return string? dtype
---@return boolean big_endian
local function from_name(name)
  local x, y, z = name:match("(%d+)x(%d+)x?(%d*)")
  x, y, z = math.tointeger(x), math.tointeger(y), math.tointeger(z) or 1
  local found
  for word in name:gmatch("%a+%d+") do
    found = kit.dtype.info[word] and kit.dtype.info[word].name or found
  end
  return x and y and { x, y, z } or nil, found, name:find("_be%f[%W]") ~= nil
end

---@param path string
---@param o table
---@return Header
local function open(path, o)
  local shape, name, big_endian = from_name(paths.name(path):lower())
  shape, name = o.shape or shape or o.size, o.dtype or name
  if not (shape and name) then
    formats.fail(path,
      "it has no header, so give shape={x, y, z} and dtype=, or read its .mhd, .nhdr, .vgi or .pcr")
  end
  local _ <close>, size = raw.open(path)
  local needed = 1.0 * shape[1] * shape[2] * shape[3] * kit.dtype.info[name].size + o.offset
  if needed ~= size then
    local problem = "it has %d bytes, but %s voxels of %s from byte %d need %.0f"
    formats.fail(path, problem, size, kit.vector.join(shape, " x "), name, o.offset, needed)
  end
  return raw.header({
    path = path,
    offset = o.offset,
    dtype = assert(name),
    big_endian = o.big_endian or (o.big_endian == nil and big_endian),
    axes = {
      { name = "x", length = shape[1] },
      { name = "y", length = shape[2] },
      { name = "z", length = shape[3] },
    },
  })
end

-- A shape without a type, or the reverse, is taken for a mistake, which `open` names.
---@param path string
---@param o table
---@return boolean
local function is_described(path, o)
  local shape, name = from_name(paths.name(path):lower())
  return (o.shape or o.dtype or name and (shape or o.size)) ~= nil
end

---@param v Volume
---@param path string
local function write(v, path)
  detached.write(v, path, "")
end

---@type Format
return {
  name = "raw",
  extensions = { "raw", "vol", "bin" },
  is_bare = true,
  is_described = is_described,
  open = open,
  write = { volume = write },
  read_options = {
    shape = { type = "size", optional = true, above = 0, help = "the file's voxels, {x, y, z}" },
    dtype = { type = "dtype", optional = true, help = "the type of the voxels" },
    big_endian = { type = "boolean", optional = true, help = "their byte order" },
    offset = { type = "integer", default = 0, range = { 0, math.huge }, help = "bytes to skip" },
  },
}
