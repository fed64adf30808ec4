-- The files that the manual's blocks take for granted. They are tiny, and of few types, since each
-- type costs compiles.
local files = require("io.files")
local parts = require("support.parts")
local t = require("support.testing")
local vox = require("voxkiln")

local samples = {}

local SIZE = { 40, 32, 24 }
local BALLS = { { 12, 12, 12, 6 }, { 21, 14, 12, 5.5 }, { 31, 23, 11, 4 }, { 9, 25, 16, 3 } }

-- Four bright balls, of which two touch, in noise.
local function scan()
  math.randomseed(1)
  local v = t.volume(SIZE, "u16", function(x, y, z)
    local value = 40
    for _, ball in ipairs(BALLS) do
      local distance = math.sqrt((x - ball[1]) ^ 2 + (y - ball[2]) ^ 2 + (z - ball[3]) ^ 2)
      value = distance <= ball[4] and 200 or value
    end
    return value + math.random(0, 20)
  end)
  return v:with({ spacing = 0.5, unit = "mm" })
end

local function part()
  return vox.mesh({
    vertices = {
      { 2, 8, 6 },
      { 18, 8, 6 },
      { 10, 2, 6 },
      { 10, 14, 6 },
      { 10, 8, 1 },
      { 10, 8, 11 },
    },
    faces = {
      { 1, 3, 5 },
      { 3, 0, 5 },
      { 0, 2, 5 },
      { 2, 1, 5 },
      { 3, 1, 4 },
      { 0, 3, 4 },
      { 2, 0, 4 },
      { 1, 2, 4 },
    },
  })
end

local VIEWS, WHITE = 90, 50000

-- X-ray counts of a ball that circles the axis.
local function counts()
  return (
    t.volume({ 32, 16, VIEWS }, "u16", function(x, y, view)
      local centre = 15.5 + 4 * math.cos(2 * math.pi * view / VIEWS)
      local chord = math.sqrt(math.max(0, 36 - (x - centre) ^ 2 - (y - 7.5) ^ 2))
      return math.floor(WHITE * math.exp(-0.2 * chord))
    end)
  )
end

local function frame(value)
  return function()
    return (t.volume({ 32, 16, 1 }, "u16", function()
      return value
    end))
  end
end

local function written(make, name)
  return function(path)
    make():write(t.path(path .. (name or "")))
  end
end

local NIKON = [[
[XTekCT]
Name=part
InputSeparator=_
SrcToObject=150
SrcToDetector=600
DetectorPixelsX=32
DetectorPixelsY=16
DetectorPixelSizeX=0.1
DetectorPixelSizeY=0.1
WhiteLevel=%d
Projections=%d
InitialAngle=0
AngularStep=%g
]]

-- Each writes the sample of its name.
local MAKERS = {
  ["scan.tif"] = written(scan),
  ["scan.nrrd"] = written(scan),
  ["sample.tif"] = written(scan),
  ["cells.tif"] = written(scan),
  ["scan.h5"] = written(scan),
  ["scan/"] = written(scan, "slice_%04d.tif"),
  ["part.stl"] = written(part),
  ["counts/"] = written(counts, "view_%04d.tif"),
  ["flat.tif"] = written(frame(WHITE)),
  ["dark.tif"] = written(frame(0)),
}

MAKERS["session/"] = function(path)
  counts():write(t.path(path .. "part_%04d.tif"))
  t.write(path .. "part.xtekct", NIKON:format(WHITE, VIEWS, 360 / VIEWS))
end

MAKERS["casting.stl"] = written(function()
  return parts.mesh(parts.BLOCK, 38)
end)

MAKERS["casting.nrrd"] = written(function()
  local porous = ("min(%s, hypot(hypot(u + 6, v), w + 3) - 2)"):format(parts.BLOCK)
  return parts.coverage(porous, 56, 0.7):with({ unit = "mm" })
end)
MAKERS["second.nrrd"] = MAKERS["casting.nrrd"]

MAKERS["patient/"] = function(path)
  for i = 0, 9 do
    local slice = { series = "1." .. i % 2, rows = 8, columns = 8, values = files.ramp(i, 64) }
    slice.position, slice.orientation = "0\\0\\" .. i // 2, "1\\0\\0\\0\\1\\0"
    t.write(("%sIM%d"):format(path, i), files.dicom(slice))
  end
end

MAKERS["channels.tif"] = function(path)
  local description = "ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n"
  t.write(path, files.numbered_tiff(6, { description = description }))
end

-- Writes the samples that `text` names into a folder of the scratch folder.
function samples.write(folder, text)
  require("voxkiln.core").make_folders(t.path(folder))
  for name, make in pairs(MAKERS) do
    if text:find(name, 1, true) or name == "scan.tif" or name == "part.stl" then
      make(folder .. "/" .. name)
    end
  end
end

return samples
