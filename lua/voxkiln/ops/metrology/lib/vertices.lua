-- Expressions on the values of vertices.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

-- As vox.map, but the inputs may be arrays of one length. The result is a row of voxels.
---@param expression string
---@param inputs table<string, Array|Volume|number>
---@return Volume
return function(expression, inputs)
  local rows <close>, given = kit.memory.holding({}), {}
  for name, input in pairs(inputs) do
    if kit.class.of(input) == "array" then
      input = kit.volume.wrap(kit.array.share(input --[[@as Array]]), kit.grid.bare(#input, 1, 1))
      rows[#rows + 1] = input
    end
    given[name] = input
  end
  return (vox.map(expression, given))
end
