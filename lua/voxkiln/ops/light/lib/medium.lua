-- A volume and a transfer function, ready for the kernels of templates/light/medium.cuh.
local kit = require("voxkiln.kit")
local transfer = require("lib.transfer")

local medium = {}

local FILTERED = { u8 = true, u16 = true, i16 = true, f32 = true }
local LONGEST_TEXTURE = 16384

---@class Medium
---@field params table<string, any> for the template
---@field source Texture|Volume
---@field transfer Transfer
---@field pieces? Array these three from the first launch on
---@field count? integer
---@field visible_from? number
local Medium = kit.memory.owner("source", "pieces")

-- The last four arguments of `k`.
---@param k Kernel
---@return Texture|Volume, Array, integer, number
function Medium:arguments(k)
  if not self.pieces then
    self.pieces, self.count, self.visible_from = transfer.upload(self.transfer, k)
  end
  return self.source, self.pieces, self.count, self.visible_from
end

-- A texture is a copy, and only a GPU has units that repay it.
---@param v Volume
---@param tf Transfer
---@return boolean
function medium.suits_texture(v, tf)
  return FILTERED[v.dtype]
    and not tf.labels
    and kit.device().like_gpu
    and math.max(table.unpack(v.size)) <= LONGEST_TEXTURE
end

-- Close it. It does not need `v` to stay.
---@param v Volume
---@param tf Transfer
---@param whole? Volume of which `v` is a slab
---@return Medium
function medium.open(v, tf, whole)
  whole = whole or v
  local params = kit.volume.sized(whole, transfer.params(v, tf))
  local is_textured = medium.suits_texture(whole, tf)
  params.TEXTURED = is_textured and 1 or 0
  local source = is_textured and v:texture({ scaled = v.dtype ~= "f32" }) or kit.volume.share(v)
  return setmetatable({ params = params, source = source, transfer = tf }, Medium)
end

return medium
