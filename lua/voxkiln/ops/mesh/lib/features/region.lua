-- The faces of a mesh that belong to one feature, and their sums: see templates/mesh/features.cu.
local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local array, vector = kit.array, kit.vector

local FIELDS, ROW = 72, 8 -- numbers in Sums, and in a row of its products
local MOST_SHARES, MOST_SAMPLES = 2048, 256

---@class FeatureSums by area
---@field products number[][] of the derivatives, and last of the distance
---@field area number
---@field centroid Vector in the shape's frame
---@field rms number
---@field distances number[] the lowest and the highest
---@field heights number[] the same along the axis

---@alias FaceSample {at: Vector, normal: Vector, area: number}

---@class FeatureRegion
---@field mesh Mesh welded
---@field surface table
---@field seed Vector
---@field normal Vector at the seed
---@field reaches Array each face's distance from the seed
---@field chosen Array the numbers of the faces
local Region = kit.memory.owner("mesh", "reaches", "chosen")

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("mesh/features")
end

-- About the point of the surface that is nearest to `point`. Close the result.
---@param m Mesh
---@param point Vector
---@return FeatureRegion
function Region.new(m, point)
  local self = setmetatable({ mesh = edges.weld(kit.mesh.parts(m)) }, Region)
  local parts, count = kit.mesh.parts(self.mesh), m.face_count
  self.surface = { vertices = parts.vertices, faces = parts.faces }
  self.surface.normals = parts.normals or false
  local nearest <close> = array.from_bytes(("\xff"):rep(8), "u64")
  local seed <close> = array.empty("f64", 6)
  kernels().find_nearest:launch({ over = count }, nearest, self.surface, count, point)
  kernels().find_seed:launch({ over = 1 }, seed, nearest, self.surface, point)
  local found = array.to_list(seed)
  self.seed, self.normal = vector.new(table.unpack(found, 1, 3)), vector.new(table.unpack(found, 4))
  self.reaches = array.empty("f32", count)
  kernels().find_reaches:launch({ over = count }, self.reaches, self.surface, count, self.seed)
  return self
end

-- Chooses the faces anew, and returns their number.
---@param shape table the Shape of the template
---@param limits {reach: number, band: number, cosine: number}
---@param seeded number how near the seed a patch must come
---@return integer
function Region:choose(shape, limits, seeded)
  local faces, count, each = self.surface.faces, self.mesh.face_count,
    { over = self.mesh.face_count }
  local parents <close> = array.empty("u32", self.mesh.vertex_count)
  local is_seeded <close> = array.empty("u8", #parents)
  local fits <close> = array.empty("u8", count)
  kernels().separate:launch({ over = #parents }, parents, is_seeded, #parents)
  kernels().join:launch(each, fits, parents, self.surface, count, self.reaches, shape, limits)
  kernels().mark_seeded:launch(each, is_seeded, parents, fits, faces, count, self.reaches, seeded)
  kernels().keep_seeded:launch(each, fits, parents, is_seeded, faces, count)
  local _ <close> = self.chosen
  self.chosen = kit.compact(fits)
  return #self.chosen
end

---@return FaceSample[]
function Region:samples()
  local count = math.min(#self.chosen, MOST_SAMPLES)
  local taken <close>, samples = array.empty("f64", 7 * count), {}
  kernels().take_samples:launch({ over = count }, taken, count, self.surface, self.chosen,
    #self.chosen)
  local list = array.to_list(taken)
  for i = 1, #list, 7 do
    table.insert(samples, {
      at = vector.new(table.unpack(list, i, i + 2)),
      normal = vector.new(table.unpack(list, i + 3, i + 5)),
      area = list[i + 6],
    })
  end
  return samples
end

---@param shape table
---@return FeatureSums
function Region:sums(shape)
  local shares = math.min(#self.chosen, MOST_SHARES)
  local partial <close> = array.empty("f64", FIELDS * shares)
  local total <close> = array.empty("f64", FIELDS)
  kernels().accumulate:launch({ over = shares }, partial, shares, self.surface, self.chosen,
    #self.chosen, shape)
  kernels().add_up:launch({ over = FIELDS }, total, partial, shares)
  local list, products = array.to_list(total), {}
  local area, x, y, z, high, low, top, bottom = table.unpack(list, ROW * ROW + 1)
  for i = 1, ROW do
    products[i] = {}
    for j = 1, ROW do
      products[i][j] = list[ROW * (math.min(i, j) - 1) + math.max(i, j)] / area
    end
  end
  return {
    products = products,
    area = area,
    centroid = vector.new(x / area, y / area, z / area),
    rms = math.sqrt(products[ROW][ROW]),
    distances = { -low, high },
    heights = { -bottom, top },
  }
end

return Region
