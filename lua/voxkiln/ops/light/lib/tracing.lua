-- The steps of a picture that are the same in memory and streamed: see templates/light/render.cu.
local bricks = require("lib.bricks")
local camera = require("lib.camera")
local kit = require("voxkiln.kit")
local medium = require("lib.medium")
local shadows = require("lib.shadows")
local transfer = require("lib.transfer")
local array, launch = kit.array, kit.launch

local tracing = {}

local TILE = 16 -- pixels a side, for a block

-- The template's Look.
---@param v Volume
---@param scene Scene
---@param background Vector
---@return table
local function look_of(v, scene, background)
  local smallest, tf = math.min(table.unpack(v.spacing)), scene.transfer
  return {
    background = transfer.linear(background),
    per_length = math.min(smallest / (tf.per or smallest), 1e30),
    level = scene.level,
    has_many_labels = tf.labels and v:max() > 1,
  }
end

-- All that a picture depends on but the voxels. Close it.
---@class Shot
---@field volume Volume
---@field scene Scene
---@field options table those of render
---@field is_grey boolean
---@field camera table
---@field look table
---@field shadows Shadows
local Shot = kit.memory.owner("shadows")

---@param v Volume
---@param scene Scene
---@param o table the options of render
---@param reaches fun(directions: number[][]): number[][] `bricks.reach` for each slab
---@return Shot
function tracing.prepare(v, scene, o, reaches)
  local view, low, high = camera.place(v.grid, function(directions)
    return bricks.farthest(reaches(directions), v.size, directions)
  end, o)
  return setmetatable({
    volume = v,
    scene = scene,
    options = o,
    is_grey = scene.mode == "max" or scene.mode == "xray",
    camera = view,
    look = look_of(v, scene, o.background),
    shadows = shadows.new(v, scene, low, high, o),
  }, Shot)
end

-- Rays to be traced.
---@class Rays
---@field image Volume gets their light
---@field pixels table the template's Pixels
---@field blocks integer
---@field progress? Array
---@field awaited? Array

-- Voxels that are ready for rays. Close them.
---@class Stage
---@field seen Medium
---@field found Bricks which the caller keeps
---@field held table the template's Held
---@field occlusion table
---@field light? Volume
---@field shot Shot
local Stage = kit.memory.owner("seen", "light")

---@param voxels Volume the planes from `z` on
---@param z integer
---@param found Bricks
---@return Stage
function Shot:stage(voxels, z, found)
  local depth, mode = voxels.size.z, self.scene.mode
  local stage = setmetatable({ shot = self, found = found }, Stage)
  stage.held = { z = z, depth = depth, first_layer = found.first_layer, layers = found.layers }
  stage.occlusion, stage.light = self.shadows:over(z, depth)
  stage.seen = medium.open(voxels, self.scene.transfer, self.volume)
  stage.seen.params.MODE = mode == "max" and "maximum" or mode
  return stage
end

---@param rays Rays
function Stage:trace(rays)
  local k, found = kit.kernels("light/render", self.seen.params).trace, self.found
  k:launch({ grid = rays.blocks, block = launch.THREADS }, rays.image, rays.pixels,
    rays.progress or false, rays.awaited or false, self.held, found.ranges, found.shown,
    self.occlusion, self.shot.camera, self.shot.look, self.seen:arguments(k))
end

-- The light of a band of rows, as f32. Its first and last row cannot tell all their edges.
---@param top integer
---@param rows integer
---@param trace fun(rays: Rays)
---@return Volume
function Shot:draw(top, rows, trace)
  local width, antialias = self.camera.width, self.options.antialias
  local image = kit.volume.empty(kit.grid.bare(3, width, rows), "f32")
  local function trace_pixels(blocks, list, listed, rays)
    local pixels = { top = top, rows = rows, list = list, listed = listed, rays = rays }
    pixels.first_block = 0
    trace({ image = image, pixels = pixels, blocks = blocks })
  end
  local tiles = launch.count_tiles({ width, rows, 1 }, { TILE, TILE, 1 })
  trace_pixels(tiles, false, 0, 1)
  if antialias > 1 and not self.is_grey then
    local edges <close> = array.empty("u32", width * rows)
    local counter <close> = array.zeros("u32", 1)
    kit.kernels("light/image").find_edges:launch({ grid = tiles, block = launch.THREADS }, edges,
      counter, image, width, rows)
    local listed = math.floor(array.get(counter, 0))
    local blocks = launch.divide_up(listed, launch.THREADS // (antialias * antialias))
    trace_pixels(blocks, edges, listed, antialias)
  end
  return image
end

-- The values of black and white. An X-ray's are lengths in units of the smallest spacing here.
---@param brightest fun(): number
---@return number
---@return number
function Shot:window(brightest)
  local is_xray, window = self.scene.mode == "xray", self.options.window
  local unit = is_xray and math.min(table.unpack(self.volume.spacing)) or 1
  if window then
    self.scene.window = window
    return window[1] / unit, window[2] / unit
  end
  local black, white = is_xray and 0 or self.scene.level, brightest()
  white = white > black and white or black + 1
  self.scene.window = { black * unit, white * unit }
  return black, white
end

-- Light as red, green and blue, or with a window as grey.
---@param rgb Picture|Array
---@param image Volume|Array
---@param black? number
---@param white? number
function tracing.develop(rgb, image, black, white)
  local kernels, count = kit.kernels("light/image"), array.length(image)
  if black then
    kernels.to_grey:launch(launch.elements(count), rgb, image, count, black, white)
  else
    kernels.encode:launch(launch.elements(count), rgb, image, count)
  end
end

return tracing
