local bits = require("lib.bits")
local graph = require("lib.graph")
local thinning = require("lib.thinning")
local vox = require("voxkiln")

-- Whether it found a spur to remove.
---@param mask Array
---@param g Grid
---@param least number
---@return boolean
local function prune(mask, g, least)
  local found <close> = graph.of(mask, g, graph.SMOOTH)
  return found:cut_spurs(mask, least)
end

vox.operation({
  name = "skeleton",
  summary = "Thins a mask to its centre lines, and keeps its topology.",
  description = [[
    The result has the same components, loops and cavities as the mask, at connectivity 3. So a
    cavity keeps a closed shell: use fill_holes first if you want only curves. Voxels go in the
    order of their `distance`, so what a face of the volume cuts keeps a line up to that face. All
    devices give the same voxels.

    `prune` removes spurs, which run from a junction to a free end, until none is shorter than that.
    A fork keeps its two longest branches, which become one.
  ]],
  options = {
    prune = {
      type = "number",
      range = { 0, math.huge },
      default = 0,
      help = "the shortest spur that stays, in world units",
    },
  },
  results = { { type = "volume", help = "a mask" } },
  example = [[
    local bar = vox.volume{size={12, 3, 3}, dtype="u8", fill=1}
    local line = bar:skeleton{}
    assert(line:get(6, 1, 1) == 1 and line:get(6, 0, 1) == 0 and line:euler_number{} == 1)
  ]],
  ---@param o {prune: number}
  run = function(m, o)
    local mask <close> = thinning.of(m)
    while o.prune > 0 and prune(mask, m.grid, o.prune) do
      thinning.finish(mask, m.size)
    end
    return bits.unpack(mask, m.grid)
  end,
})
