-- The triangles of marching cubes for each of the 256 ways in which a cell's corners can be inside.
--
-- A corner is x + 2 y + 4 z, and an edge is its lower corner + 8 times its axis. The surface's
-- segments on a face depend on that face's corners alone, so neighbouring cells agree. No other
-- side of a triangle lies in a face, so no two cells draw the same one.
local kit = require("voxkiln.kit")

local cases = {}

-- The corners of each face, counterclockwise from outside.
local FACES = {}
for axis = 0, 2 do
  local far, u, v = 1 << axis, 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
  table.insert(FACES, { 0, v, u + v, u })
  table.insert(FACES, { far, far + u, far + u + v, far + v })
end

---@param a integer
---@param b integer
---@return integer
local function edge_between(a, b)
  return a & b | (a ~ b) >> 1 << 3
end

-- Where the surface goes next from each crossed edge. Each run of inside corners along a face's rim
-- gets a segment of its own, which keeps diagonal inside corners apart.
---@param case integer
---@return table<integer, integer>
local function segments(case)
  local following = {}
  for _, face in ipairs(FACES) do
    for start = 0, 3 do
      local outside, last = face[start + 1], start + 1
      if case >> outside & 1 == 0 and case >> face[last % 4 + 1] & 1 == 1 then
        local entry = edge_between(outside, face[last % 4 + 1])
        while case >> face[(last + 1) % 4 + 1] & 1 == 1 do
          last = last + 1
        end
        following[entry] = edge_between(face[last % 4 + 1], face[(last + 1) % 4 + 1])
      end
    end
  end
  return following
end

-- The squared distance between two edges' middles, or infinity if they share a face.
---@param a integer
---@param b integer
---@return number
local function diagonal_cost(a, b)
  local sum = 0
  for axis = 0, 2 do
    local p = a >> 3 == axis and 1 or 2 * (a >> axis & 1)
    local q = b >> 3 == axis and 1 or 2 * (b >> axis & 1)
    sum = sum + (p == q and p ~= 1 and math.huge or (p - q) * (p - q))
  end
  return sum
end

-- The triangles with the shortest diagonals for the part of a loop from `first` to `last`.
---@param loop integer[]
---@param first integer
---@param last integer
---@return integer[][] triangles
---@return number cost
local function triangulate(loop, first, last)
  if last == first + 1 then
    return {}, 0
  end
  local own = last - first + 1 < #loop and diagonal_cost(loop[first], loop[last]) or 0
  local best, least = {}, math.huge
  for apex = first + 1, own < math.huge and last - 1 or 0 do
    local before, cost_before = triangulate(loop, first, apex)
    local after, cost_after = triangulate(loop, apex, last)
    if cost_before + cost_after < least then
      table.insert(before, { loop[first], loop[apex], loop[last] })
      best, least = table.move(after, 1, #after, #before + 1, before), cost_before + cost_after
    end
  end
  return best, own + least
end

-- Each triangle is three edges, counterclockwise from outside the surface.
---@param case integer a bit for each corner that is inside
---@return integer[][]
function cases.triangles(case)
  local following, all = segments(case), {}
  for start = 0, 23 do
    local loop, edge = {}, start
    while following[edge] do
      loop[#loop + 1] = edge
      following[edge], edge = nil, following[edge]
    end
    local triangles = #loop > 0 and triangulate(loop, 1, #loop) or {}
    table.move(triangles, 1, #triangles, #all + 1, all)
  end
  return all
end

---@type table<boolean, Array>
local uploaded = {}

-- The Cases of templates/mesh/marching.cuh.
---@param mirrored boolean reverses them, for a grid that would turn them inward
---@return Array
function cases.table(mirrored)
  if not uploaded[mirrored] then
    local entries, first = {}, mirrored and 3 or 1
    for case = 0, 255 do
      local triangles = {}
      for k, edges in ipairs(cases.triangles(case)) do
        triangles[k] = edges[first] + (edges[2] << 5) + (edges[4 - first] << 10)
      end
      entries[case + 1] = { triangles = triangles, count = #triangles }
    end
    uploaded[mirrored] = kit.kernels("mesh/cubes").count:array("cases", entries)
  end
  return uploaded[mirrored]
end

return cases
