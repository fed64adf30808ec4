-- The branches and junctions of a packed skeleton: see templates/structure/graph.cuh.
local bits = require("lib.bits")
local kit = require("voxkiln.kit")
local array, launch, vector = kit.array, kit.launch, kit.vector

local VOXEL_WORDS, BRANCH_WORDS, JUNCTION_WORDS, SPURS_WORDS = 3, 6, 6, 3 -- the u64 of the structs
local MOST_VOXELS = (1 << 31) - 2

---@class Graph
---@field grid Grid
---@field unit number the length that the kernels count in
---@field count integer of the voxels
---@field branch_count integer
---@field junction_count integer
---@field voxels Array
---@field rows Array
---@field branches Array
---@field junctions Array
---@field __close function
local Graph = kit.memory.owner("voxels", "rows", "branches", "junctions")

local graph = {}

graph.SMOOTH = 4 -- voxels to each side; less leaves the staircase, and more cuts bends short

-- Launches a kernel with a thread for each of `count`.
---@param name string
---@param count integer
---@param ... any
function graph.launch(name, count, ...)
  if count > 0 then
    kit.kernels("structure/graph")[name]:launch(launch.threads(count), ...)
  end
end

---@param words integer
---@param count integer
---@return Array
local function zeroed_rows(words, count)
  return array.zeros("u64", words * math.max(count, 1))
end

-- The kernels' struct.
---@return table
function Graph:fields()
  return { self.voxels, self.rows, self.branches, self.junctions, self.count }
end

-- Lists the voxels, and leaves in `rows` a forest with a tree for each branch and junction.
---@param mask Array
function Graph:link(mask)
  local before <close>, size = array.empty("u32", 2 * #mask), self.grid.size
  kit.kernels("structure/graph").count_voxels:launch(bits.shape(size), before, mask, size)
  self.count = kit.prefix_sum(before)
  if self.count > MOST_VOXELS then
    kit.fail("the skeleton has %d voxels, beyond the limit of %d; crop it", self.count, MOST_VOXELS)
  end
  self.voxels = array.empty("u64", VOXEL_WORDS * math.max(self.count, 1))
  self.rows = array.empty("u32", math.max(self.count, 1))
  local ranks = { mask, before, size }
  graph.launch("list_voxels", #before, self.voxels, self.rows, ranks)
  graph.launch("join", self.count, self.voxels, self.rows, self.count, ranks)
end

-- Gives each tree a row.
function Graph:number()
  local roots <close> = array.empty("u64", self.count)
  graph.launch("mark_roots", self.count, roots, self.rows, self.voxels, self.count)
  local both = kit.prefix_sum(roots)
  self.branch_count, self.junction_count = both & 0xffffffff, both >> 32
  self.branches = zeroed_rows(BRANCH_WORDS, self.branch_count)
  self.junctions = zeroed_rows(JUNCTION_WORDS, self.junction_count)
  graph.launch("number", self.count, self:fields(), roots)
end

---@param smooth number
function Graph:measure(smooth)
  local edges, fields = {}, self:fields()
  for axis, edge in ipairs(kit.grid.edges(self.grid)) do
    edges[axis] = vector.scale(edge, self.grid.size[axis] > 1 and 1 / self.unit or 0)
  end
  local shifts <close>, ruler = array.empty("f32", 3 * self.count), { edges = edges }
  graph.launch("find_ends", self.count, fields, ruler)
  graph.launch("smooth", self.count, shifts, fields, ruler, smooth)
  graph.launch("sum_lengths", self.count, fields, ruler, shifts)
end

-- Clears from `mask` the branches with one free end that are shorter than `least`.
---@param mask Array
---@param least number
---@return boolean # whether there were any
function Graph:cut_spurs(mask, least)
  local spurs <close> = zeroed_rows(SPURS_WORDS, self.junction_count)
  local any <close> = array.zeros("u32", 1)
  local fields, count = self:fields(), self.branch_count
  for place = 0, 1 do
    graph.launch("rank_spurs", count, spurs, fields, count, least / self.unit, place)
  end
  graph.launch("cut_spurs", self.count, mask, self.grid.size, spurs, fields, least / self.unit, any)
  return array.get(any, 0) ~= 0
end

-- Close it when done.
---@param mask Array thinned
---@param g Grid
---@param smooth number
---@return Graph
function graph.of(mask, g, smooth)
  local self = setmetatable({ grid = g, unit = select(2, kit.grid.spacings(g)) }, Graph)
  self:link(mask)
  self:number()
  self:measure(smooth)
  return self
end

return graph
