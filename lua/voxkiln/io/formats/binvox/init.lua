-- binvox: a mask of cubic voxels, with y fastest, then z, then x. `translate` is the outer corner
-- of the first voxel, and `scale` the length of the longest side.
local core = require("voxkiln.core")
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local rearrange = require("voxkiln.kit.rearrange")

---@param path string
---@param o {unit: string?}
---@return Volume
local function read(path, o)
  local voxels, nx, nz, ny, x, y, z, scale = core.binvox_read(path)
  local stored <close> = kit.volume.wrap(voxels, grid.new({ size = { ny, nz, nx } }))
  local step = scale / math.max(nx, ny, nz)
  local g = grid.new({
    size = { nx, ny, nz },
    spacing = { step, step, step },
    origin = { x + step / 2, y + step / 2, z + step / 2 },
    unit = o.unit,
  })
  return rearrange.permute(stored, g, { 3, 1, 2 })
end

---@param v Volume
local function check(v)
  local step = v.spacing.x
  local plain = grid.new({ size = v.size, spacing = { step, step, step }, origin = v.origin })
  if not grid.same(plain, v.grid) then
    local problem = "binvox needs cubic voxels along the world's axes, not %s; resample it first"
    kit.fail(problem, grid.describe(v.grid))
  end
end

---@param output Output
---@param stored Volume
local function write_runs(output, stored)
  if not stored.streamed then
    return core.output_runs(output, stored)
  end
  for slab in require("voxkiln.io.output").slabs(stored) do
    local _ <close> = slab
    core.output_runs(output, slab)
  end
end

---@param v Volume
---@param path string
---@param o {cube: boolean}
local function write(v, path, o)
  check(v)
  local side = math.max(table.unpack(v.size))
  local job = { label = "binvox", inputs = { v }, memory = 1 }
  function job.run(_, part)
    return kit.volume.as_mask(part)
  end
  local mask <close> = kit.map_slabs(job)
  local padded <close> = o.cube and rearrange.box(mask, { 0, 0, 0 }, { side, side, side }, 0) or nil
  local size, order = (padded or mask).size, { 2, 3, 1 }
  local stored <close> =
    rearrange.permute(padded or mask, grid.new({ size = kit.vector.reorder(size, order) }), order)
  local corner, number = grid.to_world(v.grid, { -0.5, -0.5, -0.5 }), core.format_number
  local output <close> = core.output_open(path)
  core.output_write(output, ("#binvox 1\ndim %d %d %d\n"):format(size.x, size.z, size.y))
  core.output_write(output,
    ("translate %s %s %s\n"):format(number(corner.x), number(corner.y), number(corner.z)))
  core.output_write(output, ("scale %s\ndata\n"):format(number(side * v.spacing.x)))
  write_runs(output, stored)
  core.output_commit(output)
end

---@type Format
return {
  name = "binvox",
  extensions = { "binvox" },
  read = read,
  write = { volume = write },
  write_options = {
    cube = { type = "boolean", default = false, help = "pad to a cube, as some readers need" },
  },
}
