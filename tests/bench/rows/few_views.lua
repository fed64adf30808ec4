local vox = require("voxkiln")

local rows = {}

-- few_views.py has the same object and slab.
function rows.fista(inputs)
  local side = inputs.field.size.x
  local g = vox.parallel({ views = 120, detector = { side, side } })
  local object <close> = vox.map("a > 0 && hypot(x - c, y - c) < c",
    { a = inputs.field, c = (side - 1) / 2 })
  local p, on = object:project({ geometry = g }), object.grid
  return function()
    return (p:fista({ geometry = g, like = on, iterations = 20, tv_iterations = 10, subsets = 1 }))
  end, function(v)
    return v:crop({ from = { 0, 0, side // 2 }, size = { side, side, 8 } })
  end
end

return rows
