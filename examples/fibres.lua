-- The orientation of the fibres in a composite, a felt or a tissue.
--
--   voxkiln run examples/fibres.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Finds the direction of a scan's fibres, and their mean orientation tensor.",
  description = [[
    Without PATH, it makes a laminate of its own. The results go to the current folder:
    NAME_orientation.png shows a slice with fibres along x in red, y in green and z in blue, and
    NAME_orientation.csv has the tensor of each layer along z, and last of the whole.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
  },
  options = {
    sigma = { type = "finite", above = 0, default = 1, help = "of the derivatives, in voxels" },
    window = { type = "finite", above = 0, default = 3, help = "about a fibre's radius" },
    level = { type = "finite", optional = true, help = "of the fibres; by default Otsu's" },
    dark = { type = "boolean", default = false, help = "the fibres are darker than the matrix" },
    layers = { type = "integer", range = { 1 }, default = 3, help = "rows of the table" },
    across = {
      type = "axis",
      optional = true,
      help = "the picture's slice; by default x, or z in 2D",
    },
  },
})

local COLUMNS = { "first_slice", "last_slice", "voxels", "xx", "yy", "zz", "xy", "xz", "yz" }

-- Three plies of 32 slices, whose wavy fibres run along x, along y, and 40 degrees up from x.
---@return Volume
local function laminate()
  local grid = vox.grid({ size = { 96, 144, 96 }, spacing = 2, unit = "um" })
  return vox.map([[
    ply = floor(z / 32);
    tilt = ply == 2 ? 40 * pi / 180 : 0;
    up = z * cos(tilt) - x * sin(tilt) + 160;
    side = (ply == 1 ? x + sin(y / 12) + 7 : y + sin(x / 12) + 5 * floor(up / 10.667)) + 20;
    away = hypot(side % 10 - 5, up % 10.667 - 5.333);
    noise = sin(x * 12.9898 + y * 78.233 + z * 39.425) * 43758.5 % 1;
    60 + 120 / (1 + exp(2 * (away - 3))) + 40 * noise
  ]], {}, { like = grid, dtype = "u8" })
end

-- A slice in which each of red, green and blue is the size of one component.
---@param directions Volume[]
---@param fibres Volume
---@param axis string
---@return Picture
local function coloured(directions, fibres, axis)
  local cut = { [axis] = fibres.size[axis] // 2 }
  local planes = { inside = fibres:slice(cut) }
  for i, name in ipairs({ "r", "g", "b" }) do
    planes[name] = directions[i]:slice(cut)
  end
  -- A picture takes one value for each pixel, so that is its place in a palette of 16 x 16 x 16.
  local palette = {}
  for i = 0, 4095 do
    palette[i + 1] = { i // 256 / 15, i // 16 % 16 / 15, i % 16 / 15 }
  end
  local place = "round(15 * abs(r)) * 256 + round(15 * abs(g)) * 16 + round(15 * abs(b))"
  local places = vox.map("inside ? " .. place .. " : 0", planes)
  local zoom = math.max(1, 600 // math.max(table.unpack(places.size)))
  return places:picture({ colormap = palette, window = { 0, 4095 }, zoom = zoom })
end

-- The table's row for the slices from `first` to `last`, or nil if they have no fibre.
---@param directions Volume[]
---@param fibres Volume
---@param first integer
---@param last integer
---@return table?
local function layer(directions, fibres, first, last)
  local mask <close> =
    vox.map("f && z >= first && z <= last", { f = fibres, first = first, last = last },
      {
        dtype = "u8",
      })
  if mask:count() == 0 then
    return nil
  end
  local row, axes = vox.orientation_tensor(directions[1], directions[2], directions[3],
    {
      mask = mask,
    })
  row.first_slice, row.last_slice = first, last
  row.main_x, row.main_y, row.main_z = axes[1].dx, axes[1].dy, axes[1].dz
  return row
end

local path = args.path
local scan = path and vox.read(path) or laminate()
local name = (path or "laminate"):match("([^/]*)/*$"):match("^[^.*?]+") or "scan"
print(scan)

local smooth = scan:gaussian({ sigma = args.sigma })
local level = args.level or smooth:otsu()
local phase = smooth:threshold(args.dark and { at_most = level } or { above = level })
smooth:free()
local dx, dy, dz, coherence = scan:orientation({ sigma = args.sigma, window = args.window })
local fibres = vox.map("p && c > 0", { p = phase, c = coherence }, { dtype = "u8" })
if fibres:count() == 0 then
  error(("no fibres are found with the level %g; give another"):format(level), 0)
end
local clarity = coherence:mean({ mask = fibres })
print(("fibres fill %.3f, at the level %g"):format(phase:mean(), level))
print(("their mean coherence is %.2f"):format(clarity))
if clarity < 0.3 then
  print("that is low: the window is too small or too large, or these are plates and not fibres")
end

local directions, depth, rows = { dx, dy, dz }, scan.size.z, {}
local layers = math.min(args.layers, depth)
for i = 1, layers > 1 and layers or 0 do
  rows[#rows + 1] = layer(directions, fibres, (i - 1) * depth // layers, i * depth // layers - 1)
end
rows[#rows + 1] = layer(directions, fibres, 0, depth - 1)
local tensors = vox.table(rows, { columns = COLUMNS })
print(tensors)

tensors:write(name .. "_orientation.csv")
coloured(directions, fibres, args.across or depth > 1 and "x" or "z"):write(name ..
  "_orientation.png")
print(("wrote %s_orientation.csv and %s_orientation.png"):format(name, name))
