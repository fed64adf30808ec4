-- The axis from the agreement of views about the planes that they share. Where few rays have an
-- opposite, this still uses the whole scan, but only planes in which the detector sees all of the
-- object.
local kit = require("voxkiln.kit")
local mirrors = require("lib.calibration.mirrors")
local newton = require("lib.calibration.newton")
local orbit = require("lib.orbit")
local symmetry = require("lib.calibration.symmetry")
local launch = kit.launch

local planes = {}

local BANDS = 32
local STEP = 0.5 -- pixels by which a trial moves a line
local STEEPEST = { cone = math.rad(40), parallel = math.rad(4) } -- of the lines
local AIR = 0.03 -- of the greatest line integral

-- The Detector of planes.cu.
---@param t Turning
---@param m Mirrors
---@return table
local function detector_of(t, m)
  local view = t.orbit.views[1]
  return {
    size = { m.images.size.x, m.images.size.y },
    origin = {
      (orbit.zero_of(view.across) - m.origin[1]) / m.bin[1], (t.level - m.origin[2]) / m.bin[2],
    },
    signs = { view.across[2] < 0 and -1 or 1, view.up[2] < 0 and -1 or 1 },
    aspect = m.aspect * m.bin[2] / m.bin[1],
    curvature = math.abs(t.across[2]) * m.bin[1],
  }
end

-- Its Table, whose lines lie a pixel apart at the detector's edge.
---@param d table
---@param steepest number
---@return table
local function table_of(d, steepest)
  local step, margin = 2 / d.size[1], d.size[1] / 8
  local angles = math.ceil(steepest / step)
  return {
    size = { math.ceil(d.size[2] * d.aspect + 2 * margin), 2 * angles + 1 },
    first = { -d.origin[2] * d.aspect - margin, -angles * step },
    step = step,
  }
end

---@param t Turning
---@param angles number[]
---@return table[] its Sources
local function sources_of(t, angles)
  local sources = {}
  for i, angle in ipairs(angles) do
    local turned = angle - angles[1]
    sources[i] = { angle = turned, height = t.orbit.rise * turned / t.orbit.radius }
  end
  return sources
end

---@class SharedPlanes
---@field values Array the tables of all views
---@field refine fun(line: AxisLine, may_roll: boolean): AxisFit?

local Planes = kit.memory.owner("values")

-- The geometry must have the axis nearly right. In a parallel beam, they show only its roll.
---@param t Turning
---@return SharedPlanes
function planes.new(t)
  local views <close>, angles = mirrors.views(t)
  local m <close> = mirrors.smoothed(views, false)
  local d, k, sources = detector_of(t, m), kit.kernels("tomography/planes"), sources_of(t, angles)
  local shape = table_of(d, STEEPEST[t.geometry.beam])
  local air = AIR * (kit.summarize(m.images).max or 0)
  local values = kit.array.empty("f32", shape.size[1] * shape.size[2] * #sources)
  k.integrate:launch(launch.elements(#values), values, shape, m.images, #sources, d, air)
  local steps = { STEP, 2 * STEP / d.size[1] }
  local function measure(at)
    local out <close> = kit.array.empty("f32", newton.FIELDS * BANDS * #sources)
    local line = { (at.column - m.origin[1]) / m.bin[1], d.origin[2], at.roll }
    k.compare:launch(launch.threads(BANDS * #sources), out, BANDS, values, shape, sources, #sources,
      d, line, steps)
    return kit.array.to_list(out)
  end
  local function refine(line, may_roll)
    local trial = {
      start = symmetry.at_row(line, t.level, m.aspect),
      steps = { steps[1] * m.bin[1], steps[2] },
      places = BANDS,
      measure = measure,
    }
    if d.curvature > 0 then
      return newton.fit(trial, may_roll and "both" or "column")
    end
    return may_roll and newton.fit(trial, "roll") or nil
  end
  return setmetatable({ values = values, refine = refine }, Planes)
end

return planes
