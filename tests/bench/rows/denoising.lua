local rows = {}

-- denoising.py has the same options and slab.
local function slab(v)
  return v:crop({ from = { 0, 0, 0 }, size = { v.size.x, v.size.y, 32 } })
end

function rows.tv_denoise(inputs)
  local field = inputs.field
  return function()
    return field:tv_denoise({ weight = 0.5, iterations = 100 })
  end, slab
end

function rows.nl_means(inputs)
  local field = inputs.field
  return function()
    return field:nl_means({ h = 0.5, patch = 1, search = 5 })
  end, slab
end

return rows
