-- The voxels that a mesh touches; see templates/mesh/touch.cu.
local kit = require("voxkiln.kit")
local raster = require("lib.raster")
local array, launch = kit.array, kit.launch

local RUN, PLANES = 8192, 16 -- of a tile
local UNPACKED = 1 << 14 -- voxels for each block
local FEWEST_VOXELS = 500 -- for each face, with fewer of which tiles would overflow

-- There is none if some tile has too many faces, or some face too many tiles.
---@param r Raster
---@param g Grid
---@return Volume?
local function draw_tiles(r, g)
  local size, kernels, faces = r.frame.size, kit.kernels("mesh/touch"), r.frame.faces
  local plane = size[1] * size[2]
  if g.voxels < FEWEST_VOXELS * faces or plane < RUN or plane >= 1 << 31 then
    return nil
  end
  local tiles = launch.divide_up(plane, RUN) * launch.divide_up(g.voxels // plane, PLANES)
  local counts <close> = array.zeros("u32", 1 + tiles)
  local out = kit.volume.empty(g, "u8")
  kernels.list_faces:launch(launch.threads(faces), r.frame, r.points, r.faces, counts, out)
  kernels.draw_tiles:launch({ grid = tiles, block = launch.THREADS }, r.frame, r.points, r.faces,
    counts, out)
  if array.get(counts, 0) ~= 0 then
    return out:free()
  end
  return out
end

---@param r Raster
---@param g Grid
---@return Volume
local function draw_strips(r, g)
  local bits <close> = array.zeros("u32", launch.divide_up(g.voxels, 32))
  r:draw(kit.kernels("mesh/touch").touch, bits)
  local out = kit.volume.empty(g, "u8")
  local shape = { grid = launch.divide_up(out.voxels, UNPACKED), block = launch.THREADS }
  kit.kernels("mesh/rows").unpack:launch(shape, out, bits, out.voxels)
  return out
end

---@param s Solid
---@param w Window
---@return Volume
return function(s, w)
  local r <close> = raster.new(s.mesh, s.measures, w, { whole_voxels = true })
  return kit.device().like_gpu and draw_tiles(r, w.grid) or draw_strips(r, w.grid)
end
