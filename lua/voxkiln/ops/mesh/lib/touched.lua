-- The voxels that a mesh touches; see templates/mesh/touch.cu.
local kit = require("voxkiln.kit")
local raster = require("lib.raster")
local array, launch = kit.array, kit.launch

local RUN, PLANES, MOST_FACES = 4096, 32, 2048 -- of a tile
local UNPACKED = 1 << 14 -- voxels for each block
local FEWEST_VOXELS = 500 -- for each face, with fewer of which tiles would overflow

-- False if there are too many faces for some tile, or too many tiles for some face.
---@param out Volume
---@param r Raster
---@return boolean
local function draw_tiles(out, r)
  local size, kernels, faces = out.size, kit.kernels("mesh/touch"), r.frame.faces
  local plane = size[1] * size[2]
  if out.voxels < FEWEST_VOXELS * faces or plane < RUN or plane >= 1 << 31 or size[3] < PLANES then
    return false
  end
  local tiles = launch.divide_up(plane, RUN) * launch.divide_up(size[3], PLANES)
  local counts <close> = array.zeros("u32", 1 + tiles)
  local lists <close> = array.empty("u32", tiles * MOST_FACES)
  kernels.list_faces:launch(launch.threads(faces), r.frame, r.points, r.faces, counts, lists)
  kernels.draw_tiles:launch({ grid = tiles, block = launch.THREADS }, r.frame, r.points, r.faces,
    counts, lists, out)
  return array.get(counts, 0) == 0
end

---@param out Volume
---@param r Raster
local function draw_strips(out, r)
  local bits <close> = array.zeros("u32", launch.divide_up(out.voxels, 32))
  r:draw(kit.kernels("mesh/touch").touch, bits)
  local shape = { grid = launch.divide_up(out.voxels, UNPACKED), block = launch.THREADS }
  kit.kernels("mesh/rows").unpack:launch(shape, out, bits, out.voxels)
end

---@param s Solid
---@param w Window
---@return Volume
return function(s, w)
  local r <close> = raster.new(s.mesh, s.measures, w, { whole_voxels = true })
  local out = kit.volume.empty(w.grid, "u8")
  if not (kit.device().like_gpu and draw_tiles(out, r)) then
    draw_strips(out, r)
  end
  return out
end
