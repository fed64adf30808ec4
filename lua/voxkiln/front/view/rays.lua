-- A volume in the 3D view: see templates/view/rays.cu. Its bricks and its texture are kept, so a
-- frame reads only the voxels that its rays meet.
local colors = require("voxkiln.front.view.colors")
local kit = require("voxkiln.kit")
local query = require("voxkiln.front.view.query")
local vox = require("voxkiln")
local array, launch, vector = kit.array, kit.launch, kit.vector

local rays = {}

local BRICK, BRICKS_IN_ROW, TILE = 8, 31, 16 -- as the templates have them
local FILTERED, LONGEST_TEXTURE = { u8 = true, u16 = true, i16 = true, f32 = true }, 16384
local OVERVIEW = 1 << 24 -- the most voxels that stand for a streamed volume
local CPU_BAND = 1 << 15 -- samples between two pauses; a GPU needs none
local IVORY, LARGEST_F32 = { 0.95, 0.89, 0.78 }, 3.4e38

---@param tf Transfer
---@param k Kernel
---@return Array pieces close them
---@return integer count
---@return number visible_from
local function upload(tf, k)
  return getmetatable(tf).upload(tf, k)
end

---@param v Volume
---@param is_labels boolean
---@return table<string, Kernel>
local function brick_kernels(v, is_labels)
  return kit.kernels("light/bricks", { T = v.dtype, LABELS = is_labels and 1 or 0 })
end

-- The lowest and the highest value of each brick.
---@param v Volume
---@param is_labels boolean
---@return Array
local function survey(v, is_labels)
  local counts = vector.build(function(axis)
    return launch.divide_up(v.size[axis], BRICK)
  end)
  local count = math.floor(counts.x * counts.y * counts.z)
  local ranges, shown <close> = array.empty("f32", 2 * count), array.empty("u8", count)
  local k = brick_kernels(v, is_labels).survey
  local pieces <close>, piece_count, visible_from = upload(vox.transfer({ preset = "labels" }), k)
  local blocks = launch.divide_up(counts[1], BRICKS_IN_ROW) * counts.y * counts.z
  k:launch({ grid = blocks, block = launch.THREADS }, ranges, shown, v, v.size, 0, pieces,
    piece_count, visible_from)
  return ranges
end

-- A texture is a copy, which only a GPU repays, and only if it has the room.
---@param v Volume
---@return Texture|Volume
local function source_of(v)
  local suits = FILTERED[v.dtype] and kit.device().like_gpu
    and math.max(table.unpack(v.size)) <= LONGEST_TEXTURE
    and kit.memory.room() > 1.5 * v.voxels * kit.dtype.info[v.dtype].size
  return suits and v:texture({ scaled = v.dtype ~= "f32" }) or v
end

---@param value number
---@return number
local function as_f32(value)
  return math.max(-LARGEST_F32, math.min(value, LARGEST_F32))
end

-- The mode of the template, the transfer function, and the ends of a surface's values.
---@param style Style
---@return string
---@return Transfer
---@return number[]
local function look_of(style)
  local is_image, name = style.layer.kind == "image", assert(style.colormap)
  if is_image and style.mode == "volume" then
    return "volume", style.transfer or query.refuse(400, "t%d is missing", style.number), { 0, 0 }
  end
  local color = (colors.TINTS[name] or not is_image) and colors.last(name) or IVORY
  local mode = is_image and style.mode or "surface"
  local band = not is_image and { 0.5, math.huge }
    or mode == "surface" and style.band or { style.layer.survey.otsu, math.huge }
  local level = as_f32(band[1])
  local step = vox.transfer({ points = { { level, 0, color }, { level, 1 } } })
  return mode, step, { level, band[2] < LARGEST_F32 and as_f32(band[2]) or math.huge }
end

-- All that the kernels need of one layer for one frame. Close it.
---@class Tracer
---@field volume Volume
---@field kernels table<string, Kernel>
---@field arguments any[] those that the kernels end with
---@field pieces Array
---@field shown Array
local Tracer = kit.memory.owner("pieces", "shown")

---@param style Style
---@param camera ViewCamera
---@param pause Pause
---@return Tracer
local function prepare(style, camera, pause)
  local voxels, is_labels = assert(style.layer.voxels), style.layer.kind ~= "image"
  local v, mode, tf, band = voxels:overview(OVERVIEW, pause), look_of(style)
  local ranges = voxels:keep(is_labels and "bricks of labels" or "bricks", function()
    return survey(v, is_labels)
  end)
  local source = is_labels and v or voxels:keep("source", function()
    return source_of(v)
  end)
  local params = { T = v.dtype, MODE = mode, LABELS = is_labels and 1 or 0 }
  params.TEXTURED = kit.class.of(source) == "texture" and 1 or 0
  local self = setmetatable({ volume = v, kernels = kit.kernels("view/rays", params) }, Tracer)
  local count, visible_from
  self.pieces, count, visible_from = upload(tf, self.kernels.trace)
  self.shown = array.empty("u8", #ranges // 2)
  kit.kernels("view/frame").mark_shown:launch(launch.elements(#self.shown), self.shown, ranges,
    #self.shown, self.pieces, count, visible_from)
  local placed, depth_gradient = camera:within(v.grid)
  local smallest = math.min(table.unpack(v.spacing))
  self.arguments = {
    {
      size = v.size,
      ranges = ranges,
      shown = self.shown,
      depth_gradient = depth_gradient,
      depth_offset = -vector.dot(depth_gradient, placed.eye),
      at_most = band[2],
      chosen = style.chosen,
      only_chosen = style.only_chosen,
      opacity = is_labels and 1 or style.opacity,
      scale = colors.scale(style.colormap, style.low, style.high),
    },
    placed,
    {
      background = { 0, 0, 0 },
      per_length = math.min(smallest / (tf.per or smallest), 1e30),
      level = band[1],
      has_many_labels = style.layer.kind == "labels",
    },
    source,
    self.pieces,
    count,
    visible_from,
  }
  return self
end

---@param samples Array
---@param style Style
---@param camera ViewCamera
---@param pause Pause
function rays.draw(samples, style, camera, pause)
  local tracer <close> = prepare(style, camera, pause)
  local rows = kit.device().like_gpu and camera.height
    or launch.divide_up(CPU_BAND // camera.width, TILE) * TILE
  for top = 0, camera.height - 1, rows do
    local band = { camera.width, math.min(rows, camera.height - top), 1 }
    local shape = { grid = launch.count_tiles(band, { TILE, TILE, 1 }), block = launch.THREADS }
    tracer.kernels.trace:launch(shape, samples, top, table.unpack(tracer.arguments))
    pause()
  end
end

-- The centre of the voxel that is seen at a place in the picture, and its depth.
---@param style Style
---@param camera ViewCamera
---@param pixel number[]
---@param pause Pause
---@return Vector?
---@return number?
function rays.pick(style, camera, pixel, pause)
  local tracer <close> = prepare(style, camera, pause)
  local found <close> = array.zeros("f32", 4)
  tracer.kernels.pick:launch({ grid = 1, block = launch.THREADS }, found, pixel,
    table.unpack(tracer.arguments))
  local x, y, z, depth = string.unpack("<ffff", array.read(found))
  if depth > 0 then
    return kit.grid.to_world(tracer.volume.grid, { x, y, z }), depth
  end
end

-- How far what is shown goes along each direction of the world, to within a brick.
---@param style Style
---@param camera ViewCamera
---@param directions Vector[]
---@param pause Pause
---@return number[]
function rays.reach(style, camera, directions, pause)
  local tracer <close> = prepare(style, camera, pause)
  local v, gradients = tracer.volume, {}
  for i, direction in ipairs(directions) do
    gradients[i] = camera.gradient(direction, v.grid)
  end
  local listed <close> = array.from_vectors(gradients)
  local keys <close> = array.zeros("u32", #directions)
  local shape = { grid = { #directions, 64 }, block = launch.THREADS }
  brick_kernels(v, style.layer.kind ~= "image").reach:launch(shape, keys, listed, tracer.shown,
    v.size, 0, launch.divide_up(v.size[3], BRICK))
  local reaches = array.to_list(keys)
  for i, direction in ipairs(directions) do
    reaches[i] = kit.dtype.from_key("f32", math.floor(reaches[i])) + vector.dot(direction, v.origin)
  end
  return reaches
end

return rays
