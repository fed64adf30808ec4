-- The picture of a streamed volume. A ray only rises or only falls, so the slabs are read upward
-- and then downward, each only if some ray is waiting for it. The ranks share the picture's rows,
-- in bands that are as high as memory allows.
local bricks = require("lib.bricks")
local kit = require("voxkiln.kit")
local medium = require("lib.medium")
local tracing = require("lib.tracing")
local array, launch, volume = kit.array, kit.launch, kit.volume

local BRICK = bricks.SIDE
local HALO = 5 -- planes: a step back, and from there a label's gradient
local RAY_BYTES = 40 -- the template's Progress
local PIXEL_BYTES = 19 -- its light, its place in the list of edges, and its colour
local PIECE_BYTES = 48 -- of a transfer function
local SLACK = 1024 -- bytes, for counters
local BLOCK_BYTES = RAY_BYTES * launch.THREADS
local RISING, FALLING = 1, 2 -- a layer's two marks in `awaited`
local ENOUGH_BYTES = 1 << 28 -- of a slab; a thicker one has more that no ray needs

-- How the memory is divided.
---@class Budget
---@field layers integer of bricks, in a slab
---@field blocks integer of rays that are under way together
---@field rows integer of a band

-- The bytes of the thinnest slab, and of each further layer.
---@param shot Shot
---@return number
---@return number
local function slab_bytes(shot)
  local v, tf, given = shot.volume, shot.scene.transfer, shot.shadows.given
  local plane = (medium.suits_texture(v, tf) and 2 or 1) * volume.plane_bytes(v)
    + (given and volume.plane_bytes(given) + volume.plane_bytes(given, "f32") or 0)
  local of_bricks = bricks.BYTES * launch.count_tiles(v.size, { BRICK, BRICK, v.size.z })
  local tables = 2 * launch.divide_up(v.size.z, BRICK) + PIECE_BYTES * (#tf.points + 1)
  return math.min(BRICK + 2 * HALO, v.size.z) * plane + of_bricks + tables,
    BRICK * plane + of_bricks
end

-- The rays get what they can use, up to half of the room, since each batch reads the volume again.
---@param shot Shot
---@return Budget
local function budget_of(shot)
  local width, height = table.unpack(shot.options.size)
  local room, thinnest, layer = kit.stream.common_room(), slab_bytes(shot)
  local row, spare = PIXEL_BYTES * width, room - thinnest - SLACK
  local least = 3 * row + BLOCK_BYTES
  if spare < least then
    kit.memory.fail_for_thinnest(thinnest + SLACK + least)
  end
  local most = row * (height + 2) + RAY_BYTES * width * height * shot.options.antialias ^ 2
  local for_rays = math.max(math.min(spare, room / 2, most), least)
  local rows = math.min(for_rays / (row + RAY_BYTES * width), (for_rays - BLOCK_BYTES) / row)
  rows = math.floor(math.min(math.max(rows, 3), height + 2))
  return {
    layers = 1 + math.floor(math.min(spare - for_rays, ENOUGH_BYTES) / layer),
    blocks = math.floor((for_rays - rows * row) / BLOCK_BYTES),
    rows = rows - 2,
  }
end

-- Takes the rays through some layers, and returns the marks of those at which they then wait.
---@param shot Shot
---@param rays Rays
---@param first integer
---@param last integer
---@return string
local function trace_slab(shot, rays, first, last)
  local v, z = shot.volume, first * BRICK
  local stop, from = math.min((last + 1) * BRICK, v.size.z), math.max(z - HALO, 0)
  local voxels <close> = volume.read_planes(v, from, math.min(stop + HALO, v.size.z) - from)
  local slab = { z = z, depth = stop - z, skip = z - from }
  local found <close> = bricks.survey(voxels, shot.scene.transfer, slab)
  local stage <close> = shot:stage(voxels, from, found)
  local awaited <close> = array.zeros("u8", 2 * launch.divide_up(v.size.z, BRICK))
  rays.awaited = awaited
  stage:trace(rays)
  return array.read(awaited)
end

-- The lowest layer for which a rising ray waits, or else the highest for which a falling one does,
-- and the way that those rays go.
---@param marks string
---@return integer?
---@return integer
local function next_layer(marks)
  local layers = #marks // 2
  for layer = 0, layers - 1 do
    if marks:byte(2 * layer + RISING) == 1 then
      return layer, 1
    end
  end
  for layer = layers - 1, 0, -1 do
    if marks:byte(2 * layer + FALLING) == 1 then
      return layer, -1
    end
  end
  return nil, 0
end

-- Traces rays to their ends. Where they wait is known only after a first slab, so that is thin.
---@param shot Shot
---@param rays Rays
---@param thickness integer layers of a slab
local function trace_through(shot, rays, thickness)
  local layers = launch.divide_up(shot.volume.size.z, BRICK)
  local progress <close> = array.zeros("u8", rays.blocks * BLOCK_BYTES)
  rays.progress = progress
  ---@type integer?, integer
  local layer, way = 0, 0
  while layer do
    local other = math.min(math.max(layer + way * (thickness - 1), 0), layers - 1)
    layer, way = next_layer(trace_slab(shot, rays, math.min(layer, other), math.max(layer, other)))
  end
end

---@class Band
---@field bytes string its colours, or for a grey picture its light
---@field brightest? number

---@param shot Shot
---@param budget Budget
---@param top integer
---@param stop integer
---@return Band
local function draw_band(shot, budget, top, stop)
  local width, height = table.unpack(shot.options.size)
  local from = math.max(top - 1, 0) -- edges are found by the rows on either side
  local image <close> = shot:draw(from, math.min(stop + 1, height) - from, function(rays)
    local blocks = rays.blocks
    for first = 0, blocks - 1, budget.blocks do
      rays.pixels.first_block, rays.blocks = first, math.min(budget.blocks, blocks - first)
      trace_through(shot, rays, budget.layers)
    end
  end)
  local skipped, count = 3 * width * (top - from), 3 * width * (stop - top)
  if shot.is_grey then
    local brightest = kit.summarize(image).max
    return { bytes = array.read(image, 4 * skipped, 4 * count), brightest = brightest }
  end
  local rgb <close> = array.empty("u8", image.voxels)
  tracing.develop(rgb, image)
  return { bytes = array.read(rgb, skipped, count) }
end

-- Turns the bands' light into colours, now that the brightest of all is known.
---@param shot Shot
---@param bands Band[]
local function develop_grey(shot, bands)
  local black, white = shot:window(function()
    local brightest = -math.huge
    for _, band in ipairs(bands) do
      brightest = band.brightest > brightest and band.brightest or brightest
    end
    return brightest
  end)
  for _, band in ipairs(bands) do
    local light <close> = array.from_bytes(band.bytes, "f32")
    local rgb <close> = array.empty("u8", #light)
    tracing.develop(rgb, light, black, white)
    band.bytes = array.read(rgb)
  end
end

---@param v Volume
---@param tf Transfer
---@param directions number[][]
---@return number[][]
local function reaches(v, tf, directions)
  return kit.gather_slabs({
    label = "framing",
    inputs = { v },
    halo = { 0, 1 },
    multiple = BRICK,
    memory = 0.1,
    run = function(slab, planes)
      local found <close> = bricks.survey(planes, tf, slab)
      return bricks.reach(found, v.size, directions)
    end,
  })
end

---@param v Volume
---@param scene Scene
---@param o table the options of render
---@return Picture
return function(v, scene, o)
  local width, height = o.size[1], o.size[2]
  local shot <close> = tracing.prepare(v, scene, o, function(directions)
    return reaches(v, scene.transfer, directions)
  end)
  local budget, _, ranks = budget_of(shot), kit.ranks.place()
  local count = launch.divide_up(launch.divide_up(height, budget.rows), ranks) * ranks
  count = math.min(count, height)
  local bands = kit.stream.share_out("render", count, function(i)
    return draw_band(shot, budget, height * (i - 1) // count, height * i // count)
  end)
  if shot.is_grey then
    develop_grey(shot, bands)
  end
  local result, at = kit.picture.empty(width, height), 0
  for _, band in ipairs(bands) do
    array.write(result, at, band.bytes)
    at = at + #band.bytes
  end
  return result
end
