-- MRC 2014 and CCP4 maps. Voxels stay in the file's order; MAPC, MAPR and MAPS become a direction.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")
local vector = require("voxkiln.base.vector")

local SIZE = 1024
-- Where the fields are, in words of four bytes.
local NX, MODE, NXSTART, MX, CELLA, CELLB, MAPC, ISPG, NSYMBT = 0, 3, 4, 7, 10, 13, 16, 22, 23
local IMOD_STAMP, IMOD_FLAGS, ORIGIN = 38, 39, 49
local IMOD = 1146047817
local SIGNED_BYTES, USUAL_ORIGIN, HALF_BYTES = 1, 4, 16 -- IMOD's flags
local SKEW_FLAG, VERSION = 24, 27
local VOLUME_STACK = 401 -- and higher space groups
local TYPES = { [0] = "i8", [1] = "i16", [2] = "f32", [6] = "u16", [12] = "f32", [16] = "u8" }
local MODES = { i8 = 0, i16 = 1, f32 = 2, u16 = 6, u8 = 6 }
local HALF, RGB = 12, 16

---@alias Words fun(layout: string, word: integer): Vector three of them

-- The unit vectors of a crystal's cell, with a along x and b in the xy plane.
---@param angles Vector
---@return Vector[]
local function cell_axes(angles)
  local is_given = math.min(angles[1], angles[2], angles[3]) > 0
  local cosine = vector.build(function(k)
    return is_given and angles[k] ~= 90 and math.cos(math.rad(angles[k])) or 0
  end)
  local sine = math.sqrt(1 - cosine.z ^ 2)
  local y = (cosine.x - cosine.y * cosine.z) / sine
  local c = vector.new(cosine.y, y, math.sqrt(1 - cosine.y ^ 2 - y ^ 2))
  return { vector.new(1, 0, 0), vector.new(cosine.z, sine, 0), c }
end

-- Nil unless IMOD wrote the file.
---@param words Words
---@param flag integer
---@return boolean?
local function imod_flag(words, flag)
  if words("i4", IMOD_STAMP)[1] == IMOD then
    return words("i4", IMOD_FLAGS)[1] & flag ~= 0
  end
end

-- IMOD's origin is where the world's lies as seen from the volume, unless a flag says otherwise.
---@param path string
---@param words Words
---@param corner Vector by NXSTART
---@param spacing number[]
---@return Vector
local function find_origin(path, words, corner, spacing)
  local sign = imod_flag(words, USUAL_ORIGIN) == false and -1 or 1
  local origin = vector.build(function(k)
    return lengths.tidy(sign * words("f", ORIGIN)[k] + 0, lengths.FLOAT_DIGITS)
  end)
  if vector.length(origin) == 0 then
    return corner
  end
  local apart = vector.length(vector.add(origin, corner, -1))
  if vector.length(corner) > 0 and apart > vector.length(spacing) then
    formats.warn(path, "starts at %s by its ORIGIN, which is used, but at %s by its NXSTART",
      origin, corner)
  end
  return origin
end

---@param path string
---@param h Header
---@param words Words
local function place(path, h, words)
  local order, cell, samples = words("i4", MAPC), words("f", CELLA), words("i4", MX)
  local is_top_down = order == vector.new(1, -2, 3) -- as IMOD marks a camera's frames
  order = (is_top_down or order == vector.new(0, 0, 0)) and vector.new(1, 2, 3) or order
  if (1 << order[1]) | (1 << order[2]) | (1 << order[3]) ~= 14 then
    formats.fail(path, "its MAPC, MAPR and MAPS must be 1, 2 and 3 in some order, not %s", order)
  end
  local axes, start, corner =
    cell_axes(words("f", CELLB)), words("i4", NXSTART), vector.new(0, 0, 0)
  h.unit, h.spacing, h.direction = cell[order[1]] > 0 and "angstrom" or nil, {}, {}
  for axis, k in ipairs(order) do
    local step = cell[k] > 0 and samples[k] > 0 and cell[k] / samples[k] or 1
    if h.unit and not (cell[k] > 0 and samples[k] > 0) and h.size[axis] > 1 then
      formats.warn_of_spacing(path, "gives no spacing along %s, so it is 1",
        ("xyz"):sub(axis, axis))
    end
    h.spacing[axis], h.direction[axis] = lengths.tidy(step, lengths.FLOAT_DIGITS), axes[k]
    corner = vector.add(corner, axes[k], start[axis] * h.spacing[axis])
  end
  h.origin = find_origin(path, words, corner, h.spacing)
  if is_top_down then
    h.origin = vector.add(h.origin, axes[2], (h.size[2] - 1) * h.spacing[2])
    h.direction[2] = vector.add(vector.new(0, 0, 0), axes[2], -1)
  end
  if words("i4", SKEW_FLAG)[1] == 1 and words("i4", VERSION)[1] // 10 ~= 2014 then
    formats.warn(path, "has a CCP4 skew transformation, which is not applied")
  end
end

-- Old files have no machine stamp, and some have a wrong one. A mode or an axis is a small number.
---@param bytes string
---@return boolean
local function is_big_endian(bytes)
  local mode, axis = ("<I4"):unpack(bytes, 4 * MODE + 1), ("<I4"):unpack(bytes, 4 * MAPC + 1)
  return mode | axis > 0xffff
end

---@param path string
---@return Header
local function open(path)
  local file <close> = raw.open(path)
  local bytes = file:read(SIZE) or ""
  if #bytes < SIZE then
    formats.fail(path, "it is not an MRC file, or is cut short within its header")
  end
  local order = is_big_endian(bytes) and ">" or "<"
  ---@type Words
  local function words(layout, word)
    local x, y, z = (order .. layout:rep(3)):unpack(bytes, 4 * word + 1)
    return vector.new(x, y, z)
  end
  local size, mode, extra = words("i4", NX), words("i4", MODE)[1], words("I4", NSYMBT)[1]
  local name = TYPES[mode] or formats.fail(path, "its mode is %d, not 0, 1, 2, 6, 12 or 16", mode)
  if mode == 0 and imod_flag(words, HALF_BYTES) then
    formats.fail(path, "it has two 4-bit values in each byte; unpack it with IMOD's newstack")
  end
  local is_unsigned = imod_flag(words, SIGNED_BYTES) == false
  local depth = words("i4", MX).z
  local is_stack = words("i4", ISPG)[1] >= VOLUME_STACK and depth > 0 and size.z % depth == 0
  local h = raw.header({
    path = path,
    offset = SIZE + extra,
    dtype = name == "i8" and is_unsigned and "u8" or name,
    form = mode == HALF and "half" or nil,
    big_endian = order == ">",
    axes = {
      { name = "channel", length = mode == RGB and 3 or 1 },
      { name = "x", length = size.x },
      { name = "y", length = size.y },
      { name = "z", length = is_stack and depth or size.z },
      { name = "time", length = is_stack and size.z // depth or 1 },
    },
    is_last = true,
  })
  place(path, h, words)
  return h
end

-- Which of the world's axes each of the grid's runs along.
---@param g Grid
---@param path string
---@return integer[]
local function axis_order(g, path)
  local order = {}
  for axis, direction in ipairs(g.direction) do
    for k = 1, 3 do
      order[axis] = direction[k] > 1 - 1e-12 and k or order[axis]
    end
    if not order[axis] then
      core.note(("%s loses the volume's direction; MRC holds only an order of axes"):format(path))
      return { 1, 2, 3 }
    end
  end
  return order
end

---@param v Volume
---@param path string
local function write(v, path)
  if not MODES[v.dtype] then
    errors.fail("cannot write %s: MRC holds i8, u8, i16, u16 or f32, not %s; use astype",
      path, v.dtype)
  end
  local g = grid.convert(v.grid, "angstrom")
  local order, samples, cell = axis_order(g, path), {}, {}
  for axis, k in ipairs(order) do
    samples[k], cell[k] = g.size[axis], g.size[axis] * g.spacing[axis]
  end
  local is_unitless = not v.unit and g.spacing == vector.new(1, 1, 1)
  local bytes = ("<i4i4i4i4c12"):pack(g.size.x, g.size.y, g.size.z, MODES[v.dtype], "")
    .. ("<i4i4i4"):pack(table.unpack(samples))
    .. ("<fff"):pack(table.unpack(is_unitless and { 0, 0, 0 } or cell))
    .. ("<fffi4i4i4"):pack(90, 90, 90, table.unpack(order))
    .. ("<fffi4c16i4c84"):pack(v:min(), v:max(), v:mean(), 1, "", 20141, "")
    .. ("<fffc8fc804"):pack(g.origin.x, g.origin.y, g.origin.z, "MAP DD", v:std(), "")
  local stored = v.dtype == "u8" and "u16" or v.dtype -- readers disagree on the sign of bytes
  local voxels <close> = v:astype({ dtype = stored })
  local output <close> = core.output_open(path)
  require("voxkiln.io.output").feed(voxels, function(fed)
    core.output_array(output, fed, false, bytes)
  end)
  core.output_commit(output)
end

---@type Format
return {
  name = "MRC",
  extensions = { "mrc", "mrcs", "map", "ccp4", "rec", "st", "ali" },
  open = open,
  write = { volume = write },
}
