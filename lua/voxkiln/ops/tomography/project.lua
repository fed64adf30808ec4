local curve = require("lib.curve")
local options = require("lib.options")
local projector = require("lib.projector")
local region = require("lib.region")
local vox = require("voxkiln")

---@param way {project: fun(v: Volume, g: Geometry, o: table): Volume}
---@param v Volume
---@param o {geometry: Geometry}
---@return Volume
local function project(way, v, o)
  return curve.project(region.place(o.geometry, v.grid), function(flat)
    return way.project(v, flat, o)
  end)
end

vox.operation({
  name = "project",
  summary = "Simulates a scan: the integral of the volume along each ray, in world units.",
  description = [[
    This is Joseph's method: one bilinear sample in each slice, with zero outside the volume. Where
    the views lie far apart, a GPU interpolates with 8-bit weights, unless `matched` is set or it
    streams. Devices then agree to 6e-3 (relative L2) on white noise, and otherwise to 3e-5.
  ]],
  options = {
    geometry = options.geometry,
    supersample = options.supersample,
    stream = options.stream,
    matched = {
      type = "boolean",
      default = false,
      help = "be the exact transpose of backproject{matched=true}",
    },
  },
  results = {
    {
      type = "volume",
      help = "an f32 volume, with x the detector's column, y its row and z the view",
    },
  },
  stream = function(v, o)
    return project(require("streamed.projector"), v, o)
  end,
  example = [[
    local cube = vox.volume{size={8, 8, 8}, spacing=0.5, fill=2}
    local p = cube:project{geometry=vox.parallel{views=4, detector={16, 8}, pixel=0.5}}
    assert(math.abs(p:get(8, 4, 0) - 8) < 1e-5)
  ]],
  run = function(v, o)
    return project(projector, v, o)
  end,
})
