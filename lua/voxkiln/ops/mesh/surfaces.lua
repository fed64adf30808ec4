local batches = require("voxkiln.mesh.batches")
local isosurface = require("voxkiln.mesh.isosurface")
local vector = require("voxkiln.vector")
local vox = require("voxkiln")

-- Only the label's own box is looked at.
---@param labels Volume
---@param row table of `measure`
---@param normals boolean
---@return Mesh
local function surface_of(labels, row, normals)
  local from = vector.new(row.min_x, row.min_y, row.min_z)
  local size = { row.max_x - from.x + 1, row.max_y - from.y + 1, row.max_z - from.z + 1 }
  local box <close> = labels:crop({ from = from, size = size })
  local own <close> = vox.map("box == label", { box = box, label = row.label }, { dtype = "u8" })
  return isosurface(own, { level = 0.5, closed = true, normals = normals })
end

vox.operation({
  name = "surfaces",
  summary = "A closed mesh for each label.",
  description = [[
    Each runs midway between the label's voxels and their neighbours, so labels that touch meet
    there. `smooth` takes out the steps.
  ]],
  options = { normals = { type = "boolean", default = false, help = "add normals" } },
  returns = "a Lua table from each label that is present to its mesh",
  example = [[
    local meshes = vox.volume{size={3, 1, 1}, dtype="u32", data={7, 0, 9}}:surfaces{}
    assert(meshes[7]:is_closed() and meshes[9].face_count == 8)
  ]],
  ---@param labels Volume
  ---@param o {normals: boolean}
  ---@return table<integer, Mesh>
  run = function(labels, o)
    local rows, meshes = labels:measure({}), {}
    batches("surfaces", #rows, 1, function(done)
      local row = rows[done + 1]
      meshes[row.label] = surface_of(labels, row, o.normals)
    end)
    return meshes
  end,
})
