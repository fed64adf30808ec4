-- A digital rock: its pores, and what they do to a fluid.
--
--   voxkiln run examples/rock.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Reports a rock's porosity, sizes, network, drainage, tortuosity and permeability.",
  description = [[
    Without PATH, it makes a pack of grains of its own. The results go to the current folder.
    NAME_rock.html is the report, NAME_summary.csv has its numbers, and NAME_drainage.csv the
    capillary pressure curve. NAME_network.vtp is for ParaView, and NAME_network.csv for OpenPNM.
    Pressures and millidarcies need a unit, from the file or from unit=.
  ]],
  inputs = {
    { name = "path", type = "path", optional = true, help = "a volume file or a folder of slices" },
  },
  options = {
    level = { type = "finite", optional = true, help = "of the pores' walls; by default Otsu's" },
    bright = { type = "boolean", default = false, help = "pores are above it, as in a mask" },
    axis = { type = "axis", default = "z", help = "of the flow" },
    spacing = { type = "numbers", above = 0, optional = true, help = "in place of the file's" },
    unit = { type = "unit", optional = true, help = "of `spacing`, or to convert the file's to" },
    surface_tension = { type = "finite", above = 0, default = 0.485, help = "in N/m; mercury's" },
    contact_angle = { type = "finite", range = { 0, 180 }, default = 140, help = "in degrees" },
  },
})

-- Grains of radius 11 in a cubic lattice of side 20, with a pore in each of its 12 cells.
---@return Volume
local function grains()
  local grid = vox.grid({ size = { 40, 40, 60 }, spacing = 5, unit = "um" })
  local away = "hypot(hypot((x + 10) % 20 - 9.5, (y + 10) % 20 - 9.5), (z + 10) % 20 - 9.5)"
  return vox.map(away .. " < 11 ? 180 : 50", {}, { like = grid, dtype = "u8" })
end

local path = args.path
local voxel = { spacing = args.spacing, unit = args.unit }
local scan = path and vox.read(path, voxel) or grains():with(voxel)
-- Only the extension goes, since sample_0.5um and sample_0.7um must not share their results.
local file = (path or "grains"):match("([^/]*)/*$"):gsub("%.gz$", ""):gsub("%.%a%w*$", "")
local name = file:gsub("%.ome$", ""):match("^[^.*?][^*?]*") or "scan"
print(scan)
if scan:threshold({ at_most = math.huge }):count() < scan.voxels then
  error("the scan has NaN, which would count as solid; crop it to the sample", 0)
end

local level = args.level or scan:otsu()
local pores = scan:threshold(args.bright and { above = level } or { at_most = level })
local porosity = pores:mean()
if porosity == 0 or porosity == 1 then
  error(("the level %g leaves only one phase; give another"):format(level), 0)
end

local length, along = scan.unit or "grid units", { axis = args.axis }
local summary, sections = {}, {}

---@param quantity string
---@param value number
---@param unit? string
local function note(quantity, value, unit)
  table.insert(summary, { quantity = quantity, value = value, unit = unit or "" })
  print(("%-26s %.5g %s"):format(quantity, value, unit or ""))
end

local function section(heading, ...)
  table.insert(sections, { heading = heading })
  table.move({ ... }, 1, select("#", ...), #sections + 1, sections)
end

-- The middle slice along the flow.
---@param v Volume
---@param o table
---@return Picture
local function slice_of(v, o)
  local across = v.size.z == 1 and "z" or args.axis == "y" and "x" or "y"
  o[across], o.zoom = v.size[across] // 2, math.max(1, 400 // math.max(table.unpack(v.size)))
  return v:picture(o)
end

local function measure_pores()
  local open <close> = pores:percolating(along)
  local sizes = pores:local_thickness()
  note("porosity", porosity)
  note("connected porosity", open:mean())
  note("median pore diameter", sizes:percentile({ q = 50, mask = pores }), length)
  section("Pore sizes",
    { picture = slice_of(sizes, { colormap = "ocean" }), caption = "The largest ball that fits." },
    { histogram = sizes, mask = pores, bins = 30, label = "diameter, " .. length })
end

local function extract_network()
  local bodies, throats, labels <close> = pores:pore_network()
  note("pores", #bodies)
  note("throats", #throats)
  note("mean coordination", 2 * #throats / #bodies)
  vox.write_network(bodies, throats, name .. "_network.vtp")
  vox.write_network(bodies, throats, name .. "_network.csv")
  section("Network", { picture = slice_of(scan, { overlay = labels }), caption = "The pores." },
    { histogram = throats, column = "inscribed_diameter", bins = 20, caption = "The throats." })
end

local function drain()
  local o = { axis = args.axis }
  if scan.unit then
    o.surface_tension, o.contact_angle = args.surface_tension, args.contact_angle
  end
  local diameters <close>, curve, breakthrough = pores:drainage(o)
  note("breakthrough diameter", breakthrough, length)
  curve:write(name .. "_drainage.csv")
  local picture = slice_of(diameters, { colormap = "ocean" })
  section("Drainage", { picture = picture, caption = "The largest ball that gets there." }, curve)
end

local function diffuse()
  local tortuosity, field <close> = pores:tortuosity(along)
  note("tortuosity factor", tortuosity)
  note("formation factor", tortuosity / porosity)
  local picture = slice_of(field, { colormap = "ocean", window = { 0, 1 } })
  section("Transport", { picture = picture, caption = "The concentration in steady diffusion." })
end

local function flow()
  local k, ux, uy, uz = pores:permeability({ axis = args.axis, unit = scan.unit and "mD" })
  note("permeability", k, scan.unit and "mD" or length .. " squared")
  local speed <close> = vox.map("hypot(hypot(a, b), c)", { a = ux, b = uy, c = uz })
  local picture = slice_of(speed, { colormap = "fire" })
  table.insert(sections, { picture = picture, caption = "The speed of the flow." })
end

measure_pores()
extract_network()
drain()
diffuse()
flow()

local numbers = vox.table(summary, { columns = { "quantity", "value", "unit" } })
numbers:write(name .. "_summary.csv")
local report = vox.report({ title = name, options = args, content = { numbers } })
report:add(table.unpack(sections))
report:write(name .. "_rock.html")
print(("wrote %s_rock.html, and beside it the summary, the curve and the network"):format(name))
