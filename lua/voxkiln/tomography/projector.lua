-- Launches the projection, its transpose and the voxel-driven backprojection.
local array = require("voxkiln.array")
local geometry = require("voxkiln.tomography.geometry")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local plan = require("voxkiln.tomography.plan")
local volume = require("voxkiln.volume")
local vox = require("voxkiln")

local projector = {}

-- A block's share, as the templates have it.
local SIDE, DEPTH = 16, 32
local LONGEST_TEXTURE = 16384

---@param size integer[]
---@param share integer[]
---@return Shape
local function blocks(size, share)
  local count = 1
  for axis = 1, 3 do
    count = count * launch.divide_up(size[axis], share[axis])
  end
  return { grid = count, block = launch.THREADS }
end

---@param march March
---@param rays integer
---@return table<string, integer>
local function march_parameters(march, rays)
  return { AXIS = march.order[1] - 1, CUBIC = march.is_cubic and 1 or 0, RAYS = rays }
end

-- Three numbers for x, y and z, in the order slice, u, v.
---@param numbers integer[]
---@param march March
---@return integer[]
local function in_order(numbers, march)
  return { numbers[march.order[1]], numbers[march.order[2]], numbers[march.order[3]] }
end

---@param out Volume
---@param v Volume
---@param march March
---@param rays integer
local function project_windows(out, v, march, rays)
  local slices <close> = march.order[1] == 1 and v:permute({ axes = "yxz" }) or volume.share(v)
  local fans <close> = array.from_bytes(march.fans)
  local params = volume.sized(v, march_parameters(march, rays))
  params.UPRIGHT = march.is_upright and 1 or 0
  local shape = blocks(
    { out.size.x, out.size.y, march.count },
    { plan.COLUMNS, plan.ROWS, plan.FANS }
  )
  kernel
    .builtin("tomography/project", params).project
    :launch(shape, out, out.size, slices, fans, march.count // plan.FANS, march.metric)
end

---@param out Volume
---@param texture Texture
---@param size integer[] of the volume
---@param march March
---@param rays integer
local function project_texture(out, texture, size, march, rays)
  local fans <close> = array.from_bytes(march.fans)
  local shape = blocks({ out.size.x, out.size.y, march.count }, { SIDE, SIDE, 1 })
  kernel
    .builtin("tomography/march", march_parameters(march, rays)).march_rays
    :launch(shape, out, out.size, texture, in_order(size, march), fans, march.count, march.metric)
end

---@param v Volume
---@param g Geometry
---@param rays integer
---@param is_exact boolean the weights must be f32
---@return Volume
function projector.project(v, g, rays, is_exact)
  local marches = geometry.remember(g, "marches", plan.marches, v.grid)
  local voxels <close> = v:astype({ dtype = "f32" })
  local out, apart = volume.zeros(geometry.detector_grid(g, v.unit), "f32"), {}
  local has_textures = vox.device().kind ~= "cpu"
    and math.max(table.unpack(v.size)) <= LONGEST_TEXTURE
  for _, march in ipairs(marches) do
    if march.is_compact or is_exact or not has_textures then
      project_windows(out, voxels, march, rays)
    else
      table.insert(apart, march)
    end
  end
  if #apart > 0 then
    local texture <close> = voxels:texture({ address = "border" })
    for _, march in ipairs(apart) do
      project_texture(out, texture, v.size, march, rays)
    end
  end
  return out
end

---@param out Volume
---@param projections Volume
---@param march March
---@param rays integer
local function spread(out, projections, march, rays)
  local kernels = kernel.builtin("tomography/spread", { UPRIGHT = march.is_upright and 1 or 0 })
  local size = { projections.size.x, projections.size.y, march.used }
  local fans <close> = array.from_bytes(march.fans)
  local cameras <close> = array.from_bytes(march.cameras)
  local weighted <close> = array.empty("f32", size[1] * size[2] * size[3])
  local shape = in_order(out.size, march)
  local strides = in_order({ 1, out.size.x, out.size.x * out.size.y }, march)
  local samples, lines = launch.elements(#weighted), blocks(shape, { SIDE, SIDE, DEPTH })
  for index = 0, rays * rays - 1 do
    local ray = { index % rays, index // rays }
    kernels.weigh:launch(samples, weighted, size, projections, fans, march.metric, ray, rays)
    kernels.spread:launch(lines, out, shape, strides, weighted, size, fans, cameras, ray, rays)
  end
end

-- `projections` are f32.
---@param projections Volume
---@param g Geometry
---@param on Grid
---@param rays integer
---@return Volume
function projector.transpose(projections, g, on, rays)
  local marches = geometry.remember(g, "marches", plan.marches, on)
  local out = volume.zeros(on, "f32")
  for _, march in ipairs(marches) do
    spread(out, projections, march, rays)
  end
  return out
end

-- `projections` are f32.
---@param projections Volume
---@param g Geometry
---@param on Grid
---@return Volume
function projector.backproject(projections, g, on)
  local planned = geometry.remember(g, "cameras", plan.cameras, on)
  local cameras <close> = array.from_bytes(planned.packed)
  local out = volume.empty(on, "f32")
  local params = volume.sized(on, { UPRIGHT = planned.is_upright and 1 or 0 })
  kernel
    .builtin("tomography/backproject", params).backproject
    :launch(blocks(on.size, { SIDE, SIDE, DEPTH }), out, projections, projections.size, cameras)
  return out
end

return projector
