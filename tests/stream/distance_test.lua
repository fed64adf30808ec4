local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

-- An eighth of it must hold a plane, and also a row of every plane.
local SIZE = { 11, 70, 67 }

local function masks(spacing)
  local near = stream.field(SIZE):threshold({ above = 0 }):astype({ dtype = "f32" })
  local far = vox.volume({ size = SIZE, fill = 1 }):set(2, 3, 60, 0):set(9, 1, 50, 0)
  return { near = near:with({ spacing = spacing }), far = far:with({ spacing = spacing }) }
end

-- Outside `far` the search succeeds, and inside it gives up.
local CODE = [[return {
  near = near:distance{},
  signed = near:distance{signed=true},
  far = far:distance{signed=true},
  endless = far:copy():fill{value=1}:distance{},
}]]

t.slow("distances have the same bits with cubic voxels", function()
  stream.compare({ inputs = masks(0.3), code = CODE })
end)

t.slow("distances have the same bits with uneven spacing", function()
  stream.compare({ inputs = masks({ 0.37, 0.3, 0.53 }), code = CODE })
end)

t.slow("local thickness has the same bits when balls are far deeper than a slab", function()
  local size = { 37, 30, 301 }
  local far = vox.volume({ size = size, dtype = "u8", fill = 1 })
  far:set(2, 3, 0, 0):set(30, 20, 225, 0):set(9, 28, 262, 0):set(20, 1, 300, 0)
  local near = stream.field(size, 2):threshold({ above = 0 })
  stream.compare({
    inputs = { far = far, near = near:with({ spacing = { 0.37, 0.3, 0.53 } }) },
    memory = 600000, -- half of it for the table of radii
    code = [[return {
      far = far:local_thickness{},
      near = near:local_thickness{},
      endless = far:copy():fill{value=1}:local_thickness{},
      none = far:copy():fill{value=0}:local_thickness{},
    }]],
  })
end)
