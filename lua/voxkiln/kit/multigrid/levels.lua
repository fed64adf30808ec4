-- The ever coarser graphs of the multigrid solver.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local memory = require("voxkiln.kit.memory")
local scan = require("voxkiln.kit.scan")

local MOST_INVERTED = 512 -- nodes; it takes a launch for each

---@class GraphLevel
---@field count integer
---@field graph table a kernel's `Graph`
---@field steps Array of the smoother
---@field groups? table how its nodes make up the next level's
---@field inverse? Array of its matrix, if it is the last and small

-- Makes an array that lasts as long as the solver.
---@alias Keep fun(dtype: string, length: integer): Array

-- A cell's sides double, but for an axis whose links are still much weaker than another's.
---@param shift integer[] the logarithms of its sides, which this changes
---@param by_axis number[]
---@param size integer[]
local function grow_cells(shift, by_axis, size)
  local strength = {}
  for axis = 1, 3 do
    strength[axis] = size[axis] > 1 << shift[axis] and by_axis[axis] / 4 ^ shift[axis] or 0
  end
  local most = math.max(table.unpack(strength))
  for axis = 1, 3 do
    shift[axis] = shift[axis] + (strength[axis] > most / 3 and 1 or 0)
  end
end

-- Sets the level's steps, and returns each node's group, the nodes in order, and how many groups.
---@param level GraphLevel
---@param shift integer[]
---@param keep Keep
---@return table groups
local function form_groups(level, shift, keep)
  local k, count, shape = kernel.builtin("core/coarsen"), level.count, launch.threads(level.count)
  local group_of, members = keep("u32", count), keep("u32", count)
  local strongest <close> = array.empty("f32", count)
  local numbers <close> = array.empty("u32", count)
  k.survey:launch(shape, level.steps, strongest, group_of, level.graph)
  k.join:launch(shape, group_of, level.graph, strongest, shift)
  k.mark_roots:launch(shape, numbers, group_of, strongest, count)
  local groups = scan.exclusive(numbers)
  k.number:launch(shape, group_of, members, numbers, strongest, count, groups)
  return { group_of = group_of, members = members, count = groups }
end

---@param groups table
---@param keep Keep
local function sort_members(groups, keep)
  local sorted <close>, count = array.copy(groups.group_of), #groups.members
  scan.sort(sorted, { values = groups.members, bits = { 0, math.log(groups.count + 0.5, 2) // 1 } })
  groups.firsts = keep("u32", groups.count + 1)
  kernel.builtin("core/coarsen").find_firsts:launch(launch.threads(count), groups.firsts, sorted,
    count, groups.count)
end

---@param fine table a graph
---@param groups table
---@param keep Keep
---@return table graph
local function graph_of_groups(fine, groups, keep)
  local k, count, shape = kernel.builtin("core/coarsen"), groups.count, launch.threads(groups.count)
  local leaks, indices = keep("f32", count), keep("u32", count)
  local room <close> = array.zeros("u64", count + 1)
  k.add_up:launch(shape, leaks, indices, room, fine, groups)
  local tables <close> = array.zeros("u32", 2 * scan.exclusive(room))
  local starts = keep("u32", count + 1)
  core.array_write(starts, 4 * count, "\0\0\0\0")
  k.merge:launch(shape, tables, starts, room, fine, groups)
  local total = scan.exclusive(starts)
  if total >= 1 << 32 then
    errors.fail("the solver's graph would have %d links, which is too many; crop the volume", total)
  end
  local links = keep("u32", 2 * total)
  k.collect:launch(shape, links, starts, tables, room, count)
  return {
    nodes = { words = false, indices = indices, count = count, size = fine.nodes.size, wraps = 0 },
    leaks = leaks,
    by_axis = fine.by_axis,
    factors = false,
    starts = starts,
    links = links,
  }
end

---@param level GraphLevel
---@param keep Keep
---@return Array
local function invert(level, keep)
  local k, n = kernel.builtin("core/multigrid"), level.count
  local pair <close> = memory.holding({ array.zeros("f64", n * n), array.empty("f64", n * n) })
  local diagonal <close>, inverse = array.empty("f64", n), keep("f64", n * n)
  k.write_matrix:launch(launch.threads(n), pair[1], diagonal, level.graph)
  for pivot = 0, n - 1 do
    local out = pivot == n - 1 and inverse or pair[2 - pivot % 2]
    k.eliminate:launch(launch.elements(n * n), out, pair[1 + pivot % 2], diagonal, n, pivot)
  end
  return inverse
end

-- They end with one that is cheap to invert, or whose leaks leave nothing to a coarser one.
---@param graph table
---@param keep Keep
---@return GraphLevel[]
return function(graph, keep)
  local levels, shift = {}, { 0, 0, 0 }
  local few = math.min(2 * graph.nodes.count ^ (1 / 3), MOST_INVERTED)
  while true do
    local count = graph.nodes.count
    local level = { count = count, graph = graph, steps = keep("f32", count) }
    levels[#levels + 1] = level
    grow_cells(shift, graph.by_axis, graph.nodes.size)
    local groups = form_groups(level, shift, keep)
    if groups.count == 0 then
      return levels
    elseif count <= few then
      level.inverse = invert(level, keep)
      return levels
    end
    sort_members(groups, keep)
    level.groups, graph = groups, graph_of_groups(graph, groups, keep)
  end
end
