-- The bounds, area and volume of a mesh, and whether it is closed: see templates/mesh/measure.cu.
local kit = require("voxkiln.kit")
local array, launch, mesh, vector = kit.array, kit.launch, kit.mesh, kit.vector

---@class Measures
---@field low Vector of the vertices that faces use
---@field high Vector
---@field extent number the longest side of the bounds
---@field area number
---@field volume number
---@field is_closed boolean

local MEASURES = "<ffffffddi8"

---@param m Mesh
---@return string
local function measure_packed(m)
  local count, bytes = m.face_count, ("\0"):rep(MEASURES:packsize())
  if count > 0 then
    local stretch = math.max(launch.divide_up(count, 1024), 1024)
    local blocks = launch.divide_up(count, stretch)
    local kernels, parts = kit.kernels("mesh/measure"), mesh.parts(m)
    local partial <close> = array.empty("u8", #bytes * blocks)
    local shape = { grid = blocks, block = launch.THREADS }
    kernels.measure:launch(shape, partial, parts.vertices, parts.faces, count, stretch)
    kernels.merge_measures:launch({ grid = 1, block = launch.THREADS }, partial, blocks)
    bytes = array.read(partial, 0, #bytes)
  end
  return bytes
end

-- Those of the pieces are merged as the blocks' are.
---@param m Mesh
---@return string
local function measure_pieces(m)
  local each = mesh.gather(m, "measuring", function(piece)
    return piece.face_count > 0 and measure_packed(piece) or ""
  end)
  local partial <close> = array.from_bytes(table.concat(each))
  local merge, size = kit.kernels("mesh/measure").merge_measures, MEASURES:packsize()
  merge:launch({ grid = 1, block = launch.THREADS }, partial, #partial // size)
  return array.read(partial, 0, size)
end

---@param m Mesh
---@return Measures
return function(m)
  local bytes = m.streamed and measure_pieces(m) or measure_packed(m)
  local x0, y0, z0, x1, y1, z1, area, volume, unmatched = MEASURES:unpack(bytes)
  return {
    low = vector.new(x0, y0, z0),
    high = vector.new(x1, y1, z1),
    extent = math.max(x1 - x0, y1 - y0, z1 - z0),
    area = area,
    volume = volume,
    is_closed = unmatched == 0,
  }
end
