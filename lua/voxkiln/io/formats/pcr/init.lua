-- The .pcr that Waygate's (once GE's) phoenix datos|x writes beside a reconstructed .vol.
local detached = require("voxkiln.io.detached")
local formats = require("voxkiln.io.formats")
local paths = require("voxkiln.base.paths")
local raw = require("voxkiln.io.raw")

local TYPES = { ["1"] = "u8", ["5"] = "u16", ["10"] = "f32" }

-- The keys of [VolumeData], and then those of the other sections.
---@param path string
---@param list Section[]
---@return Section
local function merge(path, list)
  local values = {}
  for _, section in ipairs(list) do
    for key, value in pairs(section.values) do
      values[key] = section.name == "volumedata" and value or values[key] or value
    end
  end
  return { path = path, chapter = "", name = "", values = values }
end

---@param path string
---@return Header
local function open(path)
  local sections = require("voxkiln.io.formats.vgi.sections")
  local all, size = merge(path, sections.read(path)), {}
  for axis, letter in ipairs({ "X", "Y", "Z" }) do
    size[axis] = sections.counts(all, "Volume_Size" .. letter, 1)[1]
  end
  local name = TYPES[all.values.format] or sections.refuse(all, "Format", "1, 5 or 10")
  local step = sections.numbers(all, "VoxelSizeRec", 1)
    or sections.refuse(all, "VoxelSizeRec", "given")
  local usual = paths.name((formats.inner(formats.origin(path)))):gsub("%.%a+$", ".vol")
  local axes, file = raw.axes(size), detached.locate(path, all.values.vol_file or usual, true)
  local h = detached.header(path, file, {}, axes, function(data_path)
    return raw.header({ path = data_path, offset = 0, dtype = name, axes = axes, is_last = true })
  end)
  h.spacing, h.unit = { step[1], step[1], step[1] }, "mm"
  return h
end

---@type Format
return { name = "PCR", extensions = { "pcr" }, yields = true, open = open }
