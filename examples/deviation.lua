-- A scanned part against its CAD model.
--
--   voxkiln run examples/deviation.lua --help
local vox = require("voxkiln")

local args = vox.arguments({
  summary = "Colours the surface of a scanned part by its distance from the CAD model.",
  description = [[
    Red is too much material, and blue too little. SCAN and MODEL must be in one unit, and in one
    place unless you give --align. Without them, it makes its own. `voxkiln inspect` does much more.
  ]],
  inputs = {
    { name = "scan", type = "volume", optional = true, help = "the part as made" },
    { name = "model", type = "mesh", optional = true, help = "the part as designed" },
    { name = "output", type = "path", default = "deviation.ply", help = "the coloured surface" },
    {
      name = "level",
      type = "finite",
      optional = true,
      help = "the scan's value at the surface; by default the edge is found locally",
    },
  },
  options = { align = { type = "boolean", default = false, help = "first finds the scan's pose" } },
})

-- A ring, and a scan of a copy that has a dent of 0.4 mm on one side and a bulge on the other.
---@return Volume scan
---@return Mesh model
local function made_up_part()
  local g = vox.grid({ size = { 72, 72, 32 }, spacing = 0.25, unit = "mm" })
  local ring = vox.map(
    "2.5 - 0.25 * hypot(hypot(x - 35.5, y - 35.5) - 22, z - 15.5)",
    {},
    { like = g }
  )
  local flaw = "0.4 * (exp(-pow((x - 67.5) / 8, 2)) - exp(-pow((x - 3.5) / 8, 2)))"
  local scan = vox.map(("100 + 80 * tanh(3 * (ring + %s))"):format(flaw), { ring = ring })
  return scan, ring:isosurface({ level = 0 })
end

-- The outer surface at one level. The walls of pores would count as missing material.
---@param scan Volume
---@param level number
---@return Mesh
local function surface_at(scan, level)
  local inputs = { a = scan, level = level, top = scan:max() }
  inputs.part = scan:threshold({ above = level }):fill_holes()
  local filled = vox.map("part && a <= level ? top : a", inputs)
  return filled:isosurface({ level = level, normals = true })
end

local scan, model = args.scan, args.model
if not (scan or model) then
  scan, model = made_up_part()
elseif not (scan and model) then
  error("give both SCAN and MODEL, or neither", 0)
end
local surface, found
if args.level then
  surface, found = surface_at(scan, args.level), { level = args.level }
else
  surface, found = scan:find_surface()
end
if surface.face_count == 0 then
  error(("the scan has no surface at the level %g"):format(found.level), 0)
end
if args.align and not model:is_closed() then
  error("--align needs a closed model; examples/remesh.lua repairs one", 0)
elseif args.align then
  surface = surface:align({ to = model })
end

-- An open model has no inside of its own, but voxelize gives it one.
local measured = model:is_closed() and surface:deviation({ from = model })
  or surface:sample({ volume = model:voxelize({ like = scan, mode = "distance" }) })

local deviations = measured.values
local low, high = deviations:min(), deviations:max()
local worst = math.max(-low, high)
measured:color({ range = { -worst, worst } }):write(args.output)
local line = "deviation from %+.3g to %+.3g %s, mean %+.3g, at the level %.6g; see %s"
print(line:format(low, high, scan.unit or "units", deviations:mean(), found.level, args.output))
