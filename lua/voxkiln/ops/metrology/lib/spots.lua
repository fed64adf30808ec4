-- The places where a mesh's values are beyond a limit.
local kit = require("voxkiln.kit")
local per_vertex = require("lib.vertices")
local array = kit.array

local MOST_POINTS, MOST_SPOTS = 20000, 100
local CELL = 4 -- voxels; points in neighbouring cells belong to one spot

---@alias SurfaceSpot {value: number, x: number, y: number, z: number, normal: number[]}

-- Each spot by its worst point, the worst first.
---@param m Mesh with normals
---@param values Volume|Array one for each vertex
---@param room string an expression of a value `a` and the `limit`, which is below 0 beyond that
---@param limit number
---@param voxel number
---@return SurfaceSpot[]
return function(m, values, room, limit, voxel)
  local keys <close> = per_vertex(room, { a = values, limit = limit })
  local is_beyond <close> = per_vertex("k < 0", { k = keys })
  local found <close> =
    kit.memory.holding({ kit.compact(is_beyond, keys, values, m.vertices, m.normals) })
  local count, lists = math.min(#found[1], MOST_POINTS), {}
  for i, width in ipairs(count > 0 and { 1, 3, 3 } or {}) do
    local order <close> = array.copy(found[2])
    kit.sort(order, { values = found[2 + i] })
    local first <close> = array.part(found[2 + i], "f32", 0, count * width)
    lists[i] = array.to_list(first)
  end
  local spots, is_taken = {}, {}
  for i = 1, count do
    local x, y, z = table.unpack(lists[2], 3 * i - 2, 3 * i)
    local cell, is_new = 0, true
    for _, place in ipairs({ x, y, z }) do
      cell = cell * (1 << 20) + math.floor(place / (CELL * voxel))
    end
    for k = 0, 26 do
      is_new = is_new and
        not is_taken[cell + (k // 9 - 1 << 40) + (k // 3 % 3 - 1 << 20) + k % 3 - 1]
    end
    is_taken[cell] = true
    if is_new and #spots < MOST_SPOTS then
      local normal = { table.unpack(lists[3], 3 * i - 2, 3 * i) }
      spots[#spots + 1] = { value = lists[1][i], x = x, y = y, z = z, normal = normal }
    end
  end
  return spots
end
