-- Launches the projection, its transpose and the voxel-driven backprojection.
local gaps = require("lib.gaps")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local plan = require("lib.plan")
local span = require("lib.span")
local upload = require("lib.upload")
local array, launch, volume = kit.array, kit.launch, kit.volume

local projector = {}

-- A block's share, as the templates have it.
local SIDE, DEPTH = 16, 32
local LONGEST_TEXTURE = 16384
local LEAST_DEPTH = 16 -- planes and rows for spread_gaps, which takes as long for one as for DEPTH

-- Planes, or rows, that a thread sums together. Parts that begin at a multiple round as the whole.
projector.DEPTH = DEPTH

-- The planes of a grid, and the rows of a detector, that one launch deals with.
---@class ScanPart
---@field on Grid
---@field planes Span
---@field rows Span

---@param g Geometry
---@param on Grid
---@return ScanPart
local function whole(g, on)
  return { on = on, planes = span.all(on.size.z), rows = span.all(g.detector[2]) }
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

---@param v Volume
---@return Volume
local function transposed(v)
  return volume.permute(v, kit.grid.bare(v.size.y, v.size.x, v.size.z), { 2, 1, 3 })
end

-- Adds to the part's rows of `out`. `v` is f32, and has the part's planes.
---@param out Volume
---@param v Volume
---@param march March
---@param rays integer
---@param part ScanPart
function projector.add_projection(out, v, march, rays, part)
  local slices <close> = march.order[1] == 1 and transposed(v) or volume.share(v)
  local params = volume.sized(part.on, march_parameters(march, rays))
  params.UPRIGHT = march.is_upright and 1 or 0
  local k, count = kit.kernels("tomography/project", params).project, #march.fans
  local fans <close> = upload(k, "fans", march.fans)
  local shape = launch.tiles({ out.size.x, part.rows.count, count },
    { plan.COLUMNS, plan.ROWS, plan.FANS })
  k:launch(shape, out, out.size, part.rows, slices, part.planes, fans, count // plan.FANS,
    march.metric)
end

---@param out Volume
---@param texture Texture
---@param size integer[] of the volume
---@param march March
---@param rays integer
local function project_texture(out, texture, size, march, rays)
  local k = kit.kernels("tomography/march", march_parameters(march, rays)).march_rays
  local fans <close>, count = upload(k, "fans", march.fans), #march.fans
  local shape = launch.tiles({ out.size.x, out.size.y, count }, { SIDE, SIDE, 1 })
  k:launch(shape, out, out.size, texture, in_order(size, march), fans, count, march.metric)
end

-- `g` has a flat detector, and is the geometry that holds for `v`.
---@param v Volume
---@param g Geometry
---@param o {supersample: integer, matched: boolean}
---@return Volume
function projector.project(v, g, o)
  local rays = o.supersample
  local marches = geometry.remember(g, "marches", plan.marches, v.grid)
  local voxels <close> = v:astype({ dtype = "f32" })
  local out, apart = volume.zeros(geometry.detector_grid(g, v.unit), "f32"), {}
  local has_textures = kit.device().like_gpu
    and math.max(table.unpack(v.size)) <= LONGEST_TEXTURE
  for _, march in ipairs(marches) do
    if march.is_compact or o.matched or not has_textures then
      projector.add_projection(out, voxels, march, rays, whole(g, v.grid))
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
---@param height integer of the detector
---@param march March
---@param rays integer
---@param part ScanPart
local function spread(out, projections, height, march, rays, part)
  local kernels = kit.kernels("tomography/spread", { UPRIGHT = march.is_upright and 1 or 0 })
  local size = { projections.size.x, height, march.used }
  local fans <close> = upload(kernels.spread, "fans", march.fans)
  local cameras <close> = upload(kernels.spread, "cameras", march.cameras)
  local weighted <close> = array.empty("f32", size[1] * part.rows.count * size[3])
  local shape = in_order(out.size, march)
  local strides = in_order({ 1, out.size.x, out.size.x * out.size.y }, march)
  local first, rows = in_order({ 0, 0, part.planes.first }, march), part.rows
  local start = { first[1] - (part.on.size[march.order[1]] - 1) / 2, first[3] }
  local samples, lines = launch.elements(#weighted), launch.tiles(shape, { SIDE, SIDE, DEPTH })
  local k = kernels.spread
  if
    kit.device().kind ~= "cpu" -- whose form of the same variant has no spread_gaps
    and math.min(shape[3], rows.count) >= LEAST_DEPTH
    and gaps.suit(march, in_order(part.on.size, march), size)
  then
    k, lines = kernels.spread_gaps, launch.tiles(shape, { gaps.SLICES, gaps.GAPS - 1, DEPTH })
  end
  for index = 0, rays * rays - 1 do
    local ray = { index % rays, index // rays }
    kernels.weigh:launch(samples, weighted, size, rows, projections, fans, march.metric, ray, rays)
    k:launch(lines, out, shape, strides, start, weighted, size, rows, fans, cameras, ray, rays)
  end
end

-- Adds to `out`, which has the part's planes. `projections` are f32, and have its rows.
---@param out Volume
---@param projections Volume
---@param g Geometry
---@param rays integer
---@param part ScanPart
function projector.add_transpose(out, projections, g, rays, part)
  for _, march in ipairs(geometry.remember(g, "marches", plan.marches, part.on)) do
    spread(out, projections, g.detector[2], march, rays, part)
  end
end

---@param projections Volume
---@param g Geometry
---@param on Grid
---@param rays integer
---@return Volume
function projector.transpose(projections, g, on, rays)
  geometry.remember(g, "marches", plan.marches, on) -- it may refuse, so it comes first
  local values <close>, out = projections:astype({ dtype = "f32" }), volume.zeros(on, "f32")
  projector.add_transpose(out, values, g, rays, whole(g, on))
  return out
end

-- Fills `out`, which has the part's planes. `projections` are f32, and have its rows of `views`.
---@param out Volume
---@param projections Volume
---@param g Geometry
---@param views Span
---@param part ScanPart
---@param adds boolean
function projector.sum_views(out, projections, g, views, part, adds)
  local planned = geometry.remember(g, "cameras", plan.cameras, part.on)
  local params = { UPRIGHT = planned.is_upright and 1 or 0, PART = adds and 1 or 0 }
  local k = kit.kernels("tomography/backproject", volume.sized(part.on, params)).backproject
  local cameras <close> = upload(k, "cameras", planned.views, views)
  local shape = launch.tiles(out.size, { SIDE, SIDE, DEPTH })
  k:launch(shape, out, part.planes, projections, g.detector, part.rows, views.count, cameras)
end

---@param projections Volume
---@param g Geometry
---@param on Grid
---@return Volume
function projector.backproject(projections, g, on)
  geometry.remember(g, "cameras", plan.cameras, on) -- it may refuse, so it comes first
  local values <close>, out = projections:astype({ dtype = "f32" }), volume.empty(on, "f32")
  projector.sum_views(out, values, g, span.all(g.views), whole(g, on), false)
  return out
end

return projector
