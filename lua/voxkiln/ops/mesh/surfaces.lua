local all_labels = require("lib.all_labels")
local isosurface = require("lib.isosurface")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local BOX_WORK = 2 -- bytes a voxel, for a label's mask and the marching
local FEW = 8 -- labels, which are quicker one by one

-- Only the label's own box is looked at.
---@param row table of `measure`
---@return {from: Vector, size: Vector}
local function box_of(row)
  local from = kit.vector.new(row.min_x, row.min_y, row.min_z)
  local beyond = { row.max_x + 1, row.max_y + 1, row.max_z + 1 }
  return { from = from, size = kit.vector.add(beyond, from, -1) }
end

---@param box Volume is freed
---@param label integer
---@return Volume
local function mask_of(box, label)
  local _ <close> = box
  return (vox.map("box == label", { box = box, label = label }, { dtype = "u8" }))
end

-- Most labels have a small box, which is read at once.
---@param labels Volume
---@param row table
---@param o table the options of isosurface
---@return Mesh|false
local function streamed_surface(labels, row, o)
  local in_slabs, box = require("streamed.isosurface"), box_of(row)
  local size, limit = box.size, kit.stream.piece_bytes()
  local bytes = size.x * size.y * size.z * (kit.dtype.info[labels.dtype].size + BOX_WORK)
  if bytes > kit.memory.room() / 2 then
    local own <close> = mask_of(labels:crop(box), row.label)
    return in_slabs.run(own, o)
  end
  local own <close> = mask_of(kit.volume.read_box(labels, box.from, size), row.label)
  return in_slabs.part(own, own.grid, 0, { z = 0, depth = size.z }, o, limit)
end

---@param labels Volume
---@param o {normals: boolean}
---@return table<integer, Mesh>
local function streamed_surfaces(labels, o)
  local rows, meshes = labels:measure({}), {}
  local made = kit.stream.share_out("surfaces", #rows, function(i)
    return streamed_surface(labels, rows[i], { level = 0.5, closed = true, normals = o.normals })
  end)
  for i, m in ipairs(made) do
    meshes[rows[i].label] = m
  end
  return meshes
end

-- `measure` also refuses what cannot be labels.
---@param labels Volume
---@param o {normals: boolean}
---@return table<integer, Mesh>
local function one_by_one(labels, o)
  local rows, meshes = labels:measure({}), {}
  kit.in_batches("surfaces", #rows, 1, function(done)
    local row = rows[done + 1]
    local own <close> = mask_of(labels:crop(box_of(row)), row.label)
    meshes[row.label] = isosurface.run(own, { level = 0.5, closed = true, normals = o.normals })
  end)
  return meshes
end

---@param labels Volume
---@param o {normals: boolean}
---@return table<integer, Mesh>
local function surfaces(labels, o)
  local range = kit.summarize(labels)
  local is_whole = not kit.dtype.info[labels.dtype].is_float
  if not is_whole or range.min < 0 or range.max >= 1 << 32 or range.max <= FEW then
    return one_by_one(labels, o)
  end
  local numbers <close> = labels:astype({ dtype = "u32" })
  return all_labels(numbers, math.floor(range.max), o.normals, function(label)
    local own <close> = mask_of(kit.volume.share(labels), label)
    return one_by_one(own, o)[1]
  end)
end

vox.operation({
  name = "surfaces",
  summary = "A closed mesh for each label.",
  description = [[
    Each runs midway between the label's voxels and their neighbours, so labels that touch meet
    there. `smooth` takes out the steps.
  ]],
  options = { normals = { type = "boolean", default = false, help = "add normals" } },
  results = {
    {
      type = "table",
      of = "mesh",
      help = "a Lua table from each label that is present to its mesh",
    },
  },
  stream = streamed_surfaces,
  example = [[
    local meshes = vox.volume{size={3, 1, 1}, dtype="u32", data={7, 0, 9}}:surfaces{}
    assert(meshes[7]:is_closed() and meshes[9].face_count == 8)
  ]],
  run = surfaces,
})
