local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local input = require("voxkiln.io.input")
local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")

-- What a module in lib/ says of a scan, before any image is read.
---@class ScanPlan
---@field projections Header
---@field flat? Header|number
---@field dark? Header
---@field geometry Geometry
---@field angles? number[] if the geometry does not have them
---@field flips? string[] the axes along which the images are stored backward
---@field hardening? number[]

local WANTED = "a Nikon .xtekct, a Bruker .log, or an HDF5 file"

---@param path string
---@return string?
local function kind_of(path)
  local name, format = path:lower(), formats.of(path)
  return name:find("%.xtekct$") and "nikon"
    or name:find("%.log$") and "bruker"
    or format and format.name == "HDF5" and "synchrotron"
    or nil
end

-- Other logs are about: among them that of a reconstruction, which repeats the scan's.
---@param file string
---@return boolean
local function is_scan_log(file)
  local ini = require("lib.ini")
  local is_text, settings = pcall(ini.read, file)
  return is_text
    and not file:lower():find("_rec%.log$")
    and ini.text(settings, "Object to Source (mm)") ~= nil
end

---@param folder string
---@return string[]
local function scans_in(folder)
  local found = { nikon = {}, bruker = {}, synchrotron = {} }
  for _, file in ipairs(vox.files(folder)) do
    local kind = kind_of(file)
    if kind and (kind ~= "bruker" or is_scan_log(file)) then
      table.insert(found[kind], file)
    end
  end
  return found.nikon[1] and found.nikon or found.bruker[1] and found.bruker or found.synchrotron
end

---@param path string
---@param series integer?
---@return ScanPlan
local function plan(path, series)
  local function choose(names)
    local chosen = names[1 + header.choose(path, "series", series, #names, names)]
    series = nil
    return chosen
  end
  if formats.kind_of(path) == "folder" then
    local files = scans_in(path)
    path = files[1] and choose(files) or formats.fail(path, "it does not hold %s", WANTED)
  end
  local kind = kind_of(path) or formats.fail(path, "a scan is %s, or its folder", WANTED)
  local found = require("lib." .. kind)(path, choose)
  header.choose(path, "series", series, 1)
  return found
end

---@param path string
---@param h Header
---@param found ScanPlan
---@param stream boolean?
---@return Volume
local function read_images(path, h, found, stream)
  local g = found.geometry
  local images = input.read(path, {
    size = h.size,
    dtype = h.dtype,
    queue = h.queue,
    times = h.times,
    channels = h.channels,
    swapped = h.swapped,
    spacing = { g.pixel[1], g.pixel[2], 1 },
    unit = g.unit,
  }, { stream = stream })
  for _, axis in ipairs(found.flips or {}) do
    local backward <close> = images
    images = backward:flip({ axis = axis })
  end
  return images
end

vox.operation({
  name = "read_scan",
  summary = "Reads a CT scan: its projections, flats, darks and geometry.",
  description = [[
    It takes a Data Exchange or NXtomo file, a Nikon .xtekct, a Bruker .log, or the folder that
    holds one. The projections are counts, ready for normalize{flat=s.flat, dark=s.dark}. A flat or
    a dark is a stack of images, or one number; they are 1 and 0 if the scan has none.
    `hardening` is the scanner's correction of beam hardening, which is not applied: {c1, c2, ...}
    for c1 p + c2 p^2 + ... of the line integrals p, and {1} if it has none.
  ]],
  inputs = { { name = "path", type = "path" } },
  options = {
    series = {
      type = "integer",
      optional = true,
      range = { 0, math.huge },
      help = "which scan, from 0, if there are several",
    },
    stream = { type = "boolean", optional = true, help = "leaves the images on disk" },
  },
  results = {
    {
      type = "table",
      fields = {
        projections = "volume",
        flat = "volume|number",
        dark = "volume|number",
        geometry = "geometry",
        angles = "list",
        hardening = "list",
      },
    },
  },
  stream = true,
  example = [[
    vox.volume{size={8, 4, 90}, dtype="u16", fill=500}:write("pin/pin_%04d.tif")
    assert(io.open("pin/pin.xtekct", "w")):write("[XTekCT]\nName=pin\nProjections=90\n",
      "AngularStep=4\nSrcToObject=20\nSrcToDetector=800\nWhiteLevel=1000\n",
      "DetectorPixelSizeX=0.2\nDetectorPixelSizeY=0.2\n"):close()
    local s = vox.read_scan("pin")
    assert(s.geometry.views == 90 and s.flat == 1000 and s.projections.size.x == 8)
  ]],
  ---@param path string
  ---@param o {series: integer?, stream: boolean?}
  run = function(path, o)
    formats.begin_read({ spacing = true }) -- the geometry gives the images theirs
    local found = plan(path, o.series)
    local g = found.geometry
    local function load(h)
      return type(h) == "table" and read_images(path, h, found, o.stream) or h
    end
    if not found.flat then
      core.note(("%s has no flat images, so the flat is 1"):format(paths.name(path)))
    end
    return {
      projections = load(found.projections),
      flat = load(found.flat or 1),
      dark = load(found.dark or 0),
      geometry = g,
      angles = found.angles or g.angles,
      hardening = found.hardening or { 1 },
    }
  end,
})
