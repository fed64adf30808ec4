-- The set voxels of a mask, numbered for templates/include/nodes.cuh.
local array = require("voxkiln.values.array")
local elements = require("voxkiln.kit.elements")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local memory = require("voxkiln.kit.memory")
local scan = require("voxkiln.kit.scan")
local volume = require("voxkiln.values.volume")

local MOST_VOXELS = (1 << 32) - 2

---@class Nodes
---@field count integer
---@field fields table a kernel's `Nodes`
---@field words Array
---@field indices Array
local Nodes = memory.owner("words", "indices")

---@param values Array|false an f64 for each node
---@param like Grid
---@param elsewhere number
---@return Volume
function Nodes:spread(values, like, elsewhere)
  local out = volume.empty(like, "f32")
  kernel.builtin("core/nodes").spread:launch(launch.elements(out.voxels), out, out.voxels,
    self.fields, values, elsewhere)
  return out
end

---@param mask Volume in memory
---@param o? {periodic: string?, layers: integer?}
---@return Nodes
return function(mask, o)
  o = o or {}
  if mask.voxels > MOST_VOXELS then
    errors.fail("it can number at most %d voxels, not %d; crop the volume", MOST_VOXELS,
      mask.voxels)
  end
  local k, length = kernel.builtin("core/nodes"), launch.divide_up(mask.voxels, 32)
  local bytes <close> = elements.as_mask(mask)
  local before <close> = array.empty("u32", length)
  local self = setmetatable({ words = array.empty("u32", 2 * length) }, Nodes)
  k.pack:launch(launch.threads(length), self.words, before, bytes, mask.voxels)
  self.count = scan.exclusive(before)
  self.indices = array.empty("u32", self.count)
  k.list:launch(launch.threads(length), self.indices, self.words, before, length)
  local wraps = 0
  for axis in (o.periodic or ""):gmatch("[xyz]") do
    wraps = wraps | 1 << ("xyz"):find(axis) - 1
  end
  self.fields = {
    words = self.words,
    indices = self.indices,
    count = self.count,
    size = { mask.size.x, mask.size.y, mask.size.z // (o.layers or 1) },
    wraps = wraps,
  }
  return self
end
