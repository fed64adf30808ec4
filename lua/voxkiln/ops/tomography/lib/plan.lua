-- A geometry in the voxel coordinates of one grid, packed as templates/tomography/rays.cuh has it.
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

---@class Placed: ScanView in voxels from the middle of the grid
---@field number integer
---@field weight number the root of a voxel's volume over a pixel's area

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

-- The rows of the matrix that takes a point (x, y, z, 1) to its pixel (u / w, v / w). On the
-- detector, w is 1.
---@param g Geometry
---@param view ScanView
---@return number[][]
function plan.camera(g, view)
  local is_cone, detector = g.beam == "cone", geometry.scan(g).detector
  local along = duals(view.u, view.v, geometry.heading(g.beam, view))
  local rows = {}
  for i = 1, 3 do
    local d = along[i]
    rows[i] = { d[1], d[2], d[3], -vector.dot(d, is_cone and view.source or view.centre) }
  end
  rows[3] = is_cone and rows[3] or { 0, 0, 0, 1 }
  for i = 1, 2 do
    for k = 1, 4 do
      rows[i][k] = rows[i][k] + (detector[i] - 1) / 2 * rows[3][k]
    end
  end
  return rows
end

-- `origin` is the voxel, from the middle of the grid, that the camera's coordinates count from.
---@param g Geometry
---@param view Placed
---@param order integer[]
---@param origin number[]
---@return string
local function pack_camera(g, view, order, origin)
  local packed, scale = "", 1 / view.weight
  for _, row in ipairs(plan.camera(g, view)) do
    local a, b, c = row[order[1]] * scale, row[order[2]] * scale, row[order[3]] * scale
    packed = packed .. ("ffff"):pack(a, b, c, (row[4] + vector.dot(row, origin)) * scale)
  end
  return packed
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
---@field packed string[] for each view
---@field is_upright boolean

-- For the voxel-driven backprojection.
---@param g Geometry
---@param on Grid
---@return Cameras
function plan.cameras(g, on)
  local packed, all_upright = {}, true
  for i, view in ipairs(place_views(g, on)) do
    packed[i] = pack_camera(g, view, ORDERS[1], { 0, 0, 0 })
    all_upright = all_upright and is_upright(view, 3)
  end
  return { packed = packed, is_upright = all_upright }
end

-- A function that gives the detector's rows whose rays, in a view counted from 0, pass within a
-- voxel of the grid's `planes`.
---@param g Geometry
---@param on Grid
---@param planes Span
---@return fun(view: integer): Span
function plan.shadow(g, on, planes)
  local cameras, height = geometry.remember(g, "cameras", plan.cameras, on).packed, g.detector[2]
  local size, corners = on.size, {}
  for corner = 0, 7 do
    corners[corner + 1] = {
      ((corner & 1) - 0.5) * (size[1] + 1),
      ((corner >> 1 & 1) - 0.5) * (size[2] + 1),
      planes.first - 1 + (corner >> 2) * (planes.count + 1) - (size[3] - 1) / 2,
    }
  end
  return function(view)
    local v1, v2, v3, v4, w1, w2, w3, w4 = ("ffffffff"):unpack(cameras[view + 1], 17)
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
---@param view ScanView
---@param order integer[]
---@param origin number[]
---@param main integer
---@return number[] terms those of a Fan's five Affines
local function ray_terms(g, view, order, origin, main)
  local heading = geometry.heading(g.beam, view)
  local scale, w = 1 / math.abs(heading[main]), order[1]
  local directions, points
  if g.beam == "cone" then
    local source = vector.add(view.source, origin, -1)
    directions, points = { view.u, view.v, heading }, { source, source, source }
  else
    directions = { NOWHERE, NOWHERE, heading }
    points = { view.u, view.v, vector.add(view.centre, origin, -1) }
  end
  local numbers = {}
  for term = 1, 3 do
    local point, d = points[term], g.beam == "cone" and directions[term] or heading
    for i, axis in ipairs(order) do
      numbers[3 * (i - 1) + term] = directions[term][axis] * scale
      if i > 1 then
        numbers[3 * (i + 1) + term] = (point[axis] * d[w] - point[w] * d[axis]) * scale
      end
    end
  end
  return numbers
end

-- The area of one slice that the middle pixels of a block's views cross.
---@param fans number[][] their ray_terms
---@param slice number
---@return number
local function window_area(fans, slice)
  local left, right, top, bottom = math.huge, -math.huge, math.huge, -math.huge
  for _, terms in ipairs(fans) do
    for corner = 0, 3 do
      local column, row = ((corner & 1) - 0.5) * plan.COLUMNS, ((corner >> 1) - 0.5) * plan.ROWS
      local function at(first)
        return terms[first] * column + terms[first + 1] * row + terms[first + 2]
      end
      local u, v = (at(10) + slice * at(4)) / at(1), (at(13) + slice * at(7)) / at(1)
      left, right = math.min(left, u), math.max(right, u)
      top, bottom = math.min(top, v), math.max(bottom, v)
    end
  end
  return (right - left + 2) * (bottom - top + 2)
end

-- Whether most blocks' views can share a window, a quarter of the way in from each end.
---@param fans number[][] their ray_terms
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
---@return string metric
---@return boolean is_cubic
local function pack_metric(on, order)
  local edges = grid.edges(on)
  local w, u, v = edges[order[1]], edges[order[2]], edges[order[3]]
  local terms, is_cubic = {}, true
  for i, pair in ipairs({ { u, u }, { v, v }, { w, u }, { w, v }, { u, v } }) do
    terms[i] = vector.dot(pair[1], pair[2]) / vector.dot(w, w)
    is_cubic = is_cubic and math.abs(terms[i] - (i <= 2 and 1 or 0)) <= FLAT
  end
  return ("ffffff"):pack(vector.length(w), table.unpack(terms)), is_cubic
end

---@class March the views that have rays along one axis
---@field order integer[]
---@field count integer of fans, a multiple of plan.FANS
---@field used integer up to the last that is no filler
---@field fans string
---@field cameras string
---@field metric string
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
local function pack_march(g, on, axis, views, numbers, mains)
  local order, terms, fans, cameras, all_upright = ORDERS[axis], {}, {}, {}, true
  local origin = vector.build(function(k)
    return k == axis and 0 or (1 - on.size[k]) / 2
  end)
  local used = 0
  for i, number in ipairs(fill_blocks(numbers)) do
    used = number > 0 and i or used
    local view, main = views[math.abs(number)], mains[math.abs(number)]
    local place = main == order[1] and 0 or main == order[2] and 1 or 2
    terms[i] = ray_terms(g, view, order, origin, main)
    fans[i] = ("f"):rep(15):pack(table.unpack(terms[i]))
      .. ("i4i4i4"):pack(number > 0 and view.number - 1 or -1, place, axis - 1)
    cameras[i] = pack_camera(g, view, order, origin)
    all_upright = all_upright and is_upright(view, order[3])
  end
  local metric, is_cubic = pack_metric(on, order)
  return {
    order = order,
    count = #fans,
    used = used,
    fans = table.concat(fans),
    cameras = table.concat(cameras),
    metric = metric,
    is_cubic = is_cubic,
    is_compact = g.detector[2] >= LEAST_ROWS and is_compact(terms, on.size[axis]),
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
    marches[#marches + 1] = #numbers > 0 and pack_march(g, on, axis, views, numbers, mains) or nil
  end
  return marches
end

return plan
