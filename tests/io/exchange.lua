-- What the tests of other programs' formats share: their peers, and files made from the formats'
-- specifications.
local files = require("io.files")
local install = require("support.install")
local t = require("support.testing")

local exchange = {}

-- Runs fixtures/NAME_peer.py.
function exchange.peer(name, ...)
  return install.python(("%s/io/fixtures/%s_peer.py"):format(t.tests, name), ...)
end

-- What the peer sees in each file.
function exchange.seen_by(name, ...)
  local output = exchange.peer(name, "describe", ...)
  return table.unpack(assert(load("return " .. output, output:sub(1, 900), "t", { nan = 0 / 0 }))())
end

function exchange.place(v)
  return { v.size, v.spacing, v.origin, v.direction, v.unit or "none" }
end

exchange.STRAIGHT = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }

-- The text with one phrase replaced, which must be in it.
function exchange.edit(text, old, new)
  local first, last = assert(text:find(old, 1, true))
  return text:sub(1, first - 1) .. new .. text:sub(last + 1)
end

-- One stored block.
function exchange.zlib(data)
  local a, b = 1, 0
  for i = 1, #data do
    a = (a + data:byte(i)) % 65521
    b = (b + a) % 65521
  end
  return "\x78\1\1" .. ("<I2I2"):pack(#data, #data ~ 0xffff) .. data .. (">I2I2"):pack(b, a)
end

-- Each entry is a name and its bytes, which are stored as they are.
function exchange.zip(entries)
  local body, directory = "", ""
  for _, entry in ipairs(entries) do
    local name, data = entry[1], entry[2]
    local crc = files.crc32(data)
    local shared = ("<I2I2I2I4I4I4I4I2I2"):pack(20, 0, 0, 0, crc, #data, #data, #name, 0)
    directory = directory .. "PK\1\2\20\0" .. shared .. ("<c10I4"):pack("", #body) .. name
    body = body .. "PK\3\4" .. shared .. name .. data
  end
  local count = #entries
  return body .. directory .. ("<c8I2I2I4I4I2"):pack("PK\5\6", count, count, #directory, #body, 0)
end

exchange.MODEL = [[
<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<resources>
<object id="1" type="model"><mesh><vertices>
<vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/>
<vertex x="0" y="2" z="0"/><vertex x="0" y="0" z="3"/>
</vertices><triangles>
<triangle v1="0" v2="2" v3="1"/><triangle v1="0" v2="1" v3="3"/>
<triangle v1="1" v2="2" v3="3"/><triangle v1="2" v2="0" v3="3"/>
</triangles></mesh></object>
<object id="2"><components>
<component objectid="1" transform="1 0 0 0 1 0 0 0 1 5 0 0"/>
</components></object>
</resources>
<build><item objectid="2"/></build>
</model>
]]

-- A 3MF file with this model, and any further entries.
function exchange.three_mf(model, ...)
  local relationships = '<Relationships><Relationship Target="/3D/my%20part.model" '
    .. 'Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>'
  return exchange.zip({ { "_rels/.rels", relationships }, { "3D/My Part.model", model }, ... })
end

exchange.VGI = [[
{volume1}
[representation]
size = 2 1 2
mirror = 0 0 0 0
datatype = unsigned integer
bitsperelement = 8
[file1]
RegionOfInterestStart = 0 0 0
RegionOfInterestEnd = 1 0 1
FileFormat = raw
Size = 2 1 2
Name = scan.vol
Datatype = float
datarange = -94.1933 394.005
BitsPerElement = 32
{volumeprimitive12}
[section1]
name = section [0]
[geometry]
relativeposition = 0 0 0
position = 0 -0 0.000
resolution = 0.125 0.25 0.5
scale = 1 1 1
center = 1 0.5 1
rotate = 1 0 0 0 1 0 0 0 1
unit = mm
[volume]
volume = volume1
]]

exchange.PCR = [[
[ImageData]
Format=3
[ROI]
ROI_SizeX=9
[VolumeData]
Volume_SizeX=2
Volume_SizeY=1
Volume_SizeZ=2
VoxelSizeRec=0.0625
Format=10
VOL_File=S:\CT data\2024\scan.vol
]]

-- Of 3 x 2 x 2 voxels. `blocks` are declared, and `data` follows the header.
function exchange.amira(form, blocks, data, parameters)
  return ([[
# AmiraMesh %s 2.1

define Lattice 3 2 2

Parameters {
    %s
    Content "3x2x2 byte, uniform coordinates",
    BoundingBox 10 11 -2 0 5 9,
    CoordType "uniform"
}

%s

# Data section follows
@1
%s
]]):format(form, parameters or "", blocks, data)
end

return exchange
