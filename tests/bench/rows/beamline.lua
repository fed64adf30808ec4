local vox = require("voxkiln")

local rows = {}

-- A rod off the axis, of attenuation 1, as in beamline.py.
local function rod(side)
  local g = vox.parallel({ views = side * 225 // 64, detector = { 4 * side, side // 2 } })
  local chords = vox.map(
    "s = x - (n - 1) / 2 - 0.1 * n * cos(z * turn); 2 * sqrt(max(0.09 * n * n - s * s, 0))",
    { n = 4 * side, turn = math.pi / g.views },
    { like = vox.grid({ size = { 4 * side, side // 2, g.views } }) })
  return chords, g
end

for row, method in pairs({ fbp_beamline = "fourier", fbp_beamline_direct = "direct" }) do
  rows[row] = function(inputs)
    local projections, g = rod(inputs.field.size.x)
    local function work()
      return projections:fbp({ geometry = g, method = method })
    end
    return work, function(v)
      return v:slice({ z = v.size.z - 1 })
    end
  end
end

return rows
