local objects = require("lib.objects")
local vox = require("voxkiln")

vox.operation({
  name = "remove_small",
  summary = "Clears the objects that have fewer than min_voxels.",
  description = "A mask's objects are its connected components. Labels keep their numbers.",
  options = objects.options({
    min_voxels = { type = "integer", range = { 0, math.huge }, help = "the smallest that stays" },
  }),
  results = { { type = "volume", help = "a mask, or labels of u32" } },
  stream = true,
  example = [[
    local m = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 0, 1, 1, 0}}
    assert(table.concat(m:remove_small{min_voxels=2}:totable(), " ") == "0 0 1 1 0")
  ]],
  ---@param o ObjectOptions|{min_voxels: integer}
  run = function(v, o)
    local function sizes(found)
      return found:sizes()
    end
    return objects.sift(v, o, sizes, { least = o.min_voxels })
  end,
})
