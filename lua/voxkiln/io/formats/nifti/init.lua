-- NIfTI 1 and 2, and Analyze. Its world is RAS, so x and y change sign.
local core = require("voxkiln.core")
local detached = require("voxkiln.io.detached")
local formats = require("voxkiln.io.formats")
local grid = require("voxkiln.values.grid")
local hyperstack = require("voxkiln.io.hyperstack")
local kit = require("voxkiln.kit")
local ledger = require("voxkiln.base.ledger")
local lengths = require("voxkiln.io.lengths")
local raw = require("voxkiln.io.raw")

local SIGNS = { -1, -1, 1 }
local UNITS, UNIT_CODES = { "m", "mm", "um" }, { m = 1, mm = 2, um = 3 }
local TIME_UNITS = { [8] = "s", [16] = "ms", [24] = "microsecond" }
local AXES = { "x", "y", "z", "time", "channel" }
local COLOURS = { RGB24 = { "red", "green", "blue" }, RGBA32 = { "red", "green", "blue", "alpha" } }
local KINDS = { u = "UINT", i = "INT", f = "FLOAT" }
local LONGEST_FIRST_SIDE = 32767

-- The other file of a pair, in the same case.
---@param path string
---@param extension string
---@return string
local function partner(path, extension)
  local stem, own = path:gsub("%.[gG][zZ]$", ""):match("^(.*%.)(%a+)$")
  return stem .. (own:find("%l") and extension or extension:upper())
end

---@param path string
---@param extension "hdr"|"img"
---@return string
local function find(path, extension)
  local name = path:lower()
  if
    name:find("%.nii$")
    or name:find("%.nii%.gz$")
    or name:gsub("%.gz$", ""):sub(-3) == extension
  then
    return path
  end
  local plain = partner(path, extension)
  return not core.file_info(plain) and core.file_info(plain .. ".gz") and plain .. ".gz" or plain
end

---@param path string
---@param n NiftiFields
---@return RawAxis[]
local function axes_of(path, n)
  local colours, axes = COLOURS[n.type], {}
  axes[1] = colours and { name = "channel", length = #colours }
  for i, length in ipairs(n) do
    if i > #AXES - (colours and 1 or 0) and length > 1 then
      formats.fail(path, "it has more axes than x, y, z, time and channel")
    end
    axes[#axes + 1] = (i <= 3 or length > 1) and { name = AXES[i], length = length } or nil
  end
  return axes
end

---@param h Header
---@param n NiftiFields
local function place(h, n)
  local digits = n.version == 2 and 17 or lengths.FLOAT_DIGITS
  local columns = {}
  for column = 1, 4 do
    columns[column] = kit.vector.build(function(k)
      return lengths.tidy(n.matrix[4 * k + column - 4] * SIGNS[k] + 0, digits)
    end)
  end
  h.unit = UNITS[n.unit]
  h.spacing = kit.vector.build(function(axis)
    return lengths.tidy(kit.vector.length(columns[axis]), math.min(digits, 15))
  end)
  if n.is_placed then
    h.origin, h.direction = table.remove(columns), columns
  end
end

-- What the header says of its geometry that cannot be taken as it stands.
---@param path string
---@param n NiftiFields
local function check_place(path, n)
  for axis = 1, n.has_sform and 0 or math.min(#n, 3) do
    local step = n.pixdim[axis]
    if step < 0 then
      formats.note(path, "has a negative pixdim, whose sign means nothing and is dropped")
    elseif not (step > 0 and step < math.huge) and n[axis] > 1 then
      formats.warn_of_spacing(path, "has a pixdim of %g, which is read as 1", step)
    end
  end
  if n.has_mirrored_qform then
    formats.warn(path, "has a qform that is a mirror image of its sform, which is used")
  end
  local matrix_file = n.version == 0 and partner(formats.origin(path), "mat")
  if n.has_originator or (matrix_file and core.file_info(matrix_file)) then
    formats.warn(path, "has an origin or a .mat file from SPM, which is not applied")
  end
end

---@param path string
---@return Header
local function open(path)
  local n, data_path = core.nifti_read(find(path, "hdr")), find(path, "img")
  ledger.note_read(formats.origin(find(path, "hdr")))
  local kind, bits = n.type:match("^([UIF])%a+(%d%d?)$")
  local name = COLOURS[n.type] and "u8" or kind and kind:lower() .. bits
  if not name then
    formats.fail(path, "its type is %s, but a volume holds integers or floats", n.type)
  elseif n.offset < 0 then
    formats.fail(path, "its header puts the voxels at byte %d", n.offset)
  end
  local file <close> = raw.open(data_path)
  local is_plain = data_path:lower():find("%.img$") -- whose first voxels may look like anything
  local is_gzip = not is_plain and file:read(2) == "\x1f\x8b"
  local is_scaled = n.slope ~= 0 and not COLOURS[n.type]
  local data = not is_scaled and { dtype = name } or raw.scaled(name, n.slope, n.intercept)
  ---@cast data RawData
  data.path, data.axes, data.big_endian = data_path, axes_of(path, n), n.big_endian
  data.codec, data.is_last = is_gzip and "deflate" or "raw", true
  data.offset, data.skip = is_gzip and 0 or n.offset, is_gzip and n.offset or 0
  local h = raw.header(data)
  h.channel_names = COLOURS[n.type]
  h.time_step = (n[4] or 1) > 1
    and hyperstack.seconds(lengths.tidy(n.pixdim[4], lengths.FLOAT_DIGITS), TIME_UNITS[n.time_unit])
    or nil
  check_place(path, n)
  place(h, n)
  return h
end

---@param g Grid
---@param n table
local function describe_grid(g, n)
  local axes = g.direction
  n.unit, n.matrix, n.is_rigid = UNIT_CODES[g.unit] or 0, {}, true
  for k = 1, 3 do
    for axis = 1, 3 do
      n.matrix[#n.matrix + 1] = axes[axis][k] * g.spacing[axis] * SIGNS[k] + 0
    end
    n.matrix[#n.matrix + 1] = g.origin[k] * SIGNS[k] + 0
    n.is_rigid = n.is_rigid and math.abs(kit.vector.dot(axes[k], axes[k % 3 + 1])) < 1e-5
  end
end

---@param v Volume
---@param path string
---@param o table
local function write(v, path, o)
  local n = { table.unpack(v.size) }
  local is_long = math.max(table.unpack(n)) > LONGEST_FIRST_SIDE
  local is_gzip = path:lower():find("%.gz$") ~= nil
  n.is_pair = not path:lower():gsub("%.gz$", ""):find("%.nii$")
  if is_long and o.version == 1 then
    kit.fail("cannot write %s: NIfTI 1 holds %d voxels a side", path, LONGEST_FIRST_SIDE)
  elseif n.is_pair and is_gzip then
    kit.fail("cannot write %s: to compress it, use .nii.gz", path)
  end
  n.version = o.version or (is_long and 2 or 1)
  n.type = "NIFTI_TYPE_" .. v.dtype:gsub("%a", KINDS)
  describe_grid(v.unit and not UNIT_CODES[v.unit] and grid.convert(v.grid, "um") or v.grid, n)
  if n.is_pair then
    detached.write(v, partner(path, "hdr"), core.nifti_pack(n), partner(path, "img"))
    return
  end
  local output <close> = core.output_open(path)
  core.output_array(output, v, is_gzip, core.nifti_pack(n))
  core.output_commit(output)
end

-- The other file of a pair can have no other name. It may be replaced if both are there as a pair.
---@param path string
---@return string?, string?
local function companion(path)
  local own = path:lower():match("%.(%a+)$")
  if own ~= "hdr" and own ~= "img" then
    return nil
  end
  local other = partner(path, own == "hdr" and "img" or "hdr")
  local is_pair = core.file_info(path) and pcall(core.nifti_read, own == "hdr" and path or other)
  return other, (is_pair or not core.file_info(other)) and other or nil
end

---@type Format
return {
  name = "NIfTI",
  extensions = { "nii", "nii.gz", "hdr", "hdr.gz", "img", "img.gz" },
  open = open,
  write = { volume = write },
  companion = companion,
  write_options = {
    version = { choices = { 1, 2 }, optional = true, help = "1 unless a side is over 32767" },
  },
}
