-- Finds the pose of a set of spots on a CAD mesh with no first guess. Many starts with few spots
-- are thinned to few poses with many. Lengths are shares of the CAD mesh's longest side.
local kit = require("voxkiln.kit")
local poses = require("lib.align.poses")

local search = {}

search.SPOTS = 1 << 16

-- A crop or a fixture moves the centroid, so a second round starts from places all about it.
local ROUNDS = {
  { starts = 2048, spread = 0.05, cutoffs = { 0.25, 0.04 } },
  { starts = 16384, spread = 0.3, cutoffs = { 0.15, 0.04 } },
}
local CLOSER = { spots = 1024, iterations = 5, cutoffs = { 0.05, 0.02 }, kept = 256 }
local GOOD = 0.2 -- a mismatch on the cells that needs no second round
local HOPELESS = 0.1 -- above the best mismatch on the cells
local FINALISTS = 6 -- of each hand
local DISTINCT = 0.1 -- of the spots' radius
local CROWD = { most = 128, apart = 0.04, spots = 4096 }
local JUDGED = 0.01 -- the least cutoff at which poses are compared
local FREE = 1e4 -- the variance of an unknown, for a weight and a residual of 1

---@class Searching
---@field target Target
---@field spots Array about their centroid
---@field radius number theirs
---@field centre Vector of the CAD mesh's surface
---@field given MeshPose where the mesh lies now

---@param a MeshPose
---@param b MeshPose
---@return boolean
local function fits_better(a, b)
  return a.mismatch < b.mismatch
end

---@param pose MeshPose
---@return boolean
function search.is_mirrored(pose)
  return kit.affine.determinant(pose.map) < 0
end

-- The poses that the cells leave, the best first.
---@param s Searching
---@param round table
---@return MeshPose[]
local function explore(s, round)
  local rough = { spots = 96, iterations = 9, cutoffs = round.cutoffs, kept = CLOSER.kept }
  local list = {}
  for _, hand in ipairs({ 1, -1 }) do
    local starts <close> = poses.seed(round.starts, s.centre, round.spread, hand)
    local promising <close> = s.target:explore(starts, s.spots, rough)
    local closer <close> = s.target:explore(promising, s.spots, CLOSER)
    local found = poses.download(closer)
    table.move(found, 1, #found, #list + 1, list)
  end
  table.sort(list, fits_better)
  return list
end

-- The first few of each hand that lie `apart` from those before them, as a share of the radius.
---@param s Searching
---@param list MeshPose[]
---@param most integer
---@param apart number
---@return MeshPose[]
local function distinct(s, list, most, apart)
  local chosen, counts = {}, { [true] = 0, [false] = 0 }
  for _, pose in ipairs(list) do
    local hand = search.is_mirrored(pose)
    local is_new = counts[hand] < most
    for i = 1, is_new and #chosen or 0 do
      is_new = is_new and poses.apart(pose, chosen[i], s.radius) > apart * s.radius
    end
    if is_new then
      chosen[#chosen + 1], counts[hand] = pose, counts[hand] + 1
    end
  end
  return chosen
end

-- The poses that are worth refining. A round part leaves a crowd of them, in which only the exact
-- triangles show the one that has a small key in place. The given pose stays if it fits.
---@param s Searching
---@param list MeshPose[]
---@return MeshPose[]
local function finalists(s, list)
  local held <close> = poses.upload({ s.given })
  local closer <close> = s.target:explore(held, s.spots, CLOSER)
  local given = poses.download(closer)[1]
  local limit = math.min(list[1].mismatch, given.mismatch) + HOPELESS
  while list[1] and list[#list].mismatch > limit do
    table.remove(list)
  end
  local crowd = distinct(s, list, CROWD.most, CROWD.apart)
  if #crowd > 2 * FINALISTS then
    crowd = s.target:refine(crowd, s.spots, 256, 2)
    for i, score in ipairs(s.target:score(crowd, s.spots, CROWD.spots, 2 * JUDGED)) do
      crowd[i].mismatch, crowd[i].cutoff = score.mismatch, 2 * JUDGED
    end
    table.sort(crowd, fits_better)
  end
  local chosen = distinct(s, crowd, FINALISTS, DISTINCT)
  if given.mismatch <= limit then
    table.insert(chosen, given)
  end
  return chosen
end

-- Of poses that fit equally well, one that is no mirror image wins, and then the least motion.
---@param s Searching
---@param list MeshPose[]
---@return MeshPose best
---@return boolean has_rival
local function judge(s, list)
  local cutoff, least = math.huge, math.huge
  for _, pose in ipairs(list) do
    cutoff = math.min(cutoff, math.max(pose.cutoff, JUDGED))
  end
  for i, score in ipairs(s.target:score(list, s.spots, search.SPOTS // 4, cutoff)) do
    list[i].mismatch, least = score.mismatch, math.min(least, score.mismatch)
  end
  local tied = { [true] = {}, [false] = {} }
  for _, pose in ipairs(list) do
    if pose.mismatch <= least + math.min(0.05 * least, 2e-3) + 1e-3 then
      table.insert(tied[search.is_mirrored(pose)], pose)
    end
  end
  local rivals, has_rival = tied[#tied[false] == 0], false
  table.sort(rivals, function(a, b)
    return poses.apart(a, s.given, s.radius) < poses.apart(b, s.given, s.radius)
  end)
  for _, pose in ipairs(rivals) do
    has_rival = has_rival or poses.apart(pose, rivals[1], s.radius) > DISTINCT * s.radius
  end
  return rivals[1], has_rival
end

-- Whether the surface can slide along itself, as a piece of a tube can.
---@param products number[][]
---@return boolean
local function can_slide(products)
  for k = 1, #products do
    local unit = { 0, 0, 0, 0, 0, 0 }
    unit[k] = 1
    local column = kit.linear.solve(products, unit)
    if not (column and math.abs(column[k]) < FREE) then
      return true
    end
  end
  return false
end

---@param s Searching
---@param is_local boolean whether to start from the given pose alone
---@return MeshPose
---@return number rms of the spots that count
---@return boolean is_ambiguous
function search.run(s, is_local)
  local list = is_local and { s.given } or explore(s, ROUNDS[1])
  if not is_local and list[1].mismatch > GOOD then
    local more = explore(s, ROUNDS[2])
    table.sort(table.move(more, 1, #more, #list + 1, list), fits_better)
  end
  list = s.target:refine(is_local and list or finalists(s, list), s.spots, 2048,
    is_local and 30 or 12)
  local best, has_rival = judge(s, list)
  best = s.target:refine({ best }, s.spots, search.SPOTS, 3)[1]
  local sums = s.target:score({ best }, s.spots, search.SPOTS // 4, best.cutoff)[1]
  return best, sums.rms, has_rival or can_slide(sums.products)
end

return search
