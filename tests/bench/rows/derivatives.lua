local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local rows = {}

function rows.gaussian_derivative(inputs)
  local field = inputs.field
  return function()
    return field:gaussian({ sigma = 2, order = { 1, 0, 0 } })
  end
end

-- The results of one call, which are freed together, and checked one above the other.
local function several(call)
  return function(inputs)
    local field = inputs.field
    return function()
      return kit.memory.holding({ call(field) })
    end, function(results)
      local size = field.size
      local all = vox.volume({ size = { size.x, size.y, #results * size.z } })
      for i, result in ipairs(results) do
        kit.volume.write_box(all, { 0, 0, (i - 1) * size.z }, result)
      end
      return all
    end
  end
end

rows.hessian_eigenvalues = several(function(field)
  return field:hessian_eigenvalues({ sigma = 2 })
end)

rows.orientation = several(function(field)
  return field:orientation({ sigma = 1, window = 4 })
end)

function rows.vesselness(inputs)
  local field = inputs.field
  return function()
    return (field:vesselness({ sigmas = { 1, 2, 3 } }))
  end
end

return rows
