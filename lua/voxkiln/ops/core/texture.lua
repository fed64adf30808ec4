local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@class Texture
---@field volume fun(self: Texture): Volume

local Texture = core.Texture
Texture.class = "texture"
Texture.methods = {
  ---@param self userdata
  ---@return Volume
  volume = function(self)
    return kit.volume.wrap(core.texture_read(self), (debug.getuservalue(self)))
  end,
}
kit.class.define(Texture)

vox.operation({
  name = "texture",
  summary = "A copy of a volume for a kernel to sample, as a cudaTextureObject_t.",
  description = [[
    Texel centres lie at +0.5. The GPU, and `emulate`, interpolate with 8-bit weights. Fetch with
    the volume's own type, which may not be a 64-bit one. With `surface`, a kernel may also take it
    as a cudaSurfaceObject_t and write to it. `t:volume()` copies its voxels back.
  ]],
  options = {
    layout = {
      choices = { "3d", "2d", "layered" },
      default = "3d",
      help = "for tex3D, tex2D or tex2DLayered",
    },
    filter = {
      choices = { "linear", "nearest" },
      optional = true,
      help = "linear where floats are fetched, else nearest, unless said",
    },
    address = {
      choices = { "clamp", "border", "wrap", "mirror" },
      default = "clamp",
      help = "what lies outside; the border is 0",
    },
    scaled = {
      type = "boolean",
      default = false,
      help = "8- and 16-bit integers are fetched as floats from 0 or -1 to 1",
    },
    normalized = { type = "boolean", default = false, help = "coordinates run from 0 to 1" },
    surface = { type = "boolean", default = false, help = "kernels may write to it" },
  },
  results = { "texture" },
  memory = function(v)
    return kit.dtype.info[v.dtype].size
  end,
  example = [==[
    local t = vox.texture(vox.volume{size={2, 1, 1}, data={10, 20}})
    local out = vox.array{length=1}
    vox.kernel{source=[[
      __global__ void middle(float *out, cudaTextureObject_t t) {
        *out = tex3D<float>(t, 1, .5f, .5f);
      }
    ]]}:launch({grid=1, block=1}, out, t)
    assert(out:get(0) == 15)
  ]==],
  run = function(v, o)
    local size = v.size
    local is_linear = o.filter == "linear" or (not o.filter and (v.dtype == "f32" or o.scaled))
    local texture = core.texture_new(v, size.x, size.y, size.z, o.layout, o.address, is_linear,
      o.normalized, o.scaled, o.surface)
    return (debug.setuservalue(texture --[[@as userdata]], v.grid))
  end,
})
