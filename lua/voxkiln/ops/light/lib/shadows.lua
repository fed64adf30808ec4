-- The occlusion that lights a picture. That of a large volume is computed on cells of several
-- voxels, since shadows are soft and the picture could not show more.
local kit = require("voxkiln.kit")
local occlusion = require("lib.occlusion")
local transfer = require("lib.transfer")
local array, launch, vector, volume = kit.array, kit.launch, kit.vector, kit.volume

local shadows = {}

local RAYS = 96
local FEWEST_CELLS = 1 << 24 -- so a volume of up to 256^3 has one for each voxel
local CELL_PIXELS = 4 -- across a cell, if a cube of them is as wide as the picture
local MARGIN = 2 -- cells around what is shown
-- A surface is lit from a cell away, where it is not in its own way. A soft one shades itself at
-- full resolution too, and comes out as bright from this much of a coarse cell.
local SOFT_REACH = 0.7

-- Close it.
---@class Shadows
---@field light Volume|false
---@field given? Volume in its place the caller's, on the volume's grid and perhaps streamed
---@field cells? Cells by default the voxels
---@field reach? number by default 1
local Shadows = kit.memory.owner("light")

---@class Cells
---@field cell Vector the voxels along each side of one
---@field from Vector the first voxel, which is at a multiple of that
---@field size Vector
---@field voxels integer their number

-- Cells that are about `length` long, around a box of voxels.
---@param g Grid
---@param low Vector
---@param high Vector
---@param length number
---@return Cells
local function cells_of(g, low, high, length)
  local cell, from, size, whole, spacing = {}, {}, {}, g.size, g.spacing
  for axis = 1, 3 do
    local n = math.floor(math.min(math.max(length / spacing[axis] + 0.5, 1), whole[axis]))
    local first = math.max(math.floor(low[axis] + 0.5) // n - MARGIN, 0)
    local last = math.min(math.floor(high[axis]) // n + MARGIN, (whole[axis] - 1) // n)
    cell[axis], from[axis], size[axis] = n, first * n, last - first + 1
  end
  local voxels = size[1] * size[2] * size[3]
  return { cell = cell, from = from, size = vector.copy(size), voxels = voxels }
end

---@param cells Cells
---@return boolean
local function are_voxels(cells)
  return math.max(table.unpack(cells.cell)) == 1
end

-- For the cells and their occlusion. All the voxels of a volume in memory are there already.
---@param v Volume
---@param cells Cells
---@return number
local function bytes_for(v, cells)
  local dtype = are_voxels(cells) and v.dtype or "f32"
  local own = (v.streamed or cells.voxels < v.voxels) and kit.dtype.info[dtype].size or 0
  local like = { size = cells.size, voxels = cells.voxels, dtype = dtype }
  return (own + occlusion.memory(like, { method = "sweep" })) * cells.voxels
end

-- The smallest cells that `will_do`, or else a single one.
---@param g Grid
---@param low Vector
---@param high Vector
---@param will_do fun(cells: Cells): boolean
---@return Cells
local function finest(g, low, high, will_do)
  local length = math.min(table.unpack(g.spacing))
  local cells = cells_of(g, low, high, length)
  while cells.voxels > 1 and not will_do(cells) do
    length = 1.1 * length
    cells = cells_of(g, low, high, length)
  end
  return cells
end

---@param v Volume
---@param tf Transfer
---@param cells Cells
---@return Volume
local function mean_opacity(v, tf, cells)
  local k = kit.kernels("light/bricks", transfer.params(v, tf)).mean_opacity
  local cell, from, size = cells.cell, cells.from, cells.size
  local function run(slab, planes)
    local first = math.max(slab.z, from[3])
    local stop = math.min(slab.z + slab.depth, from[3] + size[3] * cell[3])
    local own = { size[1], size[2], math.max(launch.divide_up(stop - first, cell[3]), 0) }
    local means = array.empty("f32", own[1] * own[2] * own[3])
    local pieces <close>, count, visible_from = transfer.upload(tf, k)
    local start = { from[1], from[2], first - slab.z }
    k:launch(launch.elements(#means), means, own, cell, start, planes, planes.size, pieces, count,
      visible_from)
    return means
  end
  local parts <close> = kit.memory.holding(kit.gather_slabs({
    label = "opacity",
    inputs = { v },
    multiple = cell[3],
    memory = function()
      return 4 * cells.voxels
    end,
    run = run,
  }))
  local spacing = vector.build(function(axis)
    return v.spacing[axis] * cell[axis]
  end)
  return volume.wrap(array.concat(parts), kit.grid.new({ size = size, spacing = spacing }, v.grid))
end

---@param v Volume
---@param tf Transfer
---@param cells Cells
---@return Volume
local function light_of(v, tf, cells)
  if are_voxels(cells) then
    local is_all = cells.voxels == v.voxels
    local box <close> = is_all and v:load() or volume.read_box(v, cells.from, cells.size)
    return box:ambient_occlusion({ transfer = tf, rays = RAYS })
  end
  local means <close> = mean_opacity(v, tf, cells)
  local as_it_is = transfer.new({ { 0, 0 }, { 1, 1 } }, tf.per or math.min(table.unpack(v.spacing)))
  return means:ambient_occlusion({ transfer = as_it_is, rays = RAYS })
end

-- As fine as the picture needs, if there is room.
---@param v Volume
---@param low Vector
---@param high Vector
---@param o table
---@return Cells
local function choose_cells(v, low, high, o)
  local across = math.min(o.size[1], o.size[2]) * o.zoom / CELL_PIXELS
  local most = math.max(across ^ 3, FEWEST_CELLS)
  if v.voxels <= most then
    low, high = vector.new(0, 0, 0), v.size
  end
  local cells = finest(v.grid, low, high, function(tried)
    return tried.voxels <= most
  end)
  collectgarbage()
  local needed = bytes_for(v, cells)
  local room = v.streamed and kit.stream.common_room() or kit.memory.room()
  if needed <= room then
    return cells
  end
  kit.warn("its occlusion needs %s of memory, but %s is free, so the shadows are coarser than "
    .. "usual; raise --memory", kit.format_size(needed), kit.format_size(math.max(room, 0)))
  return finest(v.grid, low, high, function(tried)
    return tried.voxels <= most and bytes_for(v, tried) <= room
  end)
end

---@param v Volume
---@param scene Scene
---@param low Vector the corners of the box around what is shown, in voxels
---@param high Vector
---@param o table the options of render
---@return Shadows
function shadows.new(v, scene, low, high, o)
  if o.occlusion == true then
    local cells = choose_cells(v, low, high, o)
    local is_soft = scene.mode == "volume" and not scene.transfer.labels and not are_voxels(cells)
    local made = { light = light_of(v, scene.transfer, cells), cells = cells }
    made.reach = is_soft and SOFT_REACH or nil
    return setmetatable(made, Shadows)
  end
  return setmetatable({ light = false, given = o.occlusion or nil }, Shadows)
end

-- The Occlusion of templates/light/shading.cuh for some planes of the volume, and what must be
-- closed after its use.
---@param z integer
---@param depth integer
---@return table
---@return Volume?
function Shadows:over(z, depth)
  local given, own = self.given, nil
  if given then
    local is_all = depth == given.size.z and not given.streamed
    local planes <close> = is_all and volume.share(given) or volume.read_planes(given, z, depth)
    own = planes:astype({ dtype = "f32" })
  end
  local light, cells = own or self.light, self.cells
  local fields = { light = light, scale = {}, shift = {}, reach = self.reach or 1 }
  for axis = 1, 3 do
    local n, first = cells and cells.cell[axis] or 1, cells and cells.from[axis] or 0
    fields.scale[axis], fields.shift[axis] = 1 / n, (0.5 - first) / n - 0.5
  end
  fields.size, fields.first_z = light and light.size or { 1, 1, 1 }, own and z or 0
  return fields, own
end

return shadows
