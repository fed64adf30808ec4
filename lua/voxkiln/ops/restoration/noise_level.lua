local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local BINS = 1 << 15 -- as in the template
local SIDES = { 256, 16, 8 } -- of a box, by the number of axes
local FIRST_SHARE = 0.05 -- the search for the flat boxes starts from the flattest of this many
local SPREAD = 1.3 -- noise alone seldom lifts a box's deviation further above the median
local FEWEST_VOXELS, FEWEST_FLAT = 8, 0.1

---@param v Volume
---@param wanted integer[]?
---@return Vector
local function box_of(v, wanted)
  local axes = math.min(v.size.x - 1, 1) + math.min(v.size.y - 1, 1) + math.min(v.size.z - 1, 1)
  local box = kit.vector.build(function(axis)
    return math.min(wanted and wanted[axis] or SIDES[axes] or 1, v.size[axis])
  end)
  if box.x * box.y * box.z < FEWEST_VOXELS then
    kit.fail("a box of %s voxels is too small to tell noise; it needs at least %d",
      kit.vector.join(box, " x "), FEWEST_VOXELS)
  end
  return box
end

-- The number of boxes in each bin that has any.
---@param v Volume
---@param mask Volume|false
---@param box Vector
---@return table<integer, integer>
local function count_boxes(v, mask, box)
  local count = (v.size.x // box.x) * (v.size.y // box.y) * (v.size.z // box.z)
  local bins <close> = kit.array.zeros("u32", BINS)
  local inside <close> = kit.volume.as_mask(mask or nil)
  if count > 0 then
    kit.kernels("restoration/noise_level", { T = v.dtype }).count_boxes
      :launch(kit.launch.threads(count), bins, v, inside, v.size, box)
  end
  local filled = {}
  for i, boxes in ipairs(kit.array.to_list(bins)) do
    if boxes > 0 then
      filled[i - 1] = boxes
    end
  end
  return filled
end

---@param v Volume
---@param mask Volume?
---@param box Vector
---@return table<integer, integer>
local function histogram(v, mask, box)
  local total = {}
  for _, filled in ipairs(kit.gather_slabs({
    label = "noise_level",
    inputs = { v, mask or false },
    multiple = box.z,
    memory = 1,
    run = function(_, part, inside)
      return count_boxes(part, inside, box)
    end,
  })) do
    for bin, boxes in pairs(filled) do
      total[bin] = (total[bin] or 0) + boxes
    end
  end
  return total
end

---@param bin number which may lie between two
---@return number
local function deviation_at(bin)
  return (string.unpack("f", string.pack("I4", math.floor(bin * 65536))))
end

-- The deviation that `rank` boxes lie below.
---@param counts table<integer, integer>
---@param bins integer[] in order
---@param rank number
---@return number
local function quantile(counts, bins, rank)
  local i = 1
  while rank > counts[bins[i]] do
    rank, i = rank - counts[bins[i]], i + 1
  end
  return deviation_at(bins[i] + rank / counts[bins[i]])
end

---@param counts table<integer, integer>
---@param limit number
---@return integer
local function count_below(counts, limit)
  local total = 0
  for bin, boxes in pairs(counts) do
    total = total + (deviation_at(bin) <= limit and boxes or 0)
  end
  return total
end

-- Boxes with structure only ever deviate more, so the noise is the median of the lowest cluster.
---@param counts table<integer, integer>
---@return number level
---@return integer boxes in the cluster
local function lowest_cluster(counts)
  local bins, total = kit.sorted_keys(counts), count_below(counts, math.huge)
  local level, flat = quantile(counts, bins, FIRST_SHARE * total), 0
  repeat
    local before = flat
    flat = math.max(count_below(counts, SPREAD * level), flat)
    level = quantile(counts, bins, flat / 2)
  until flat == before
  return level, flat
end

vox.operation({
  name = "noise_level",
  summary = "Estimates the standard deviation of the noise, from the flattest parts of a volume.",
  description = [[
    It takes the standard deviation of each box about its best plane, and returns the median of the
    lowest cluster of those. So edges and shading do not count, and noise that is correlated over a
    few voxels, as in CT, does. Boxes that are mostly constant, hold a NaN or reach outside the mask
    are left out. It warns if few boxes are flat, since structure then counts as noise.
  ]],
  options = {
    mask = kit.options.mask,
    box = {
      type = "integers",
      range = { 1, 256 },
      optional = true,
      help = "its sides in voxels, above the noise's grain and below the regions' width; by "
        .. "default 8, or 16 in 2D",
    },
  },
  results = { { type = "number", help = "a number, which is 0 for a volume without noise" } },
  stream = true,
  example = [[
    local checks = vox.map("3 * x + (x + y) % 2 * 2", {}, {like=vox.grid{size={32, 32}}})
    assert(math.abs(checks:noise_level() - 1) < 0.02)
  ]],
  run = function(v, o)
    local box = box_of(v, o.box)
    local counts = histogram(v, o.mask, box)
    if not next(counts) then
      kit.fail("no box of %s voxels is all finite%s; give a smaller box=",
        kit.vector.join(box, " x "), o.mask and " and inside the mask" or "")
    end
    local total = count_below(counts, math.huge)
    counts[0] = nil
    if not next(counts) then
      return 0.0
    end
    local level, flat = lowest_cluster(counts)
    if flat < FEWEST_FLAT * total then
      kit.warn("only %.2g%% of the boxes have noise and nothing else, so the level is "
        .. "uncertain; give a mask= of a uniform region, or a smaller box=",
        100 * flat / total)
    end
    return level
  end,
})
