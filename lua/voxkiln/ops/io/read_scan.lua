local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local input = require("voxkiln.io.input")
local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")

---@param kind string
---@param help string
---@return Parameter
local function optional(kind, help)
  return { type = kind, optional = true, help = help }
end

---@param help string
---@return Parameter
local function choice(help)
  return { type = "integer", optional = true, range = { 0, math.huge }, help = help }
end

-- The images, turned as the detector was. The given volume stays as it is.
---@param stored Volume
---@param flips string[]?
---@return Volume
local function unflipped(stored, flips)
  local images = stored
  for _, axis in ipairs(flips or {}) do
    local backward <close> = not rawequal(images, stored) and images or nil
    images = (backward or stored):flip({ axis = axis })
  end
  return images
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
    encoded = h.encoded,
    decoded_bytes = h.decoded_bytes,
    spacing = { g.pixel[1], g.pixel[2], 1 },
    unit = g.unit,
  }, { stream = stream })
  return unflipped(images, found.flips)
end

vox.operation({
  name = "read_scan",
  summary = "Reads a CT scan: its projections, flats, darks and geometry.",
  description = [[
    It takes a Data Exchange or NeXus file, a Zeiss .txrm, a Nikon .xtekct, a Waygate .pca, a
    Bruker .log, or the folder that holds one. With angles, arc or step it also takes plain images,
    in any format of volumes; one image is a sinogram.
    The projections are counts, ready for normalize{flat=s.flat, dark=s.dark}. A flat or a dark is
    a stack of images, or one number; they are 1 and 0 if the scan has none.
    `hardening` is the scanner's correction of beam hardening, for linearize: {c1, c2, ...} for
    c1 p + c2 p^2 + ... of the line integrals p, and {1} if it has none. A tall object may have been
    scanned in several `parts`, and `position` is then the stage's height for this one.
  ]],
  inputs = { { name = "path", type = "path" } },
  options = {
    series = choice("which scan, from 0, if there are several"),
    part = choice("which part, from 0, of a Bruker scan in several"),
    stream = optional("boolean", "leaves the images on disk"),
    flat = optional("volume|finite", "counts with no object, in place of the scan's"),
    dark = optional("volume|finite", "counts with the beam off, in place of the scan's"),
    sinograms = optional("boolean", "each image is the sinogram of one detector row"),
    angles = optional("list|volume", "of each view, in degrees"),
    arc = optional("finite", "view k is at k * arc / views degrees"),
    inclusive = optional("boolean", "the last view is at the end of the arc"),
    step = optional("finite", "degrees from one view to the next"),
    pixel = optional("finite|list", "the detector's pixel size, or its width and height"),
    unit = optional("unit", "of every length"),
    source_to_axis = optional("finite", "for a cone beam"),
    source_to_detector = optional("finite", "for a cone beam"),
    data_path = optional("string", "HDF5: the dataset of the images"),
    keys_path = optional("string", "HDF5: the list that marks flats with 1 and darks with 2"),
    angles_path = optional("string", "HDF5: the dataset of the angles"),
    flat_path = optional("string", "HDF5: the dataset of the flats"),
    dark_path = optional("string", "HDF5: the dataset of the darks"),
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
        scanner = "string",
        parts = "integer",
        position = "number",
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
  ---@param o ScanOptions
  run = function(path, o)
    formats.begin_read({ spacing = true }) -- the geometry gives the images theirs
    local found = require("lib.scanners.plan")(path, o)
    local g = found.geometry
    local function load(h, given)
      if given then
        return type(given) == "number" and given or unflipped(given, found.flips)
      end
      return type(h) == "table" and read_images(path, h, found, o.stream) or h
    end
    if not (found.flat or o.flat) then
      core.note(("%s has no flat images; flat= gives them"):format(paths.name(path)))
    end
    return {
      projections = load(found.projections),
      flat = load(found.flat or 1, o.flat),
      dark = load(found.dark or 0, o.dark),
      geometry = g,
      angles = found.angles or g.angles,
      hardening = found.hardening or { 1 },
      scanner = found.scanner,
      parts = found.parts or 1,
      position = found.position or 0,
    }
  end,
})
