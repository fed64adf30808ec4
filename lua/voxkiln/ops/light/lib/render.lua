-- Traces a scene into a picture: see templates/light/render.cu.
local bricks = require("lib.bricks")
local camera = require("lib.camera")
local kit = require("voxkiln.kit")
local medium = require("lib.medium")
local transfer = require("lib.transfer")
local array, grid, launch = kit.array, kit.grid, kit.launch

local TILE = 16 -- pixels a side, for a block
local OCCLUSION_RAYS = 96

-- Close it.
---@param v Volume
---@param scene Scene
---@param wanted Volume|boolean|nil
---@return Volume|false
local function occlusion_for(v, scene, wanted)
  if wanted == true then
    return v:ambient_occlusion({ transfer = scene.transfer, rays = OCCLUSION_RAYS })
  elseif not wanted then
    return false
  end
  grid.check_same(v.grid, wanted.grid, "the volume and occlusion")
  return wanted:astype({ dtype = "f32" })
end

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

-- The values of black and white. An X-ray's are lengths in units of the smallest spacing here.
---@param image Volume
---@param v Volume
---@param scene Scene
---@param window number[]?
---@return number
---@return number
local function window_of(image, v, scene, window)
  if window then
    local unit = scene.mode == "xray" and math.min(table.unpack(v.spacing)) or 1
    return window[1] / unit, window[2] / unit
  end
  local summary = kit.summarize(image)
  local black = scene.mode == "xray" and 0 or scene.level
  return black, summary.max > black and summary.max or black + 1
end

---@param v Volume
---@param scene Scene
---@param o table the options of render
---@return Picture
return function(v, scene, o)
  local width, height = o.size[1], o.size[2]
  local occlusion <close> = occlusion_for(v, scene, o.occlusion)
  local seen <close> = medium.open(v, scene.transfer)
  seen.params.MODE = scene.mode == "max" and "maximum" or scene.mode
  local tracer = kit.kernels("light/render", seen.params).trace
  local kernels = kit.kernels("light/image")

  local found <close> = bricks.survey(v, scene.transfer)
  local view = camera.place(v.grid, function(gradients)
    return bricks.reach(found, gradients)
  end, o)
  local look = look_of(v, scene, o.background)
  local image <close> = kit.volume.empty(grid.bare(3, width, height), "f32")
  local function trace(shape, list, listed, rays)
    tracer:launch(shape, image, list, listed, rays, found.ranges, found.shown, occlusion, view,
      look, seen:arguments(tracer))
  end
  local tiles = launch.tiles({ width, height, 1 }, { TILE, TILE, 1 })
  trace(tiles, false, 0, 1)

  local result = kit.picture.empty(width, height)
  local all = launch.elements(image.voxels)
  if scene.mode == "max" or scene.mode == "xray" then
    kernels.to_grey:launch(all, result, image, image.voxels, window_of(image, v, scene, o.window))
    return result
  end
  if o.antialias > 1 then
    local edges <close> = array.empty("u32", width * height)
    local counter <close> = array.zeros("u32", 1)
    kernels.find_edges:launch(tiles, edges, counter, image, width, height)
    local listed = math.floor(array.get(counter, 0))
    local blocks = launch.divide_up(listed, launch.THREADS // (o.antialias * o.antialias))
    trace({ grid = blocks, block = launch.THREADS }, edges, listed, o.antialias)
  end
  kernels.encode:launch(all, result, image, image.voxels)
  return result
end
