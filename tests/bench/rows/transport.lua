local vox = require("voxkiln")

local rows = {}

-- The field is the row's result, but its number is what is checked.
local function solving(solve)
  local number
  return function()
    local results = { solve() }
    number = results[1]
    for i = 3, #results do
      results[i]:free()
    end
    return results[2]
  end, function()
    return vox.volume({ size = { 1, 1, 1 }, dtype = "f64", fill = number })
  end
end

function rows.tortuosity(inputs)
  local rock = inputs.rock
  return solving(function()
    return rock:tortuosity({ axis = "z", tolerance = 1e-3 })
  end)
end

function rows.permeability(inputs)
  local rock = inputs.rock:with({ spacing = 5.345, unit = "um" })
  return solving(function()
    return rock:permeability({ axis = "z", tolerance = 1e-2, unit = "mD" })
  end)
end

function rows.conductivity(inputs)
  local brine_and_grains = vox.map("m ? 1 : 0.01", { m = inputs.rock }, { dtype = "f32" })
  return solving(function()
    return brine_and_grains:conductivity({ axis = "z" })
  end)
end

function rows.random_walker(inputs)
  local field = inputs.field
  local markers = vox.map("a > 1.5 ? 1 : a < -1.5 ? 2 : 0", { a = field }, { dtype = "u32" })
  return function()
    local labels, probability = field:random_walker({ markers = markers })
    probability:free()
    return labels
  end
end

return rows
