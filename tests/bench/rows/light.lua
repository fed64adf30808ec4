local vox = require("voxkiln")

local CLOUD = { points = { { 1.2, 0 }, { 2, 0.36 } } }

local function occlusion(options)
  return function(inputs)
    local cloud = inputs.cloud
    options.transfer, options.rays = vox.transfer(CLOUD), 196
    return function()
      return cloud:ambient_occlusion(options)
    end, function(swept)
      -- What is checked is its difference from the definition, where the cloud is not clear.
      local marched = cloud:ambient_occlusion({
        transfer = options.transfer,
        rays = 196,
        distance = options.distance,
        method = "march",
      })
      return vox.map("c > 1.2 ? abs(a - b) : nan", { a = swept, b = marched, c = cloud })
    end
  end
end

local rows = { occlusion = occlusion({}), occlusion_44 = occlusion({ distance = 44 }) }

function rows.occlusion_march(inputs)
  local cloud, options =
    inputs.cloud, { transfer = vox.transfer(CLOUD), rays = 196, method = "march" }
  return function()
    return cloud:ambient_occlusion(options)
  end
end

function rows.render(inputs)
  local field, options = inputs.field, { transfer = vox.transfer(CLOUD), size = { 1920, 1080 } }
  return function()
    return field:render(options)
  end, function(picture)
    picture:write(inputs.folder .. "/render.png")
    return vox.read(inputs.folder .. "/render.png", { channel = 1 })
  end
end

-- What is checked is its difference from the picture that is lit by every voxel's own occlusion.
function rows.render_occlusion(inputs)
  local bone = inputs.bone
  local function green(picture)
    picture:write(inputs.folder .. "/render.png")
    return vox.read(inputs.folder .. "/render.png", { channel = 1 })
  end
  return function()
    return bone:render({ size = { 1920, 1080 }, occlusion = true })
  end, function(picture)
    local light <close> = bone:ambient_occlusion({ rays = 96 })
    local fine = green(bone:render({ size = { 1920, 1080 }, occlusion = light }))
    return vox.map("b < 255 ? abs(1.0f * a - b) : nan", { a = green(picture), b = fine })
  end
end

return rows
