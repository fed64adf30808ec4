local Part = require("lib.part")
local features = require("lib.features")
local kit = require("voxkiln.kit")
local pages = require("lib.pages")
local units = require("lib.units")
local vox = require("voxkiln")

local RECORDED = {
  "tolerance", "min_wall", "max_porosity", "max_pore", "level", "sigma", "spacing", "unit",
}

---@param help string
---@return Parameter
local function limit(help)
  return { type = "finite", optional = true, above = 0, help = help }
end

---@param o table
local function check(o)
  if o.tolerance and not o.cad then
    kit.fail("tolerance is for the deviation from a CAD mesh, so it needs cad=")
  elseif o.cad and not o.cad:is_closed() then
    local found = o.cad:topology()
    kit.fail("the CAD mesh is open, so it has no inside: %d edges border a hole, and at %d the "
      .. "faces disagree on what is outside; repair it, or export it again", found.boundary_edges,
      found.flipped_edges)
  end
end

-- A cavity's wall faces the other way from the whole.
---@param cad Mesh
---@return integer
local function count_cavities(cad)
  local shells <close>, whole, count = kit.memory.holding(cad:parts()), cad:enclosed_volume(), 0
  for _, shell in ipairs(#shells > 1 and shells or {}) do
    count = count + (shell:enclosed_volume() * whole < 0 and 1 or 0)
  end
  if count > 0 then
    kit.warn("the CAD mesh's closed cavities (%d) are not compared with the scan, where they count "
      .. "as pores, so the part cannot pass; find_surface{pores=true} and deviation compare them",
      count)
  end
  return count
end

-- The scan and its name. Close the scan.
---@param given any
---@param number integer?
---@param o table
---@return Volume
---@return string
local function open(given, number, o)
  given = kit.check(given, { type = "volume|path" }, "each scan")
  if type(given) ~= "string" then
    return given:with({ spacing = o.spacing, unit = o.unit }),
      number and "scan " .. number or "the scan"
  end
  local scan = vox.read(given, { spacing = o.spacing, unit = o.unit, stream = o.stream })
  if kit.class.of(scan) ~= "volume" then
    kit.fail("%s is a %s, and not a scan; a CAD mesh goes in cad=", given, kit.class.of(scan))
  end
  return scan, given
end

---@param part InspectedPart
local function tell(part)
  print(part.name)
  for _, fact in ipairs(pages.facts(part)) do
    print(("  %-14s %s"):format(table.unpack(fact)))
  end
  for _, found in ipairs(part.checks) do
    if found.verdict == "fail" then
      print(("  %-14s %s: %s; the limit is %s"):format("failed", found.name, found.found, found
        .limit))
    end
  end
end

---@class Inspection
---@field report Report
---@field rows table<string, table[]> by the name of their table
---@field unit string?

-- Adds a part's rows and its section.
---@param all Inspection
---@param part InspectedPart
---@param is_alone boolean
---@param o table
local function record(all, part, is_alone, o)
  if part.unit ~= (all.unit or part.unit) then
    kit.fail("%s is in %s, but the scans before it in %s; unit= converts them", part.name,
      part.unit, all.unit)
  end
  all.unit = part.unit
  for name in pairs(pages.COLUMNS) do
    for _, row in ipairs(name == "summary" and { part.figures } or part[name]) do
      row.part = part.name
      table.insert(all.rows[name], row)
    end
  end
  if not is_alone then
    all.report:add({ heading = part.name })
  end
  pages.add(all.report, part, o)
  if not o.quiet then
    tell(part)
  end
end

---@param all Inspection
---@return table
local function result_of(all)
  ---@type table<string, any>, table<string, string>
  local result, verdicts = { report = all.report }, {}
  for name, columns in pairs(pages.COLUMNS) do
    result[name] = units.table(all.rows[name], { "part", table.unpack(columns) }, all.unit)
  end
  for _, row in ipairs(all.rows.summary) do
    verdicts[row.verdict] = row.verdict
  end
  result.verdict = verdicts.fail or verdicts.incomplete or verdicts.pass or "no limits"
  return result
end

vox.operation({
  name = "inspect",
  summary = "Inspects a scanned part: deviation from its CAD mesh, walls, pores and features.",
  description = [[
    It finds the surface of the scan's largest body, aligns it to the CAD mesh, and measures it. All
    lengths are in the CAD mesh's place and unit, or without one in the scan's. The `verdict` is
    pass, fail, incomplete if some of the part was not inspected, or "no limits".

    The result has the `report`, and the tables `summary`, `pores`, `features`, `deviations` and
    `thin_walls`, whose columns state their units. The shell writes those beside the report. A list
    of scans gives a row of `summary` for each. One scan also gives its `surface` with the
    deviations, the `labels` of its pores, and the `fit` of align.
  ]],
  inputs = {
    {
      name = "scan",
      type = "volume|path|list",
      of = "path",
      help = "a volume or its file, or several",
    },
  },
  options = {
    cad = { type = "mesh", optional = true, help = "the part as it was designed" },
    tolerance = limit("the most that the surface may deviate from it, either way"),
    features = {
      type = "data table",
      optional = true,
      help = "to fit: each has a shape, x, y and z, and perhaps a diameter, tolerance and form",
    },
    min_wall = limit("the thinnest wall that passes"),
    max_porosity = limit("the most that passes, in percent"),
    max_pore = limit("the largest diameter that passes"),
    level = kit.options.of("find_surface").level,
    sigma = kit.options.of("find_surface").sigma,
    spacing = { type = "numbers", optional = true, above = 0, help = "of a scan that states none" },
    unit = { type = "unit", optional = true, help = "of that spacing" },
    stream = { type = "boolean", optional = true, help = "leaves the scans' files on disk" },
    title = { type = "string", optional = true, help = "of the report" },
    quiet = { type = "boolean", default = false, help = "prints nothing but warnings" },
  },
  results = {
    {
      type = "table",
      main = "report",
      fields = {
        report = "report",
        verdict = "string",
        summary = "data table",
        pores = "data table",
        features = "data table",
        deviations = "data table",
        thin_walls = "data table",
      },
      help = "the report and its tables",
    },
  },
  stream = true,
  cannot = { shear = "refuse", single_slice = "refuse" },
  example = [[
    local hollow = "r = hypot(hypot(x - 15, y - 15), z - 15); clamp(min(11 - r, r - 2), 0, 1)"
    local ball = vox.map(hollow, {}, {like=vox.grid{size={31, 31, 31}}})
    local result = vox.inspect(ball, {max_pore=3, quiet=true})
    assert(result.verdict == "fail" and #result.pores == 1)
    result.report:write("ball.html")
  ]],
  run = function(given, o)
    local scans, recorded = kit.class.of(given) == "table" and given or { given }, {}
    if #scans == 0 then
      kit.fail("the list has no scan")
    end
    check(o)
    o.cavities = o.cad and count_cavities(o.cad) or 0
    o.listed = o.features and features.read(o.features) or {}
    for _, name in ipairs(RECORDED) do
      recorded[name] = o[name]
    end
    local name = #scans > 1 and #scans .. " parts" or type(scans[1]) == "string" and scans[1]
    local title = o.title or ("Inspection of %s"):format(name or "a part")
    local all, last = { report = vox.report({ title = title, options = recorded }), rows = {} }, nil
    for table_name in pairs(pages.COLUMNS) do
      all.rows[table_name] = {}
    end
    for i, each in ipairs(scans) do
      local scan <close>, own_name = open(each, #scans > 1 and i or nil, o)
      kit.check_limits({ shear = "refuse", single_slice = "refuse" }, { scan })
      local part <close> = Part.new(own_name, scan, o)
      record(all, part, #scans == 1, o)
      last = #scans == 1 and
        { (part.deviation or part.surface):copy(), part.labels:copy(), part.fit }
    end
    local result = result_of(all)
    if last then
      result.surface, result.labels, result.fit = table.unpack(last, 1, 3)
    else
      all.report:add({ heading = "All parts" }, result.summary)
    end
    return result
  end,
})
