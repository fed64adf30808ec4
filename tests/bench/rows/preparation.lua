local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local rows = {}

local ROW_REPEATS, VIEW_REPEATS = 32, 50 -- as in preparation.py

-- Times work(v repeated along an axis), and checks the first repeat.
local function repeated(v, axis, repeats, work)
  local size = kit.vector.copy(v.size)
  size[axis] = size[axis] * repeats
  local whole = kit.volume.empty(vox.grid({ size = size }), v.dtype)
  for k = 0, repeats - 1 do
    local from = { 0, 0, 0 }
    from[axis] = k * v.size[axis]
    kit.volume.write_box(whole, from, v)
  end
  return function()
    return work(whole)
  end, function(result)
    return result:crop({ from = { 0, 0, 0 }, size = v.size })
  end
end

local function on_beamline(name, options)
  return function(inputs)
    return repeated(inputs.sinograms, 2, ROW_REPEATS, function(p)
      return vox[name](p, options)
    end)
  end
end

rows.remove_rings = on_beamline("remove_rings", {})
rows.remove_rings_sorting = on_beamline("remove_rings", { method = "sorting" })
rows.remove_outliers = on_beamline("remove_outliers", { threshold = 0.5 })

function rows.retrieve_phase(inputs)
  local size = inputs.radiographs.size
  local g = vox.parallel({
    views = size.z * VIEW_REPEATS,
    detector = { size.x, size.y },
    pixel = 1.28,
    unit = "um",
  })
  return repeated(inputs.radiographs, 3, VIEW_REPEATS, function(p)
    return p:retrieve_phase({ geometry = g, distance = 1e6, energy = 53, delta_beta = 250 })
  end)
end

return rows
