local meshes = require("support.meshes")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("each label gets a closed mesh around exactly its own voxels", function()
  local names = { 0, 3, 4, 100000 }
  local labels, values = t.volume({ 9, 6, 5 }, "u32", function(x)
    return names[math.random(x // 4 + 1, x // 4 + 2)]
  end)
  labels = labels:with({ spacing = { 1, 2, 3 }, origin = { -4, 5, 6 } })
  local found = 0
  for label, m in pairs(labels:surfaces({})) do
    meshes.assert_manifold(m)
    for i, inside in ipairs(m:voxelize({ like = labels }):totable()) do
      t.equal(inside == 1, values[i] == label)
    end
    found = found + 1
  end
  t.equal(found, 3)
  t.equal(next(vox.volume({ like = labels, dtype = "u32" }):surfaces({})), nil)
end)
