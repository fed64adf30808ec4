-- The local thickness of a streamed mask. Each slab of the squared distances is painted with the
-- balls of every layer of planes that reaches it, one layer at a time. So the memory does not
-- depend on the balls' size, and as a voxel takes the largest, their order does not matter.
local kit = require("voxkiln.kit")
local thickness = require("lib.thickness")

local LAYER_BYTES = 13 -- a voxel: its squares, those of the next layer, and its balls
local LAYER_SHARE = 1 / 3 -- of the memory; the thicker the slabs, the less is read again
local CELL, DEEPEST_LAYER = 8, 64

---@class Layer
---@field z integer
---@field depth integer
---@field largest number of its squares

---@param squares Volume
---@param label string
---@return Layer[]
local function layers_of(squares, label)
  local depth = math.min(kit.stream.depth(squares, LAYER_BYTES / LAYER_SHARE, 2), DEEPEST_LAYER)
  local job = { label = label, inputs = { squares }, memory = 0 }
  job.depth = depth > CELL and depth - depth % CELL or depth
  function job.run(slab, part)
    return { z = slab.z, depth = slab.depth, largest = kit.summarize(part).max }
  end
  return kit.gather_slabs(job)
end

-- The layers that have a ball that may reach a slab, each as a box with a plane more on each side.
---@param slab Slab
---@param layers Layer[]
---@param size Vector of the whole volume
---@param weight number the square of a step along z
---@return {from: integer[], size: integer[], layer: Layer}[]
local function boxes_for(slab, layers, size, weight)
  local boxes = {}
  for _, layer in ipairs(layers) do
    local between = math.max(layer.z - slab.z - slab.depth, slab.z - layer.z - layer.depth)
    local gap = math.max(between + 1, 0)
    if weight * gap * gap < layer.largest then
      local first, stop = math.max(layer.z - 1, 0), math.min(layer.z + layer.depth + 1, size.z)
      boxes[#boxes + 1] =
      { from = { 0, 0, first }, size = { size.x, size.y, stop - first }, layer = layer }
    end
  end
  return boxes
end

---@param squares Volume
---@param layers Layer[]
---@param painter Painter
---@param label string
---@return Volume
local function paint(squares, layers, painter, label)
  local job, deepest = { label = label, inputs = { squares } }, 0
  for _, layer in ipairs(layers) do
    deepest = math.max(deepest, layer.depth)
  end
  local plane = kit.volume.plane_bytes(squares, "u8")
  function job.memory(depth)
    return LAYER_BYTES * plane * (deepest + 2), 4 * plane * depth
  end
  function job.run(slab, canvas)
    local boxes = boxes_for(slab, layers, squares.size, painter.weights.z)
    for box, part in kit.volume.each_box(squares, boxes) do
      local layer = box.layer
      local source = { squares = part, skip = layer.z - box.from[3], depth = layer.depth }
      source.z = layer.z - slab.z
      thickness.paint(painter, canvas, source, box == boxes[#boxes])
    end
    return canvas
  end
  return (kit.map_slabs(job))
end

-- As thickness.from_squares. It takes over the squares.
---@param squares Volume
---@param label string for the progress bar
---@return Volume
return function(squares, label)
  local layers = layers_of(squares, label)
  -- Large balls go first, as they leave the others little to do.
  table.sort(layers, function(a, b)
    return a.largest > b.largest or a.largest == b.largest and a.z < b.z
  end)
  local largest = layers[1].largest
  if largest == 0 or largest == math.huge then
    return squares
  end
  local _ <close> = squares
  local painter <close> = thickness.painter(squares, largest)
  return paint(squares, layers, painter, label)
end
