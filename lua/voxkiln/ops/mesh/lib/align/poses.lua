-- Improves and scores poses of a set of spots against a CAD mesh, by templates/mesh/align.cu.
-- Lengths are shares of that mesh's longest side.
local kit = require("voxkiln.kit")
local affine, array = kit.affine, kit.array

local poses = {}

local POSE, FIELDS = 14, 46 -- numbers in a Pose, and in Sums
local CELLS, MARGIN = 40, 0.15 -- along the longest side; around the mesh
local SPOTS_A_THREAD, MOST_SHARES, MOST_THREADS = 4, 4096, 1 << 16
local LEAST_CUTOFF = 1e-4

---@class MeshPose
---@field map Affine from the spots to the tree
---@field cutoff number
---@field mismatch number

---@class PoseSums
---@field products number[][] the matrix of the normal equations, for a weight of 1
---@field rms number
---@field mismatch number

---@class Target
---@field cad Nominal
---@field cells Array
---@field fields table the Cells of the template
local Target = kit.memory.owner("cells")

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("mesh/align")
end

-- Close the result.
---@param cad Nominal
---@return Target
function poses.target(cad)
  local measures = cad.measures
  local size = kit.vector.build(function(axis)
    local side = (measures.high[axis] - measures.low[axis]) / measures.extent
    return math.ceil(CELLS * (side + 2 * MARGIN))
  end)
  local count = size.x * size.y * size.z
  local self = setmetatable({ cad = cad, cells = array.empty("f32", 6 * count) }, Target)
  self.fields = { spots = self.cells, size = size, step = 1 / CELLS }
  kernels().fill_cells:launch({ over = count }, self.fields, cad.tree:fields())
  return self
end

---@param list MeshPose[]
---@return Array
function poses.upload(list)
  local numbers = {}
  for _, pose in ipairs(list) do
    for _, row in ipairs(pose.map) do
      table.move(row, 1, 3, #numbers + 1, numbers)
    end
    local rest = { pose.map[1][4], pose.map[2][4], pose.map[3][4], pose.cutoff, pose.mismatch }
    table.move(rest, 1, 5, #numbers + 1, numbers)
  end
  return array.from_list("f64", numbers)
end

---@param held Array
---@return MeshPose[]
function poses.download(held)
  local numbers, list = array.to_list(held), {}
  for at = 0, #numbers - 1, POSE do
    local map = affine.build(function(i, j)
      return numbers[at + (j == 4 and 9 + i or 3 * (i - 1) + j)]
    end)
    list[#list + 1] = { map = map, cutoff = numbers[at + 13], mismatch = numbers[at + 14] }
  end
  return list
end

---@param count integer
---@param centre Vector
---@param spread number
---@param hand integer
---@return Array
function poses.seed(count, centre, spread, hand)
  local held = array.empty("f64", POSE * count)
  kernels().seed:launch({ over = count }, held, count, centre, spread, hand)
  return held
end

-- Iterates on the coarse cells, and returns the poses that then fit best, in that order.
---@param held Array
---@param spots Array
---@param stage {spots: integer, iterations: integer, cutoffs: number[], kept: integer}
---@return Array
function Target:explore(held, spots, stage)
  local count = #held // POSE
  local mismatches <close> = array.empty("f32", count)
  kernels().explore:launch({ over = count }, held, mismatches, count, spots, stage.spots,
    self.fields, self.cad.outside, stage.iterations, stage.cutoffs)
  kit.sort(mismatches, { values = held })
  return array.part(held, "f64", 0, POSE * math.min(stage.kept, count))
end

---@param held Array
---@param spots Array
---@param used integer of them
---@return Array totals
function Target:sums(held, spots, used)
  local count, shares = #held // POSE, math.min(used // SPOTS_A_THREAD, MOST_SHARES)
  shares = math.max(math.min(shares, MOST_THREADS // count), 1)
  local partial <close> = array.empty("f32", FIELDS * count * shares)
  local totals = array.empty("f64", FIELDS * count)
  kernels().accumulate:launch({ over = count * shares }, partial, shares, held, count, spots, used,
    self.cad.tree:fields(), self.cad.outside)
  kernels().add_up:launch({ over = #totals }, totals, count, partial, shares)
  return totals
end

-- Iterates on the exact triangles.
---@param list MeshPose[]
---@param spots Array
---@param used integer
---@param iterations integer
---@return MeshPose[]
function Target:refine(list, spots, used, iterations)
  local held <close> = poses.upload(list)
  for _ = 1, iterations do
    local totals <close> = self:sums(held, spots, used)
    kernels().advance:launch({ over = #list }, held, #list, totals, LEAST_CUTOFF)
  end
  return poses.download(held)
end

---@param numbers number[]
---@param at integer where the Sums begin, from 0
---@return PoseSums
local function unpack_sums(numbers, at)
  local weight, squares, loss, count = table.unpack(numbers, at + FIELDS - 3, at + FIELDS)
  local products = {}
  for i = 1, 6 do
    products[i] = {}
    for j = 1, 6 do
      products[i][j] = numbers[at + 7 * (math.min(i, j) - 1) + math.max(i, j)] / weight
    end
  end
  return { products = products, rms = math.sqrt(squares / weight), mismatch = loss / count }
end

-- How well each pose fits, all with one cutoff.
---@param list MeshPose[]
---@param spots Array
---@param used integer
---@param cutoff number
---@return PoseSums[]
function Target:score(list, spots, used, cutoff)
  local alike, scores = {}, {}
  for i, pose in ipairs(list) do
    alike[i] = { map = pose.map, cutoff = cutoff, mismatch = 0 }
  end
  local held <close> = poses.upload(alike)
  local totals <close> = self:sums(held, spots, used)
  local numbers = array.to_list(totals)
  for i = 1, #list do
    scores[i] = unpack_sums(numbers, (i - 1) * FIELDS)
  end
  return scores
end

-- About how far apart two poses put spots that are `radius` from their centroid.
---@param a MeshPose
---@param b MeshPose
---@param radius number
---@return number
function poses.apart(a, b, radius)
  local squares = 0
  for i = 1, 3 do
    for j = 1, 4 do
      squares = squares + (a.map[i][j] - b.map[i][j]) ^ 2 * (j == 4 and 1 or radius ^ 2 / 3)
    end
  end
  return math.sqrt(squares)
end

return poses
