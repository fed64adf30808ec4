-- The tables of inspected parts, and their sections of a report.
local features = require("lib.features")
local pores = require("lib.pores")
local units = require("lib.units")
local vox = require("voxkiln")

local pages = {}

local PLACE = { { "x", 1 }, { "y", 1 }, { "z", 1 } }
local LETTERED = { m = true, mm = true, um = true, nm = true, angstrom = true }
local THIN_TO_THICK = {
  { 0.8, 0.1, 0.1 },
  { 0.98, 0.75, 0.2 },
  { 0.45, 0.75, 0.5 },
  {
    0.25,
    0.45,
    0.75,
  },
}

---@type table<string, UnitColumns>
pages.COLUMNS = {
  summary = {
    "verdict",
    { "volume", 3 },
    "porosity_percent",
    "pores",
    { "largest_pore", 1 },
    { "thinnest_wall", 1 },
    { "deviation_min", 1 },
    { "deviation_max", 1 },
    { "alignment_rms", 1 },
  },
  pores = pores.COLUMNS,
  features = features.COLUMNS,
  deviations = { { "value", 1 }, table.unpack(PLACE) },
  thin_walls = { { "value", 1 }, table.unpack(PLACE) },
}

---@param part InspectedPart
---@param name string
---@return DataTable
local function table_of(part, name)
  return units.table(part[name], pages.COLUMNS[name], part.unit)
end

-- Toward the worst spot, if there is one, and from the other side.
---@param worst SurfaceSpot?
---@return number[][]?
function pages.views(worst)
  if not worst then
    return nil
  end
  local x, y, z = table.unpack(worst.normal)
  local azimuth = math.floor(math.deg(math.atan(x, -y))) + 25
  local elevation = math.floor(0.55 * math.deg(math.asin(math.max(math.min(z, 1), -1)))) + 10
  return { { azimuth, elevation }, { azimuth + 180, -elevation } }
end

---@param part InspectedPart
---@return string
local function describe_fit(part)
  local fit = part.fit --[[@as Alignment]]
  local text = ("The best fit leaves %s (RMS), and %.0f%% of the surface lies on the CAD mesh. ")
    :format(part:length(fit.rms, "%.2g"), 100 * fit.matched)
  if fit.ambiguous then
    text = text .. "The part is symmetric, so other poses fit as well. "
  end
  if fit.scale ~= 1 then
    text = text .. ("The scan was scaled by %g. "):format(fit.scale)
  end
  return text .. "The rounding of sharp edges by the scan is shown, but not judged."
end

---@param part InspectedPart
---@param o table
---@return any[]
local function deviation_items(part, o)
  local reach = o.tolerance and 2 * o.tolerance or part.voxel
  local window, unit = { -reach, reach }, LETTERED[part.unit] and part.unit or nil
  local items = {
    { heading = "Deviation from the CAD mesh" },
    describe_fit(part),
    {
      mesh = part.deviation,
      window = window,
      unit = unit,
      views = pages.views(part.deviations[1]),
      caption = "Red is excess material, and blue is missing.",
    },
    { histogram = part.deviation, range = window, log = true, label = "deviation, " .. part.unit },
  }
  if part.deviations[1] then
    table.insert(items, { table = table_of(part, "deviations"), caption = "Out of tolerance" })
  end
  return items
end

---@param part InspectedPart
---@param o table
---@return any[]
local function wall_items(part, o)
  local usual = part.walls.values:percentile({ q = 50 })
  local window = { 0, o.min_wall and 3 * o.min_wall or usual > 0 and 2 * usual or 1 }
  local items = {
    { heading = "Wall thickness" },
    {
      mesh = part.walls,
      window = window,
      colormap = THIN_TO_THICK,
      unit = LETTERED[part.unit] and part.unit or nil,
      views = pages.views(part.thin_walls[1]),
      caption = "Along the normal. Red is thin.",
    },
  }
  if part.thin_walls[1] then
    table.insert(items, { table = table_of(part, "thin_walls"), caption = "Too thin" })
  end
  return items
end

---@param part InspectedPart
---@return any[]
local function pore_items(part)
  local scan, largest = part.scan, part.pores[1]
  local labels <close> = part.labels:with({ like = scan.grid })
  local slice = scan:picture({
    z = largest and largest.slice,
    overlay = labels,
    zoom = 640 * math.min(scan.spacing.x, scan.spacing.y)
      / math.max(scan.size.x * scan.spacing.x, scan.size.y * scan.spacing.y),
    scale_bar = true,
    color_bar = true,
  })
  local heading = { heading = "Pores" }
  if not largest then
    return { heading, { picture = slice, caption = "The middle slice. No closed pore was found." } }
  end
  local listed = table_of(part, "pores")
  return {
    heading,
    { picture = slice, caption = "The slice through the largest, each pore in its own colour." },
    { histogram = listed, column = "diameter_" .. part.unit, caption = "Their sizes." },
    "The diameter is that of a sphere of the same volume, and the depth is the material between "
    .. "the pore and the surface. A pore of few voxels has no sphericity.",
    listed,
  }
end

---@param part InspectedPart
---@return any[][]
function pages.facts(part)
  local f = part.figures
  local facts = {
    { "verdict", f.verdict },
    { "porosity", ("%.3g%%"):format(f.porosity_percent) },
    { "pores", f.pores },
    { "thinnest wall", part.thinnest },
    { "voxel", part:length(part.voxel, "%.3g") },
  }
  if part.deviation then
    local range = ("%+.2g to %s"):format(f.deviation_min, part:length(f.deviation_max, "%+.2g"))
    table.insert(facts, 2, { "deviation", range })
  end
  return facts
end

---@param report Report
---@param part InspectedPart
---@param o table
function pages.add(report, part, o)
  report:add({ facts = pages.facts(part) })
  if part.checks[1] then
    report:add(vox.table(part.checks, { columns = { "name", "found", "limit", "verdict" } }))
  end
  if part.deviation then
    report:add(table.unpack(deviation_items(part, o)))
  end
  if part.features[1] then
    report:add({ heading = "Features" }, table_of(part, "features"))
  end
  report:add(table.unpack(wall_items(part, o)))
  report:add(table.unpack(pore_items(part)))
end

return pages
