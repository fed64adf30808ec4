-- Everything that inspect measures on one scan, in the CAD mesh's place and unit if there is one.
local Solid = require("lib.phases")
local features = require("lib.features")
local find_spots = require("lib.spots")
local kit = require("voxkiln.kit")
local per_vertex = require("lib.vertices")
local pores = require("lib.pores")
local surface_of = require("lib.surface")
local affine, vector = kit.affine, kit.vector

-- A scan rounds every sharp edge. So a deviation does not count if it is within this many voxels
-- for each unit of the curvature there, up to a most.
local ROUNDING = { per_curvature = 2, most = 1.5 }
local RESOLVED = 2 -- voxels of a wall
local WHOLE = 0.85 -- of the CAD mesh's area, which rounded edges lessen
local SPECK = 0.01 -- of the part: a loose body that is larger is worth a warning

---@class InspectedPart
---@field name string
---@field scan Volume
---@field unit string
---@field voxel number
---@field level number
---@field surface Mesh with its curvatures
---@field walls Mesh with its thicknesses
---@field thinnest string that wall, in words
---@field deviation Mesh?
---@field labels Volume of the pores
---@field fit Alignment?
---@field figures table<string, any> its row of the summary
---@field pores table[]
---@field features table[]
---@field deviations SurfaceSpot[]
---@field thin_walls SurfaceSpot[]
---@field checks {name: string, found: string, limit: string, verdict: string}[]
local Part = kit.memory.owner("surface", "walls", "deviation", "labels")

-- A grid after a motion that keeps angles.
---@param g Grid
---@param matrix number[][]
---@param unit string?
---@return Grid
local function moved(g, matrix, unit)
  local map, direction = affine.compose(matrix, affine.to_world(g)), {}
  local spacing = vector.build(function(axis)
    local edge = { map[1][axis], map[2][axis], map[3][axis] }
    direction[axis] = vector.unit(edge, "an axis")
    return vector.length(edge)
  end)
  local origin = { map[1][4], map[2][4], map[3][4] }
  return kit.grid.new({
    size = g.size, spacing = spacing, direction = direction, origin = origin, unit = unit,
  })
end

---@param cad Mesh
---@return Grid the scan's, in the CAD mesh's place
function Part:align(cad)
  local found <close>, scan = self.surface, self.scan
  self.surface, self.fit = found:align({ to = cad })
  local unit = cad.unit or self.fit.scale == 1 and scan.unit or nil
  self.unit = unit or scan.unit == "mm" and self.fit.scale == 1 / 25.4 and "in" or "units"
  return moved(scan.grid, self.fit.matrix, unit)
end

---@param name string
---@param found string
---@param limit string
---@param holds boolean
function Part:check(name, found, limit, holds)
  table.insert(self.checks, {
    name = name, found = found, limit = limit, verdict = holds and "pass" or "fail",
  })
end

---@param length number
---@param format? string
---@return string
function Part:length(length, format)
  return ((format or "%.4g") .. " %s"):format(length, self.unit)
end

---@param cad Mesh
---@param tolerance number?
function Part:compare(cad, tolerance)
  self.deviation = self.surface:deviation({ from = cad })
  local judged <close> =
    per_vertex("abs(d) > voxel * most || abs(d) > voxel * each * abs(c) ? d : 0", {
      d = self.deviation.values,
      c = self.surface.values,
      voxel = self.voxel,
      each = ROUNDING.per_curvature,
      most = ROUNDING.most,
    })
  local found, f = kit.summarize(judged), self.figures
  f.deviation_min, f.deviation_max, f.alignment_rms = found.min, found.max, self.fit.rms
  f.coverage = math.min(self.fit.matched * self.surface:area() / cad:area(), 1)
  if tolerance then
    self.deviations = find_spots(self.surface, judged, "limit - abs(a)", tolerance, self.voxel)
    self:check("deviation", ("%+.3g to %s"):format(found.min, self:length(found.max, "%+.3g")),
      "±" .. self:length(tolerance), not self.deviations[1])
  end
  if self.fit.mirrored then
    self:check("hand", "a mirror image of the CAD mesh", "the same hand", false)
  end
end

-- By rays, since spheres shrink to nothing at every convex edge.
---@param least number?
function Part:measure_walls(least)
  self.walls = self.surface:wall_thickness({ method = "ray" })
  local found = kit.summarize(self.walls.values)
  local resolved = RESOLVED * self.voxel
  self.figures.thinnest_wall = found.valid > 0 and found.min >= resolved and found.min or nil
  self.thinnest = found.valid == 0 and "unknown"
    or found.min < resolved and "under " .. self:length(resolved, "%.3g")
    or self:length(found.min, "%.3g")
  if least and least < resolved then
    kit.warn("min_wall is under %d voxels, and walls that thin cannot be measured", RESOLVED)
  end
  if least then
    self.thin_walls = find_spots(self.surface, self.walls.values, "a - limit", least, self.voxel)
    self:check("thinnest wall", self.thinnest, "at least " .. self:length(least),
      (self.figures.thinnest_wall or 0) >= least)
  end
end

---@param solid PartVoxels
---@param on Grid
---@param o table
function Part:find_pores(solid, on, o)
  local porosity
  self.pores, self.labels, porosity = pores.find(solid, on)
  local f, largest = self.figures, self.pores[1] and self.pores[1].diameter or 0
  f.porosity_percent, f.pores, f.largest_pore = 100 * porosity, #self.pores, largest
  if o.max_porosity then
    self:check("porosity", ("%.3g%%"):format(f.porosity_percent),
      ("at most %g%%"):format(o.max_porosity), f.porosity_percent <= o.max_porosity)
  end
  if o.max_pore then
    self:check("largest pore", self:length(largest), "at most " .. self:length(o.max_pore),
      largest <= o.max_pore)
  end
end

---@param listed table[]
---@param cad Mesh?
function Part:fit_features(listed, cad)
  local judged, failed = 0, 0
  for i, wanted in ipairs(listed) do
    self.features[i] = features.measure(self.surface, wanted, cad)
    judged = judged + (self.features[i].verdict and 1 or 0)
    failed = failed + (self.features[i].verdict == "fail" and 1 or 0)
  end
  if judged > 0 then
    self:check("features", ("%d of %d within their tolerances"):format(judged - failed, judged),
      "all", failed == 0)
  end
end

-- What was not scanned cannot pass.
---@param cavities integer closed ones in the CAD mesh
function Part:judge(cavities)
  local f, is_whole = self.figures, self.surface:is_closed()
  f.volume = is_whole and self.surface:enclosed_volume() or nil
  is_whole = is_whole and (f.coverage or 1) >= WHOLE
  if not is_whole then
    kit.warn("%s: %s, so some of it is not inspected", self.name, f.volume
      and ("the surface covers only %.0f%% of the CAD mesh"):format(100 * f.coverage)
      or "the part reaches beyond the scan")
  end
  f.verdict = not self.checks[1] and "no limits" or is_whole and cavities == 0 and "pass" or
    "incomplete"
  for _, check in ipairs(self.checks) do
    f.verdict = check.verdict == "fail" and "fail" or f.verdict
  end
end

-- Close the result.
---@param name string
---@param scan Volume
---@param o table the options of inspect, with the checked features as `listed`, and `cavities`
---@return InspectedPart
function Part.new(name, scan, o)
  local self = setmetatable({ name = name, scan = scan, figures = { part = name } }, Part)
  self.checks, self.features, self.deviations, self.thin_walls = {}, {}, {}, {}
  local solid <close> = Solid.new(scan, { level = o.level, specks = 1 })
  if solid.largest_speck > SPECK then
    kit.warn(
      "%s: only the largest body is inspected, and another is %.0f%% of its size; if that is "
      .. "a part too, crop each out of the scan", name, 100 * solid.largest_speck)
  end
  local found <close> = surface_of(solid, o)
  self.surface, self.level, self.unit = found:load(), solid.level, scan.unit or "units"
  local on = o.cad and self:align(o.cad) or scan.grid
  self.voxel = math.max(table.unpack(on.spacing))
  if o.cad then
    self:compare(o.cad, o.tolerance)
  end
  self:measure_walls(o.min_wall)
  self:find_pores(solid, on, o)
  self:fit_features(o.listed, o.cad)
  self:judge(o.cavities)
  return self
end

return Part
