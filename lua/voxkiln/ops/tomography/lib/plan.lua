-- A geometry in the voxel coordinates of one grid, as templates/tomography/rays.cuh has it.
local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local span = require("lib.span")
local grid, vector = kit.grid, kit.vector

local plan = {}

-- The views, columns and rows in a block of project.cu, and how large a window suits it.
plan.FANS, plan.COLUMNS, plan.ROWS = 8, 32, 32
local ROOMY_WINDOW, LEAST_ROWS = 4000, 8

-- For each marching axis, the axes across the slices, along their rows and down their columns.
local ORDERS = { { 1, 2, 3 }, { 2, 1, 3 }, { 3, 1, 2 } }
local FLAT = 1e-9 -- a smaller share of a vector is rounding

---@alias Camera {u: number[], v: number[], w: number[]}
---@alias OfPixel {per_column: number, per_row: number, constant: number} an Affine of image.cuh

---@class Fan
---@field w OfPixel
---@field u OfPixel
---@field v OfPixel
---@field start_u OfPixel
---@field start_v OfPixel
---@field view integer
---@field main_axis integer
---@field axis integer

---@class Placed: ScanView in voxels from the middle of the grid
---@field number integer
---@field weight number the root of a voxel's volume over a pixel's area

---@param f OfPixel
---@param column number
---@param row number
---@return number
function plan.at(f, column, row)
  return f.per_column * column + f.per_row * row + f.constant
end

---@param on Grid
---@return number
function plan.voxel_volume(on)
  return math.abs(kit.affine.determinant(grid.edges(on)))
end

-- The vectors whose dot products with a point give its coordinates along a, b and c.
---@param a Vector
---@param b Vector
---@param c Vector
---@return Vector[]
local function duals(a, b, c)
  local first = vector.cross(b, c)
  local scale = 1 / vector.dot(a, first)
  return {
    vector.scale(first, scale),
    vector.scale(vector.cross(c, a), scale),
    vector.scale(vector.cross(a, b), scale),
  }
end

---@param g Geometry
---@param on Grid
---@return Placed[]
local function place_views(g, on)
  assert(not g.curved, "lib/curve.lua flattens a curved detector first")
  grid.check_units(g.unit, on.unit)
  local size, to_voxel = on.size, duals(table.unpack(grid.edges(on)))
  local function direction(d)
    return kit.affine.turn(to_voxel, d)
  end
  local middle = grid.to_world(on, { (size[1] - 1) / 2, (size[2] - 1) / 2, (size[3] - 1) / 2 })
  local isocenter = direction(vector.add(g.isocenter or middle, middle, -1))
  local placed, volume, is_cone = {}, plan.voxel_volume(on), g.beam == "cone"
  for i, view in ipairs(geometry.scan(g).views) do
    local source, normal = direction(view.source), vector.cross(view.u, view.v)
    local area = is_cone and vector.length(normal)
      or math.abs(vector.dot(normal, view.source)) / vector.length(view.source)
    source = is_cone and vector.add(source, isocenter) or source
    if
      is_cone
      and math.abs(source[1]) <= size[1] / 2
      and math.abs(source[2]) <= size[2] / 2
      and math.abs(source[3]) <= size[3] / 2
    then
      kit.fail(
        "in view %d the source is inside the volume: it is %.5g from the isocenter, and the volume "
        .. "is %.5g x %.5g x %.5g; are the distances and the spacing in the same unit?",
        i, vector.length(view.source), size[1] * on.spacing[1], size[2] * on.spacing[2],
        size[3] * on.spacing[3])
    end
    placed[i] = {
      source = source,
      centre = vector.add(direction(view.centre), isocenter),
      u = direction(view.u),
      v = direction(view.v),
      number = i,
      weight = math.sqrt(volume / area),
    }
  end
  return placed
end

-- The row that is zero on the plane through `point` along a and b. It makes no vector on the way,
-- as a scan has thousands of these.
---@param point Vector
---@param a Vector
---@param b Vector
---@return number[]
local function plane_row(point, a, b)
  local x, y, z = a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1]
  return { x, y, z, -(x * point[1] + y * point[2] + z * point[3]) }
end

-- The rows of the matrix that takes a point (x, y, z, 1) to its pixel (u / w, v / w). On the
-- detector, w is 1.
---@param g Geometry
---@param view ScanView
---@return number[][]
function plan.camera(g, view)
  local is_cone, detector = g.beam == "cone", geometry.scan(g).detector
  local heading, point = geometry.heading(g.beam, view), is_cone and view.source or view.centre
  local u, v = plane_row(point, view.v, heading), plane_row(point, heading, view.u)
  local w = is_cone and plane_row(point, view.u, view.v) or { 0, 0, 0, 1 }
  local scale = 1 / vector.dot(view.u, u)
  for k = 1, 4 do
    w[k] = is_cone and w[k] * scale or w[k]
    u[k] = u[k] * scale + (detector[1] - 1) / 2 * w[k]
    v[k] = v[k] * scale + (detector[2] - 1) / 2 * w[k]
  end
  return { u, v, w }
end

-- `origin` is the voxel, from the middle of the grid, that the camera's coordinates count from.
---@param g Geometry
---@param view Placed
---@param order integer[]
---@param origin number[]
---@return Camera
local function camera_of(g, view, order, origin)
  local rows, scale = plan.camera(g, view), 1 / view.weight
  for _, row in ipairs(rows) do
    row[4] = (row[4] + vector.dot(row, origin)) * scale
    row[1], row[2], row[3] = row[order[1]] * scale, row[order[2]] * scale, row[order[3]] * scale
  end
  return { u = rows[1], v = rows[2], w = rows[3] }
end

-- Whether the detector's columns run along `axis`.
---@param view ScanView
---@param axis integer
---@return boolean
local function is_upright(view, axis)
  local v = view.v
  return math.abs(v[axis % 3 + 1]) + math.abs(v[(axis + 1) % 3 + 1]) <= FLAT * math.abs(v[axis])
end

---@class Cameras
---@field views Camera[]
---@field is_upright boolean

-- For the voxel-driven backprojection.
---@param g Geometry
---@param on Grid
---@return Cameras
function plan.cameras(g, on)
  local views, all_upright = {}, true
  for i, view in ipairs(place_views(g, on)) do
    views[i] = camera_of(g, view, ORDERS[1], { 0, 0, 0 })
    all_upright = all_upright and is_upright(view, 3)
  end
  return { views = views, is_upright = all_upright }
end

-- A function that gives the detector's rows whose rays, in a view counted from 0, pass within a
-- voxel of the grid's `planes`.
---@param g Geometry
---@param on Grid
---@param planes Span
---@return fun(view: integer): Span
function plan.shadow(g, on, planes)
  local cameras, height = geometry.remember(g, "cameras", plan.cameras, on).views, g.detector[2]
  local size, corners = on.size, {}
  for corner = 0, 7 do
    corners[corner + 1] = {
      ((corner & 1) - 0.5) * (size[1] + 1),
      ((corner >> 1 & 1) - 0.5) * (size[2] + 1),
      planes.first - 1 + (corner >> 2) * (planes.count + 1) - (size[3] - 1) / 2,
    }
  end
  return function(view)
    local v1, v2, v3, v4 = table.unpack(cameras[view + 1].v)
    local w1, w2, w3, w4 = table.unpack(cameras[view + 1].w)
    local low, high, in_front = math.huge, -math.huge, 0
    for i = 1, 8 do
      local x, y, z = corners[i][1], corners[i][2], corners[i][3]
      local w = w1 * x + w2 * y + w3 * z + w4
      local row = (v1 * x + v2 * y + v3 * z + v4) / w
      low, high = row < low and row or low, row > high and row or high
      in_front = in_front + (w > 0 and 1 or w < 0 and -1 or 0)
    end
    return math.abs(in_front) == 8 and span.sampled(low, high, height) or span.all(height)
  end
end

-- The view's main axis, and whether all its rays keep to that, as Fan::claims decides it.
---@param g Geometry
---@param view ScanView
---@return integer
---@return boolean
local function main_axis(g, view)
  local heading, main = geometry.heading(g.beam, view), 1
  for axis = 2, 3 do
    main = math.abs(heading[axis]) > math.abs(heading[main]) * (1 + FLAT) and axis or main
  end
  local sign, keeps, detector = heading[main] > 0 and 1 or -1, true, g.detector
  for corner = 0, g.beam == "cone" and 3 or -1 do
    local ray = vector.add(heading, view.u, ((corner & 1) - 0.5) * detector[1])
    ray = vector.add(ray, view.v, ((corner >> 1) - 0.5) * detector[2])
    local longest = math.max(math.abs(ray[1]), math.abs(ray[2]), math.abs(ray[3]))
    keeps = keeps and 1.999 * sign * ray[main] > longest
  end
  return main, keeps
end

local NOWHERE = vector.new(0, 0, 0)

-- A ray's direction, and its moment about the grid's edge, are affine in its pixel for either beam.
---@param g Geometry
---@param view Placed
---@param order integer[]
---@param origin number[]
---@param main integer
---@return Fan
local function fan_of(g, view, order, origin, main)
  local heading, is_cone = geometry.heading(g.beam, view), g.beam == "cone"
  local scale, w, u, v = 1 / math.abs(heading[main]), order[1], order[2], order[3]
  local anchor = vector.add(is_cone and view.source or view.centre, origin, -1)
  local across, down = is_cone and view.u or NOWHERE, is_cone and view.v or NOWHERE
  local function direction(axis)
    return {
      per_column = across[axis] * scale,
      per_row = down[axis] * scale,
      constant = heading[axis] * scale,
    }
  end
  local function moment(point, d, axis)
    return (point[axis] * d[w] - point[w] * d[axis]) * scale
  end
  local function start(axis)
    return {
      per_column = is_cone and moment(anchor, view.u, axis) or moment(view.u, heading, axis),
      per_row = is_cone and moment(anchor, view.v, axis) or moment(view.v, heading, axis),
      constant = moment(anchor, heading, axis),
    }
  end
  return {
    w = direction(w),
    u = direction(u),
    v = direction(v),
    start_u = start(u),
    start_v = start(v),
    view = view.number - 1,
    main_axis = main == w and 0 or main == u and 1 or 2,
    axis = w - 1,
  }
end

-- The area of one slice that the middle pixels of a block's views cross.
---@param fans Fan[]
---@param slice number
---@return number
local function window_area(fans, slice)
  local at = plan.at
  local left, right, top, bottom = math.huge, -math.huge, math.huge, -math.huge
  for _, fan in ipairs(fans) do
    for corner = 0, 3 do
      local column, row = ((corner & 1) - 0.5) * plan.COLUMNS, ((corner >> 1) - 0.5) * plan.ROWS
      local w = at(fan.w, column, row)
      local u = (at(fan.start_u, column, row) + slice * at(fan.u, column, row)) / w
      local v = (at(fan.start_v, column, row) + slice * at(fan.v, column, row)) / w
      left, right = u < left and u or left, u > right and u or right
      top, bottom = v < top and v or top, v > bottom and v or bottom
    end
  end
  return (right - left + 2) * (bottom - top + 2)
end

-- Whether most blocks' views can share a window, a quarter of the way in from each end.
---@param fans Fan[]
---@param slices integer
---@return boolean
local function is_compact(fans, slices)
  local fitting = 0
  for first = 1, #fans, plan.FANS do
    local block = table.move(fans, first, first + plan.FANS - 1, 1, {})
    local area = math.max(window_area(block, -slices / 4), window_area(block, slices / 4))
    fitting = fitting + (area <= ROOMY_WINDOW and plan.FANS or 0)
  end
  return fitting >= 0.75 * #fans
end

---@param on Grid
---@param order integer[]
---@return table<string, number> metric
---@return boolean is_cubic
local function metric_of(on, order)
  local edges, dot = grid.edges(on), vector.dot
  local w, u, v = edges[order[1]], edges[order[2]], edges[order[3]]
  local square = dot(w, w)
  local m = {
    edge = vector.length(w),
    uu = dot(u, u) / square,
    vv = dot(v, v) / square,
    wu = dot(w, u) / square,
    wv = dot(w, v) / square,
    uv = dot(u, v) / square,
  }
  local stretch = math.max(math.abs(m.uu - 1), math.abs(m.vv - 1))
  local shear = math.max(math.abs(m.wu), math.abs(m.wv), math.abs(m.uv))
  return m, stretch <= FLAT and shear <= FLAT
end

---@class March the views that have rays along one axis
---@field order integer[]
---@field fans Fan[] a multiple of plan.FANS
---@field used integer up to the last that is no filler
---@field cameras Camera[]
---@field metric table<string, number>
---@field is_cubic boolean
---@field is_compact boolean
---@field is_upright boolean

-- A block's views share a window of each slice, so after a long run of neighbours, the block is
-- filled up rather than mixed with the next run. Fillers are negative.
---@param numbers integer[]
---@return integer[]
local function fill_blocks(numbers)
  local filled, run = {}, 0
  for i, number in ipairs(numbers) do
    filled[#filled + 1], run = number, run + 1
    if numbers[i + 1] ~= number + 1 then
      while (i == #numbers or run >= 2 * plan.FANS) and #filled % plan.FANS > 0 do
        filled[#filled + 1] = -number
      end
      run = 0
    end
  end
  return filled
end

---@param g Geometry
---@param on Grid
---@param axis integer
---@param views Placed[]
---@param numbers integer[]
---@param mains integer[]
---@return March
local function march_along(g, on, axis, views, numbers, mains)
  local order, fans, cameras, all_upright = ORDERS[axis], {}, {}, true
  local origin = vector.build(function(k)
    return k == axis and 0 or (1 - on.size[k]) / 2
  end)
  local used = 0
  for i, number in ipairs(fill_blocks(numbers)) do
    local view, main = views[math.abs(number)], mains[math.abs(number)]
    fans[i], cameras[i] = fan_of(g, view, order, origin, main), camera_of(g, view, order, origin)
    if number > 0 then
      used = i
    else
      fans[i].view = -1
    end
    all_upright = all_upright and is_upright(view, order[3])
  end
  local metric, is_cubic = metric_of(on, order)
  return {
    order = order,
    fans = fans,
    used = used,
    cameras = cameras,
    metric = metric,
    is_cubic = is_cubic,
    is_compact = g.detector[2] >= LEAST_ROWS and is_compact(fans, on.size[axis]),
    is_upright = all_upright,
  }
end

-- For Joseph's method and its transpose.
---@param g Geometry
---@param on Grid
---@return March[]
function plan.marches(g, on)
  local views, mains, by_axis = place_views(g, on), {}, { {}, {}, {} }
  local angles = not geometry.scan(g).is_helical and g.angles
  if angles then -- so that neighbours meet, in any order of scanning
    table.sort(views, function(a, b)
      local first, second = angles[a.number] % 360, angles[b.number] % 360
      return first < second or (first == second and a.number < b.number)
    end)
  end
  for number, view in ipairs(views) do
    local main, keeps = main_axis(g, view)
    mains[number] = main
    for axis = keeps and main or 1, keeps and main or 3 do
      table.insert(by_axis[axis], number)
    end
  end
  local marches = {}
  for axis, numbers in ipairs(by_axis) do
    marches[#marches + 1] = #numbers > 0 and march_along(g, on, axis, views, numbers, mains) or nil
  end
  return marches
end

return plan
