local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local launch = kit.launch

-- A byte for each label, which is 1 if the plane at `index` across `axis` has it.
---@param labels Volume
---@param count integer
---@param axis integer
---@param index integer
---@return Array
local function on_plane(labels, count, axis, index)
  local from, size = { 0, 0, 0 }, kit.vector.copy(labels.size)
  from[axis], size[axis] = index, 1
  local plane <close> = kit.volume.read_box(labels, from, size)
  local flags = kit.array.zeros("u8", count + 1)
  kit.kernels("network/percolating").mark:launch(launch.elements(plane.voxels), flags, plane,
    plane.voxels)
  return flags
end

vox.operation({
  name = "percolating",
  summary = "Keeps the clusters of a mask that join its two faces across an axis.",
  description = [[
    Their share of the volume is the connected porosity. Where no path joins the faces, the result
    is empty. A 2D image has no faces across z.
  ]],
  options = {
    axis = { type = "axis", default = "z", help = "along which the paths run" },
    connectivity = { type = "connectivity", default = 1, help = kit.options.connectivity.help },
  },
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local m = vox.volume{size={3, 3, 1}, dtype="u8", data={1, 1, 1, 0, 0, 0, 1, 1, 0}}
    assert(m:percolating{axis="x"}:count() == 3 and m:percolating{axis="y"}:count() == 0)
  ]],
  ---@param o {axis: string, connectivity: integer}
  run = function(m, o)
    local axis = kit.vector.axes[o.axis]
    kit.grid.check_faces(m.grid, o.axis)
    local labels <close>, count = m:label({ connectivity = o.connectivity })
    local low <close> = on_plane(labels, count, axis, 0)
    local high <close> = on_plane(labels, count, axis, m.size[axis] - 1)
    local job = { label = "percolating", inputs = { labels }, memory = 1 }
    function job.run(_, part)
      local kept = kit.volume.empty(part.grid, "u8")
      kit.kernels("network/percolating").keep:launch(launch.elements(part.voxels), kept, part,
        part.voxels, low, high)
      return kept
    end
    return (kit.map_slabs(job))
  end,
})
