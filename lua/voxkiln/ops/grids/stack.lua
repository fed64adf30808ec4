local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local grid, vector, volume = kit.grid, kit.vector, kit.volume

local TOLERANCE = 1e-3 -- voxels

-- For each axis of the result, that of the images piled along z. It undoes slice.
local ORDERS = { x = { 3, 1, 2 }, y = { 1, 3, 2 }, z = { 1, 2, 3 } }

---@class Pile
---@field images Volume[]
---@field starts integer[] each image's first plane, and last the number of all
---@field dtype string
---@field first Grid with the unit of any

---@param g Grid
---@param first Grid
---@return Grid # one plane of `g`, where that of `first` is
local function as_plane(g, first)
  local size, spacing, axes = g.size, g.spacing, g.direction
  size.z, spacing.z, axes[3] = 1, first.spacing.z, first.direction[3]
  axes[3] = math.abs(vector.dot(axes[3], vector.cross(axes[1], axes[2]))) > 1e-6 and axes[3]
    or g.direction[3]
  return grid.new({ size = size, spacing = spacing, direction = axes, origin = first.origin }, g)
end

---@param images any[]
---@param axis string
---@return Pile
local function check_images(images, axis)
  local pile, plane = { images = images, starts = { 0 } }, nil
  for i = 1, math.max(#images, 1) do
    local image = kit.check(images[i], { type = "volume" }, "item " .. i)
    if axis ~= "z" and image.size.z > 1 then
      kit.fail("item %d has %d slices; only along z may they have more than one", i, image.size.z)
    end
    local own = as_plane(image.grid, images[1].grid)
    plane = grid.common(plane or own, own, "the slices of items 1 and " .. i)
    pile.dtype = kit.dtype.common(pile.dtype or image.dtype, image.dtype)
    pile.starts[i + 1] = pile.starts[i] + image.size.z
  end
  pile.first = grid.new({ unit = plane and plane.unit }, images[1].grid)
  return pile
end

-- Whether every image lies where `step` from plane to plane puts it.
---@param pile Pile
---@param step Vector
---@return boolean
local function lies_by(pile, step)
  local slack = TOLERANCE * math.min(table.unpack(pile.first.spacing))
  for i, image in ipairs(pile.images) do
    for _, z in ipairs({ 0, image.size.z - 1 }) do
      local wanted = vector.add(pile.first.origin, step, pile.starts[i] + z)
      if vector.length(vector.add(grid.to_world(image.grid, { 0, 0, z }), wanted, -1)) > slack then
        return false
      end
    end
  end
  return true
end

-- The step from plane to plane, if the images have places of their own that are evenly spaced.
---@param pile Pile
---@return Vector? step
---@return boolean? is_unplaced they have one origin and one spacing, so no place is lost
local function step_of(pile)
  local first, count, is_unplaced = pile.first, #pile.images, true
  for _, image in ipairs(pile.images) do
    is_unplaced = is_unplaced and image.origin == first.origin and image.spacing == first.spacing
  end
  if is_unplaced then
    return nil, true
  end
  local span = vector.add(pile.images[count].origin, first.origin, -1)
  local step, axes = vector.scale(span, 1 / pile.starts[count]), first.direction
  local rise = math.abs(vector.dot(step, vector.cross(axes[1], axes[2])))
  return rise > TOLERANCE * vector.length(step) and lies_by(pile, step) and step or nil
end

-- The grid of the images piled along z.
---@param pile Pile
---@param given? number the spacing
---@return Grid
---@return boolean? is_unplaced
local function grid_of(pile, given)
  local size, spacing, axes = pile.first.size, pile.first.spacing, pile.first.direction
  local step, is_unplaced = step_of(pile)
  if step and not lies_by(pile, grid.edges(pile.first)[3]) then
    spacing.z, axes[3] = vector.length(step), step
  elseif not (step or is_unplaced or given) then
    kit.warn("the images are not evenly spaced in the world, so the first one's spacing of %s is "
      .. "used; spacing= sets it", kit.format_number(spacing.z))
  end
  size.z, spacing.z = pile.starts[#pile.starts], given or spacing.z
  return grid.new({ size = size, spacing = spacing, direction = axes }, pile.first), is_unplaced
end

---@param pile Pile
---@param slab Slab
---@return Volume
local function copy_slab(pile, slab)
  local result = volume.empty(slab.grid, pile.dtype)
  for i, image in ipairs(pile.images) do
    local first = math.max(pile.starts[i], slab.z)
    local depth = math.min(pile.starts[i + 1], slab.z + slab.depth) - first
    if depth > 0 then
      local part <close> = depth == image.size.z and not image.streamed and volume.share(image)
        or volume.read_planes(image, first - pile.starts[i], depth)
      local converted <close> = vox.astype(part, { dtype = pile.dtype })
      local bytes = volume.plane_bytes(result)
      kit.array.copy_bytes(result, (first - slab.z) * bytes, converted, 0, depth * bytes)
    end
  end
  return result
end

vox.operation({
  name = "stack",
  summary = "Makes a volume of images, which become its slices along an axis.",
  description = [[
    It undoes `slice`: images that are evenly spaced in the world keep their places. Otherwise the
    first one gives the origin and the spacing. Along z, the items may be volumes. The result has
    the narrowest type that holds them all, and is streamed if any of them is.
  ]],
  inputs = { { name = "images", type = "list", of = "volume" } },
  options = {
    axis = { type = "axis", default = "z", help = "along which they follow each other" },
    spacing = { type = "finite", optional = true, above = 0, help = "from each to the next" },
    stream = kit.options.stream,
  },
  results = { "volume" },
  stream = true,
  example = [[
    local dark, bright = vox.volume{size={4, 3}}, vox.volume{size={4, 3}, fill=9}
    local v = vox.stack({dark, bright})
    assert(v.size.z == 2 and v:get(0, 0, 1) == 9)
  ]],
  ---@param images any[]
  ---@param o {axis: string, spacing: number?, stream: boolean?}
  run = function(images, o)
    local pile, order = check_images(images, o.axis), ORDERS[o.axis]
    local g, is_unplaced = grid_of(pile, o.spacing)
    local job = { label = "stack", grid = g, stream = o.stream }
    job.memory = 3 * kit.dtype.info[pile.dtype].size
    for _, image in ipairs(o.stream == nil and images or {}) do
      job.stream = job.stream or image.streamed
    end
    function job.run(slab)
      return copy_slab(pile, slab)
    end
    local piled <close>, axes = kit.map_slabs(job), g.direction
    return volume.permute(piled, grid.new({
      size = vector.reorder(g.size, order),
      spacing = vector.reorder(g.spacing, order),
      direction = is_unplaced and #images > 1 and axes
        or { axes[order[1]], axes[order[2]], axes[order[3]] },
    }, g), order)
  end,
})
