local vox = require("voxkiln")

local rows = {}

-- tomography.py has the same scan, ball and slab.
local function scan(side)
  return vox.cone({
    views = side * 45 // 32,
    detector = { side, side },
    pixel = 2,
    source_to_axis = 2 * side,
    axis_to_detector = 2 * side,
  })
end

local function shadow(g)
  local side = g.detector[1]
  return vox.map(
    "sqrt(max(0.09 * n * n - pow(x - n * (0.5 + 0.1 * cos(z * turn)), 2) - pow(y - n / 2, 2), 0))",
    { n = side, turn = 2 * math.pi / g.views },
    { like = vox.grid({ size = { side, side, g.views } }) }
  )
end

local function slab(v)
  return v:crop({ from = { v.size.x // 3, 0, 0 }, size = { 8, v.size.y, v.size.z } })
end

local function projecting(field, g)
  return function()
    return field:project({ geometry = g })
  end, slab
end

local function reconstructing(name, g)
  local side, projections = g.detector[1], shadow(g)
  local like = vox.grid({ size = { side, side, side } })
  return function()
    return vox[name](projections, { geometry = g, like = like })
  end, slab
end

function rows.project(inputs)
  return projecting(inputs.field, scan(inputs.field.size.x))
end

function rows.backproject(inputs)
  return reconstructing("backproject", scan(inputs.field.size.x))
end

function rows.fbp(inputs)
  return reconstructing("fbp", scan(inputs.field.size.x))
end

function rows.fbp_doubled(inputs)
  return reconstructing("fbp", scan(2 * inputs.field.size.x))
end

for _, path in ipairs({ "saddle", "scattered" }) do
  local function geometry(inputs)
    local side = inputs.field.size.x
    return vox.geometry({ detector = { side, side }, vectors = inputs[path] })
  end
  rows["project_" .. path] = function(inputs)
    return projecting(inputs.field, geometry(inputs))
  end
  rows["backproject_" .. path] = function(inputs)
    return reconstructing("backproject", geometry(inputs))
  end
end

-- What is checked is <Ax, Ax> and <x, A'Ax>.
function rows.matched_pair(inputs)
  local x, g = inputs.field, scan(inputs.field.size.x)
  local function work()
    local ax <close> = x:project({ geometry = g, matched = true })
    return ax:backproject({ geometry = g, like = x, matched = true })
  end
  return work,
    function(back)
      local ax = x:project({ geometry = g, matched = true })
      local products = { (ax * ax):sum(), (x * back):sum() }
      return vox.volume({ size = { 2, 1, 1 }, dtype = "f64", data = products })
    end
end

return rows
