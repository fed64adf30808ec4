-- The table of `measure`. The device works out every column, and a cell becomes a Lua value only
-- when it is read.
local crofton = require("lib.crofton")
local intensities = require("lib.intensities")
local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local array, launch, vector = kit.array, kit.launch, kit.vector

local SHAPE_WORDS, INTENSITY_WORDS = 14, 7 -- the u64 of a Shape and of a Row in the templates

-- In the order of templates/segmentation/shape.cu.
local SHAPE_COLUMNS = {
  "label",
  "voxels",
  "volume",
  "centroid_x",
  "centroid_y",
  "centroid_z",
  "min_x",
  "min_y",
  "min_z",
  "max_x",
  "max_y",
  "max_z",
  "equivalent_diameter",
  "surface_area",
  "sphericity",
  "axis_major",
  "axis_middle",
  "axis_minor",
  "touches_border",
}
local INTENSITY_COLUMNS = { "mean", "std", "min", "max", "sum" }
local PLANE_COLUMNS = { "area", "perimeter", "circularity" }
local FIRST_EXACT, EXACT_COLUMNS = 3, 3 -- these come again as integers
local ROW_BYTES = 8 * (SHAPE_WORDS + #SHAPE_COLUMNS) -- the most that a region takes on the device
local VOXELS, SURFACE = 2, 14 -- among SHAPE_COLUMNS
local ROUNDING = 1e-4 -- the cosine of a right angle, as files round it

---@alias Reader fun(column: integer, row: integer, format?: string): number

-- The cells of some rows, a column after another.
---@class Batch
---@field count integer
---@field bytes string

-- Has `sum` fill a table of `words`, and `describe` make columns of f64 from it, and fetches those.
---@param found Regions
---@param words integer
---@param columns integer
---@param sum fun(sums: Array)
---@param describe fun(cells: Array, sums: Array)
---@return Batch
local function fetch(found, words, columns, sum, describe)
  if found.count == 0 then
    return { count = 0, bytes = "" }
  end
  local sums <close> = found:table(words)
  sum(sums)
  local cells <close> = array.empty("f64", found.count * columns)
  describe(cells, sums)
  return { count = found.count, bytes = array.read(cells) }
end

---@param batches Batch[]
---@return Reader
local function reader(batches)
  return function(column, row, format)
    local i = 1
    while row > batches[i].count do
      row, i = row - batches[i].count, i + 1
    end
    local place = (column - 1) * batches[i].count + row - 1
    return (string.unpack(format or "<d", batches[i].bytes, 8 * place + 1))
  end
end

-- The edges of a voxel, turned so that the first lies along x and the second in the xy plane.
-- Shapes are measured there, where a grid that is only turned or mirrored has just its spacing.
---@param g Grid
---@return Vector[]
local function own_edges(g)
  local axes, edges = g.direction, {}
  local function cosine(a, b)
    local found = vector.dot(axes[a], axes[b])
    return math.abs(found) > ROUNDING and found or 0
  end
  local xy, xz = cosine(1, 2), cosine(1, 3)
  local y = math.sqrt(1 - xy * xy)
  local zy = (cosine(2, 3) - xy * xz) / y
  local z = math.sqrt(1 - xz * xz - zy * zy)
  for axis, turned in ipairs({ { 1, 0, 0 }, { xy, y, 0 }, { xz, zy, z } }) do
    edges[axis] = vector.scale(turned, g.spacing[axis])
  end
  return edges
end

---@param found Regions
---@param edges Vector[]
---@param weights Weights
---@return Batch
local function shapes(found, edges, weights)
  local labels, kernels = found.labels, kit.kernels("segmentation/shape")
  local placement = {
    spacing = labels.spacing,
    origin = labels.origin,
    direction = labels.direction,
    edges = edges,
    surface_unit = weights.unit,
  }
  local function sum(sums)
    found:sum(kernels, "shapes", sums, { weights = weights.integers })
  end
  return fetch(found, SHAPE_WORDS, #SHAPE_COLUMNS, sum, function(cells, sums)
    local words, count = #found.present, found.count
    kernels.list_labels:launch(launch.threads(words), cells, found.present, found.before, words)
    kernels.describe:launch(launch.threads(count), cells, sums, count, labels.size, placement)
  end)
end

---@param found Regions
---@param intensity Volume
---@return Batch
local function brightness(found, intensity)
  local kernels = kit.kernels("segmentation/intensity", { T = intensity.dtype })
  local function sum(sums)
    found:sum(kernels, "ranges", sums, intensity)
    found:sum(kernels, "heights", sums, intensity)
  end
  local columns = #INTENSITY_COLUMNS + EXACT_COLUMNS
  return fetch(found, INTENSITY_WORDS, columns, sum, function(cells, sums)
    kernels.describe:launch(launch.elements(found.count), cells, sums, found.count)
  end)
end

---@param found Regions
---@param connectivity integer
---@return Batch
local function euler_numbers(found, connectivity)
  local sums <close> = found:table(1)
  found:sum(kit.kernels("segmentation/euler"), "euler", sums, connectivity)
  return { count = found.count, bytes = array.read(sums) }
end

---@param read Reader
---@return Column
local function euler_column(read)
  return kit.table.computed(function(row)
    return read(1, row, "<i8")
  end)
end

---@param read Reader
---@param column integer
---@return Column
local function shape_column(read, column)
  local name = SHAPE_COLUMNS[column]
  local is_whole = column <= 2 or name:find("^min_") or name:find("^max_")
  return kit.table.computed(function(row)
    local value = read(column, row)
    if name == "touches_border" then
      return value ~= 0
    end
    return is_whole and math.tointeger(value) or value
  end)
end

---@param read Reader
---@param column integer
---@param is_exact boolean
---@return Column
local function intensity_column(read, column, is_exact)
  return kit.table.computed(function(row)
    local value = read(column, row)
    local whole = is_exact and read(column + EXACT_COLUMNS, row, "<i8")
    -- An integer that wrapped around is off by 2^64.
    return whole and math.abs(whole - value) < 2 ^ 62 and whole or value
  end)
end

-- What only a 2D image has. `read` has its shapes by the perimeter's weights.
---@param read Reader
---@param pixel number its area
---@return table<string, Column>
local function plane_columns(read, pixel)
  return {
    area = kit.table.computed(function(row)
      return read(VOXELS, row) * pixel
    end),
    perimeter = kit.table.computed(function(row)
      return read(SURFACE, row)
    end),
    circularity = kit.table.computed(function(row)
      return 4 * math.pi * read(VOXELS, row) * pixel / read(SURFACE, row) ^ 2
    end),
  }
end

---@param names string[]
---@param columns table<string, Column>
---@param intensity Intensity
---@param batches Batch[]
local function add_intensity(names, columns, intensity, batches)
  local is_whole, read = not kit.dtype.info[intensity.volume.dtype].is_float, reader(batches)
  for column, statistic in ipairs(INTENSITY_COLUMNS) do
    local name = intensity.prefix .. statistic
    names[#names + 1] = name
    columns[name] = intensity_column(read, column, is_whole and column >= FIRST_EXACT)
  end
end

---@param v Volume
---@param o {intensity: Volume|table<string, Volume>|nil, euler_number: boolean|integer}
---@return DataTable
return function(v, o)
  local channels, unit = intensities.list(v, o.intensity)
  local found <close> = regions.find(v, intensities.streamed(channels))
  local edges, is_2d = own_edges(v.grid), v.size.z == 1
  local of_shape, of_outline, of_euler, of_channel = {}, {}, {}, {}
  local connectivity = o.euler_number == true and 3 or o.euler_number
  found:in_batches(ROW_BYTES, function(batch)
    table.insert(of_shape, shapes(batch, edges, crofton.surface(edges)))
    of_outline[#of_shape] = is_2d and shapes(batch, edges, crofton.perimeter(edges))
    of_euler[#of_shape] = connectivity and euler_numbers(batch, connectivity --[[@as integer]])
    for i, channel in ipairs(channels) do
      of_channel[i] = of_channel[i] or {}
      table.insert(of_channel[i], brightness(batch, channel.volume))
    end
  end)
  local names = table.move(SHAPE_COLUMNS, 1, #SHAPE_COLUMNS, 1, {})
  local columns = is_2d and plane_columns(reader(of_outline), edges[1].x * edges[2].y) or {}
  local read = reader(of_shape)
  for column, name in ipairs(SHAPE_COLUMNS) do
    columns[name] = shape_column(read, column)
  end
  table.insert(names, 4, "unit")
  columns.unit = kit.table.computed(function()
    return unit or ""
  end)
  for i, channel in ipairs(channels) do
    add_intensity(names, columns, channel, of_channel[i])
  end
  if is_2d then
    table.move(PLANE_COLUMNS, 1, #PLANE_COLUMNS, #names + 1, names)
  end
  if connectivity then
    names[#names + 1], columns.euler_number = "euler_number", euler_column(reader(of_euler))
  end
  return kit.table.new(names, columns, found.count)
end
