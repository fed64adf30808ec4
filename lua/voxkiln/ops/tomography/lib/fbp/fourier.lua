-- The backprojection of fbp by the Fourier method, with templates/tomography/fourier.cu.
-- A slice of N^2 from N views costs N^2 log N, where the direct method's costs N^3.
local filter = require("lib.fbp.filter")
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local plan = require("lib.plan")
local span = require("lib.span")
local upload = require("lib.upload")
local array, launch = kit.array, kit.launch

local fourier = {}

local PAIRS, TILE = 16, 16 -- as in the template
local FINENESS = 1.5 -- of the grid of frequencies
local STRAY = 0.02 -- pixels by which a slice may leave its row

---@class Gridding
---@field views table[] the Views of the template, by angle
---@field length integer of a view's line, which is padded so that no voxel sees it wrap
---@field cells integer[]
---@field longest number[] of the views' steps along x and along y

-- A view's column and row, as affine functions of a voxel counted from the grid's middle.
---@param camera Camera
---@param size Vector
---@return number[] column
---@return number[] row
local function pixel_of(camera, size)
  local column, row = {}, {}
  for k = 1, 4 do
    column[k], row[k] = camera.u[k] / camera.w[4], camera.v[k] / camera.w[4]
  end
  local stray = math.abs(row[1]) * size.x + math.abs(row[2]) * size.y + math.abs(column[3]) * size.z
  if stray > STRAY then
    kit.fail('method="fourier" needs slices that are square to the axis and to the detector, so '
      .. "not laminography or a tilted grid; leave it out")
  end
  return column, row
end

---@param cameras Camera[]
---@param size Vector
---@param width integer of the filtered rows
---@return integer
local function line_length(cameras, size, width)
  local farthest = width / 2
  for _, camera in ipairs(cameras) do
    local column = pixel_of(camera, size)
    local radius = (math.abs(column[1]) * size.x + math.abs(column[2]) * size.y) / 2
    farthest = math.max(farthest, math.abs(column[4] - (width - 1) / 2) + radius)
  end
  return kit.fft.length(math.ceil(farthest + width / 2) + 2)
end

---@param g Geometry of the filtered rows
---@param on Grid
---@return Gridding
local function plan_gridding(g, on)
  local cameras, size = geometry.remember(g, "cameras", plan.cameras, on).views, on.size
  local length, cells, views = line_length(cameras, size, g.detector[1]), {}, {}
  local longest = { 0, 0 }
  for axis = 1, 2 do
    cells[axis] = kit.fft.length(math.ceil(FINENESS * size[axis]))
  end
  for i, camera in ipairs(cameras) do
    local u, v = pixel_of(camera, size)
    local middle = u[4] + (u[1] * (1 - size.x % 2) + u[2] * (1 - size.y % 2)) / 2
    local step = { u[1] * cells[1] / length, u[2] * cells[2] / length }
    local pitch = math.sqrt((u[1] / on.spacing.x) ^ 2 + (u[2] / on.spacing.y) ^ 2)
    for axis = 1, 2 do
      longest[axis] = math.max(longest[axis], pitch * on.spacing[axis] * cells[axis] / length)
    end
    views[i] = {
      number = i - 1,
      angle = math.atan(step[2], step[1]) % math.pi,
      step = step,
      column = math.floor(middle + 0.5),
      fraction = middle - math.floor(middle + 0.5),
      row = v[4] - v[3] * (size.z - 1) / 2,
      rows_per_slice = v[3],
      gain = 1 / camera.w[4] ^ 2 / length,
    }
  end
  table.sort(views, function(a, b)
    return a.angle < b.angle or a.angle == b.angle and a.number < b.number
  end)
  return { views = views, length = length, cells = cells, longest = longest }
end

---@param gridding Gridding
---@return integer
local function bytes_of_pair(gridding)
  return 8 * (#gridding.views * gridding.length + gridding.cells[1] * gridding.cells[2])
end

---@class FourierWork
---@field gridding Gridding
---@field detector integer[]
---@field filtered Volume
---@field rows Span that it has
---@field out Volume
---@field z integer of its first slice, which is even

---@param work FourierWork
---@param slices Span
---@return Array # a grid of frequencies for each pair
local function spread(work, slices)
  local k, gridding = kit.kernels("tomography/fourier"), work.gridding
  local count, length, cells = #gridding.views, gridding.length, gridding.cells
  local views <close> = upload(k.take_rows, "views", gridding.views)
  local pairs_of_slices = launch.divide_up(slices.count, 2)
  local lines <close> = array.empty("f32", 2 * length * count * pairs_of_slices)
  k.take_rows:launch({ grid = count * pairs_of_slices }, lines, length, slices, work.filtered,
    work.detector, work.rows, views, count)
  local signal = { re = lines }
  kit.fft.complex(signal, signal, { length, count, pairs_of_slices }, "x")
  local grids = array.empty("f32", 2 * cells[1] * cells[2] * pairs_of_slices)
  k.gather:launch(launch.tiles({ cells[1], cells[2], 1 }, { TILE, TILE, 1 }), grids, cells,
    gridding.longest,
    { bins = lines, views = views, length = length, count = count, pairs = pairs_of_slices })
  return grids
end

---@param work FourierWork
local function backproject(work)
  local k, size, cells = kit.kernels("tomography/fourier"), work.out.size, work.gridding.cells
  local corrections <close> = kit.memory.holding({})
  for axis = 1, 2 do
    corrections[axis] = array.empty("f32", size[axis])
    k.find_corrections:launch(launch.elements(size[axis]), corrections[axis], size[axis],
      cells[axis])
  end
  local fitting = kit.memory.room() // 2 // bytes_of_pair(work.gridding)
  local most = math.max(math.min(PAIRS, size.z // 4, fitting), 1)
  kit.in_batches("fbp", size.z, 2 * most, function(first, count)
    local grids <close> = spread(work, { first = work.z + first, count = count })
    local signal, depth = { re = grids }, launch.divide_up(count, 2)
    kit.fft.complex(signal, signal, { cells[1], cells[2], depth }, "xy", true)
    k.unpack:launch(launch.elements(size.x * size.y * depth), work.out, { size.x, size.y },
      { first = first, count = count }, grids, cells, corrections[1], corrections[2])
  end)
end

-- All the views of the rows that some planes need.
---@param filtering Filtering
---@param on Grid
---@param planes Span
---@return ViewBatch
local function batch_for(filtering, on, planes)
  local g = filtering.geometry
  local shadow = plan.shadow(g, on, planes)
  local batch = { views = span.all(g.views), rows = span.all(0), held = span.all(0) }
  for view = 0, g.views - 1 do
    local wanted = shadow(view)
    if wanted.count > 0 then
      local rows, held = filter.sources(filtering, view, wanted)
      batch.rows, batch.held = span.union(batch.rows, rows), span.union(batch.held, held)
    end
  end
  return batch
end

---@param projections Volume line integrals, which may be streamed
---@param filtering Filtering
---@param on Grid
---@param o FilterOptions
---@param finish fun(out: Volume, first: integer)
---@return Volume
function fourier.fbp(projections, filtering, on, o, finish)
  local g, scale = filtering.geometry, 1 / plan.voxel_volume(on)
  local gridding = geometry.remember(g, "gridding", plan_gridding, on)
  local function run(slab, batch)
    local from = { 0, batch and batch.held.first or 0, 0 }
    local read <close> = batch
      and kit.volume.read_box(projections, from, { projections.size.x, batch.held.count, g.views })
    local values <close> = (read or projections):astype({ dtype = "f32" })
    local filtered <close> = filter.apply(values, filtering, o, scale, batch)
    values:free()
    local out <close> = kit.volume.empty(slab.grid, "f32")
    local rows = batch and batch.rows or span.all(g.detector[2])
    backproject({
      gridding = gridding,
      detector = g.detector,
      filtered = filtered,
      rows = rows,
      out = out,
      z = slab.z,
    })
    finish(out, slab.z)
    return kit.volume.share(out)
  end
  if not o.stream then
    return run({ grid = on, z = 0 })
  end
  local job = { label = "fbp", grid = on, stream = true, multiple = 2 }
  function job.memory(depth)
    local results = 1.0 * depth * kit.volume.plane_bytes(on, "f32")
    local rows = math.ceil(depth * math.abs(gridding.views[1].rows_per_slice)) + 6
    return results + 12.0 * rows * g.views * g.detector[1] + bytes_of_pair(gridding), results
  end
  function job.run(slab)
    local batch = batch_for(filtering, on, span.between(slab.z, slab.z + slab.depth))
    return batch.held.count > 0 and run(slab, batch) or kit.volume.zeros(slab.grid, "f32")
  end
  return (kit.map_slabs(job))
end

return fourier
