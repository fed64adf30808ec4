-- The picture of a volume in memory.
local bricks = require("lib.bricks")
local kit = require("voxkiln.kit")
local tracing = require("lib.tracing")

---@param v Volume
---@param scene Scene
---@param o table the options of render
---@return Picture
return function(v, scene, o)
  local found <close> = bricks.survey(v, scene.transfer)
  local shot <close> = tracing.prepare(v, scene, o, function(directions)
    return { bricks.reach(found, v.size, directions) }
  end)
  local stage <close> = shot:stage(v, 0, found)
  local image <close> = shot:draw(0, o.size[2], function(rays)
    stage:trace(rays)
  end)
  local result = kit.picture.empty(o.size[1], o.size[2])
  if shot.is_grey then
    tracing.develop(result, image, shot:window(function()
      return kit.summarize(image).max
    end))
  else
    tracing.develop(result, image)
  end
  return result
end
