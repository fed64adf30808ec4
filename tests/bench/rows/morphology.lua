local rows = {}

local function h_maxima(input, h)
  return function(inputs)
    local v = inputs[input]
    return function()
      return v:h_maxima({ h = h })
    end
  end
end

rows.h_maxima_field = h_maxima("field", 0.5)
rows.h_maxima_depth = h_maxima("depth", 1)

function rows.local_maxima(inputs)
  local depth = inputs.depth
  return function()
    return depth:local_maxima()
  end
end

function rows.reconstruct_corridor(inputs)
  local corridor = inputs.corridor
  local seed = corridor:copy():fill({ value = 0 }):set(0, 0, corridor.size.z // 2, 1)
  return function()
    return seed:reconstruct({ limit = corridor })
  end
end

return rows
