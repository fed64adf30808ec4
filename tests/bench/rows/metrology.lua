local vox = require("voxkiln")

local rows = {}

local POSE = { rotate = { 40, 110, -65 }, translate = { 30, -200, 7 } }

local function figures(...)
  return vox.volume({ size = { select("#", ...), 1, 1 }, dtype = "f64", data = { ... } })
end

-- The demo's valve body, and a noisy volume of it in a pose, with the demo's voxels.
local function valve(inputs)
  local cad = inputs.valve:with({ origin = { -49.5, -49.5, -49.5 } }):isosurface({ level = 0 })
  local voxel = 96 / (tonumber(inputs.folder:match("%d+$")) - 8)
  local metal = cad:transform(POSE):voxelize({ spacing = voxel, margin = 6, mode = "coverage" })
  return cad, metal:gaussian({ sigma = 0.5 }):add_noise({ photons = 2000 }), voxel
end

function rows.find_surface(inputs)
  local cad, scan = valve(inputs)
  return function()
    return (scan:find_surface())
  end, function(m)
    return figures(m:enclosed_volume() / cad:enclosed_volume() - 1)
  end
end

function rows.align(inputs)
  local cad, scan, voxel = valve(inputs)
  local surface = scan:find_surface()
  return function()
    return (surface:align({ to = cad }))
  end, function(placed)
    local moved = vox.volume({
      size = { #placed.vertices, 1, 1 },
      data = placed:transform(POSE).vertices,
    })
    local error = moved - vox.volume({ like = moved, data = surface.vertices })
    return figures(math.max(error:max(), -error:min()) / voxel)
  end
end

function rows.deviation(inputs)
  local cad, scan, voxel = valve(inputs)
  local surface, posed = scan:find_surface(), cad:transform(POSE)
  return function()
    return surface:deviation({ from = posed })
  end, function(m)
    return figures(m.values:mean() / voxel)
  end
end

-- The flanges are 10 thick, which is the commonest wall.
for row, method in pairs({ wall_thickness = "sphere", wall_thickness_ray = "ray" }) do
  rows[row] = function(inputs)
    local _, scan, voxel = valve(inputs)
    local surface = scan:find_surface()
    return function()
      return surface:wall_thickness({ method = method })
    end, function(m)
      local counts, edges = m.values:histogram({ bins = 1500, range = { 5, 20 } })
      local most = 1
      for i, count in ipairs(counts) do
        most = count > counts[most] and i or most
      end
      return figures((edges[most] + 0.005 - 10) / voxel)
    end
  end
end

function rows.decimate(inputs)
  local m = inputs.field:isosurface({ level = 1.2 })
  return function()
    return m:decimate({ faces = m.face_count // 11 })
  end, function(few)
    return figures(few:topology().euler - m:topology().euler +
      math.max(few.face_count - m.face_count // 11, 0))
  end
end

return rows
