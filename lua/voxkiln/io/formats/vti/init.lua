-- VTK's XML ImageData, for ParaView. Voxels are written as point data, which keeps their origin.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local lengths = require("voxkiln.io.lengths")
local texts = require("voxkiln.io.text")
local writing = require("voxkiln.io.formats.vti.writing")

local GEOMETRY = ' WholeExtent="%s" Origin="%s" Spacing="%s" Direction="%s"'
local PIECE = '<Piece Extent="%s">\n<PointData Scalars="%s">\n%s</PointData>\n</Piece>\n'

---@param v Volume
---@param o {name: string, compress: boolean}
---@return string
local function opening(v, o)
  local size, matrix = v.size, {}
  for axis, along in ipairs(v.direction) do
    matrix[axis], matrix[3 + axis], matrix[6 + axis] = along[1], along[2], along[3]
  end
  local extent = ("0 %d 0 %d 0 %d"):format(size.x - 1, size.y - 1, size.z - 1)
  return writing.opening({
    kind = "ImageData",
    attributes = GEOMETRY:format(extent, lengths.join(v.origin, " "), lengths.join(v.spacing, " "),
      lengths.join(matrix, " ")),
    piece = PIECE:format(extent, texts.escaped(o.name), writing.array_tag(o.name, v.dtype, 1, 0)),
    unit = v.unit,
    compress = o.compress,
  })
end

---@param v Volume
---@param path string
---@param o {name: string, compress: boolean}
local function write(v, path, o)
  if o.name == "" then
    errors.fail("name must not be empty")
  end
  local output <close> = core.output_open(path)
  core.output_write(output, opening(v, o))
  if o.compress then
    core.output_blocks(output, v)
  else
    core.output_array(output, v, false, ("<I8"):pack(v.voxels * dtype.info[v.dtype].size))
  end
  core.output_write(output, writing.CLOSING)
  core.output_commit(output)
end

---@type Format
return {
  name = "VTI",
  extensions = { "vti" },
  yields = true,
  open = function(path, o)
    return require("voxkiln.io.formats.vti.image")(path, o)
  end,
  write = { volume = write },
  read_options = { array = writing.array },
  write_options = {
    name = { type = "string", default = writing.NAME, help = "what the array is called" },
    compress = { type = "boolean", default = false, help = "true for zlib" },
  },
}
