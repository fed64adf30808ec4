local kit = require("voxkiln.kit")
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

-- Each mesh has the bits of the isosurface of its label's mask, cut to the label's box.
local function assert_as_isosurfaces(labels, o)
  local made, rows = labels:surfaces(o), labels:measure({})
  for _, row in ipairs(rows) do
    local from = { row.min_x, row.min_y, row.min_z }
    local size = kit.vector.add({ row.max_x + 1, row.max_y + 1, row.max_z + 1 }, from, -1)
    local box = labels:crop({ from = from, size = size })
    local alone = vox.map("box == label", { box = box, label = row.label }, { dtype = "u8" })
      :isosurface({ level = 0.5, closed = true, normals = o.normals })
    local m = made[row.label]
    t.equal({ m.unit, m.normals ~= nil }, { labels.unit, o.normals == true })
    for _, part in ipairs({ "vertices", "faces", o.normals and "normals" or nil }) do
      assert(kit.array.read(m[part]) == kit.array.read(alone[part]), row.label .. " " .. part)
    end
    made[row.label] = nil
  end
  t.equal(next(made), nil)
end

t.case("many labels at once give the meshes that each gives alone, bit for bit", function()
  local names = { 0, 1, 2, 9, 300, 301, 70000 }
  local labels = t.volume({ 32, 7, 6 }, "u32", function(x, y, z)
    local is_speck = x == 20 and y == 3 and z == 2
    return is_speck and 5 or names[x // 6 + 1 + (math.random() < 0.2 and 1 or y // 5)]
  end)
  assert_as_isosurfaces(labels, {})
  assert_as_isosurfaces(labels:with({
    spacing = { 0.7, 1.1, 1.3 },
    origin = { 0.2, -1e3, 0.1 },
    direction = { { 0.28, 0.96, 0 }, { 0.96, -0.28, 0 }, { 0, 0, 1 } },
    unit = "um",
  }), { normals = true })
  local flat = labels:crop({ from = { 3, 0, 2 }, size = { 19, 7, 1 } })
  assert_as_isosurfaces(flat, { normals = true })
end)

t.slow("labels with too much surface are taken some at a time, or one", function()
  local like = vox.grid({ size = { 40, 32, 28 } })
  local mixed = "(x + y + z) % 2 ? 9 : 10 + (x * y + z) % 3"
  assert_as_isosurfaces(vox.map(mixed, {}, { like = like, dtype = "u32" }), {})
end)

t.case("what cannot be labels is refused", function()
  for dtype, message in pairs({ f32 = "must be integers", i32 = "one is -1" }) do
    t.fails(function()
      vox.volume({ size = { 2, 1, 1 }, dtype = dtype, data = { -1, 99 } }):surfaces({})
    end, message)
  end
end)
