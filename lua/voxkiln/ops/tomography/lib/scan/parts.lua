-- Joins the volumes of a tall object that was scanned in parts, which all have one grid.
local Job = require("lib.scan.job")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local parts = {}

local CLEARER = 0.5 -- times the other order's mismatch, for the overlaps to decide

---@class JoinedPart
---@field volume Volume
---@field position number of the stage
---@field level number the slice that the detector's middle row sees

-- The slices from one part to the next, and the slice of the upper one at which they meet. That is
-- halfway, where both have the same cone angle.
---@param upper JoinedPart
---@param lower JoinedPart
---@return integer shift
---@return integer seam
local function meeting(upper, lower)
  local depth, spacing = upper.volume.size.z, upper.volume.spacing.z
  local shift = math.floor(math.abs(lower.position - upper.position) / spacing + 0.5)
  if shift < 1 or shift > depth then
    kit.fail("the parts are %d slices apart and %d deep, so they cannot be joined; part= "
      .. "reconstructs one", shift, depth)
  end
  return shift, math.max(math.min(math.ceil(upper.level + shift / 2), depth), shift)
end

-- How far the parts differ where they meet, if they are in this order from the top.
---@param list JoinedPart[]
---@return number
local function mismatch(list)
  local differing, all = 0, 0
  for i = 2, #list do
    local shift, seam = meeting(list[i - 1], list[i])
    if seam < list[i].volume.size.z then
      local a <close> = kit.volume.read_planes(list[i - 1].volume, seam, 1)
      local plane <close> = kit.volume.read_planes(list[i].volume, seam - shift, 1)
      local b <close> = kit.volume.share(plane, a.grid)
      local squares = kit.dot(a, a) + kit.dot(b, b)
      differing, all = differing + squares - 2 * kit.dot(a, b), all + squares
    end
  end
  return all > 0 and differing / all or 1
end

-- A stage that rises shows the object from its top down, but the logs do not say which way a
-- position counts. So the overlaps decide, where they can.
---@param list JoinedPart[]
---@param o table
---@return JoinedPart[] # from the top
---@return string order
local function in_order(list, o)
  local orders = { down = list, up = {} }
  for i, part in ipairs(list) do
    orders.up[#list + 1 - i] = part
  end
  if o.order then
    return orders[o.order], o.order
  end
  local down, up = mismatch(orders.down), mismatch(orders.up)
  local order = down < up and "down" or "up"
  if math.min(down, up) >= CLEARER * math.max(down, up) then
    order = list[2].position > list[1].position and "down" or "up"
    kit.warn("the overlaps do not tell the order of the parts, so order=%s is assumed", order)
  end
  return orders[order], order
end

---@param given JoinedPart[] in the order of the scan
---@param o table
---@return Volume
---@return string order
function parts.join(given, o)
  local list, order = in_order(given, o)
  local pieces <close>, first = kit.memory.holding({}), 0
  for i, part in ipairs(list) do
    local size, shift, seam = part.volume.size, 0, part.volume.size.z
    if list[i + 1] then
      shift, seam = meeting(part, list[i + 1])
    end
    pieces[i] =
      part.volume:crop({ from = { 0, 0, first }, size = { size.x, size.y, seam - first } })
    first = seam - shift
  end
  Job.tell(o, "join", "%d parts, in order=%s, which differ by %.1f%% where they meet",
    #list, order, 100 * math.sqrt(math.max(2 * mismatch(list), 0)))
  return vox.stack(pieces, { spacing = list[1].volume.spacing.z }), order
end

return parts
