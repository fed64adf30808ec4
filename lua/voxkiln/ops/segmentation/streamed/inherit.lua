-- lib/inherit.lua for streamed volumes. One rank converges slab after slab. Where that lowers a
-- slab's outer plane, the plane beyond may gain, so the seam between them is converged later in a
-- slab that has it in the middle. Values only fall, so the order does not change where they end.
local inherit = require("lib.inherit")
local kit = require("voxkiln.kit")
local volume = kit.volume

local VOXEL_BYTES, EXTRA_PLANES = 9, 2 -- values, links and tiles; copies of the outer planes
-- Planes to each side of a seam. Most paths end within a few, and it doubles for those that go on.
local FIRST_REACH = 16

---@class Inheritance
---@field values Volume
---@field links Volume
---@field step integer
---@field depth integer the most planes that fit
---@field seams table<integer, integer> the reach for each open seam, by the plane above it

---@param part Volume
---@param z integer
---@param before Volume|false
---@return boolean
local function has_fallen(part, z, before)
  local now <close> = before and volume.read_planes(part, z, 1)
  return now and not now:equals(before)
end

-- Closes the seams between `first` and `stop`, and may open those two with `reach`.
---@param work Inheritance
---@param first integer
---@param stop integer
---@param reach integer
local function visit(work, first, stop, reach)
  local depth, seams = stop - first, work.seams
  local links <close> = volume.read_planes(work.links, first, depth)
  kit.stream.settle()
  local part <close> = volume.read_planes(work.values, first, depth)
  local bottom <close> = first > 0 and volume.read_planes(part, 0, 1)
  local top <close> = stop < work.values.size.z and volume.read_planes(part, depth - 1, 1)
  inherit(part, links, work.step)
  links:free()
  for z = first + 1, stop - 1 do
    seams[z] = nil
  end
  if has_fallen(part, 0, bottom) then
    seams[first] = reach
  end
  if has_fallen(part, depth - 1, top) then
    seams[stop] = reach
  end
  volume.write_box(work.values, { 0, 0, first }, part)
end

-- The slabs overlap, so each seam below a slab is closed by it.
---@param work Inheritance
local function visit_all(work)
  local planes, overlap = work.values.size.z, math.min(work.depth // 8 + 1, FIRST_REACH)
  local progress <close> = kit.progress("watershed", planes)
  for first = 0, math.max(planes - overlap - 1, 0), work.depth - overlap do
    local stop = math.min(first + work.depth, planes)
    visit(work, first, stop, FIRST_REACH)
    progress:update(stop)
  end
end

---@param work Inheritance
---@param is_upward boolean
local function visit_seams(work, is_upward)
  local planes = work.values.size.z
  local progress <close> = kit.progress("watershed", planes)
  for done = 1, planes - 1 do
    local z = is_upward and done or planes - done
    if work.seams[z] then
      local reach = math.min(work.seams[z], work.depth // 2)
      visit(work, math.max(z - reach, 0), math.min(z + reach, planes), 2 * reach)
      progress:update(done)
    end
  end
end

---@param work Inheritance
local function converge(work)
  visit_all(work)
  local is_upward = false
  while next(work.seams) do
    collectgarbage() -- which removes the files of the values that were replaced
    visit_seams(work, is_upward)
    is_upward = not is_upward
  end
end

-- Returns the lowered values.
---@param values Volume
---@param links Volume
---@param step integer
---@return Volume
return function(values, links, step)
  local depth = math.max(kit.stream.depth(values, VOXEL_BYTES, EXTRA_PLANES), 2)
  return kit.stream.alone("watershed", function()
    local own <close> = volume.share(values)
    converge({ values = own, links = links, step = step, depth = depth, seams = {} })
    return volume.share(own)
  end)
end
