-- The table of `measure`. The device works out every column, and a cell becomes a Lua value only
-- when it is read.
local array = require("voxkiln.array")
local core = require("voxkiln.core")
local crofton = require("voxkiln.segmentation.crofton")
local datatable = require("voxkiln.datatable")
local dtype = require("voxkiln.dtype")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local regions = require("voxkiln.segmentation.regions")

local measures = {}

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
local FIRST_EXACT, EXACT_COLUMNS = 3, 3 -- these come again as integers

---@alias Reader fun(column: integer, row: integer, format?: string): number

-- Has `describe` fill columns of f64 on the device, and fetches them.
---@param count integer
---@param columns integer
---@param describe fun(cells: Array)
---@return Reader
local function fetch(count, columns, describe)
  local bytes = ""
  if count > 0 then
    local cells <close> = array.empty("f64", count * columns)
    describe(cells)
    bytes = core.array_read(cells, 0, 8 * #cells)
  end
  return function(column, row, format)
    return (string.unpack(format or "<d", bytes, 8 * ((column - 1) * count + row - 1) + 1))
  end
end

---@param found Regions
---@return Reader
local function shapes(found)
  local labels, kernels = found.labels, kernel.builtin("segmentation/shape", {})
  local weights, surface_unit = crofton.weights(labels.spacing)
  local placement = ""
  for _, three in ipairs({ labels.spacing, labels.origin, table.unpack(labels.direction) }) do
    placement = placement .. string.pack("<ddd", table.unpack(three))
  end
  placement = placement .. string.pack("<d", surface_unit)
  return fetch(found.count, #SHAPE_COLUMNS, function(cells)
    local sums <close> = found:table(SHAPE_WORDS)
    local words, count = #found.present, found.count
    found:sum(kernels.sum_shapes, sums, weights)
    kernels.list_labels:launch(launch.threads(words), cells, found.present, found.before, words)
    kernels.describe:launch(launch.threads(count), cells, sums, count, labels.size, placement)
  end)
end

---@param found Regions
---@param intensity Volume
---@return Reader
local function intensities(found, intensity)
  return fetch(found.count, #INTENSITY_COLUMNS + EXACT_COLUMNS, function(cells)
    local kernels = kernel.builtin("segmentation/intensity", { T = intensity.dtype })
    local sums <close> = found:table(INTENSITY_WORDS)
    found:sum(kernels.find_ranges, sums, intensity)
    found:sum(kernels.sum_heights, sums, intensity)
    kernels.describe:launch(launch.elements(found.count), cells, sums, found.count)
  end)
end

---@param read Reader
---@param column integer
---@return Column
local function shape_column(read, column)
  local name = SHAPE_COLUMNS[column]
  local is_whole = column <= 2 or name:find("^min_") or name:find("^max_")
  return datatable.computed(function(row)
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
  return datatable.computed(function(row)
    local value = read(column, row)
    local whole = is_exact and read(column + EXACT_COLUMNS, row, "<i8")
    -- An integer that wrapped around is off by 2^64.
    return whole and math.abs(whole - value) < 2 ^ 62 and whole or value
  end)
end

---@param v Volume
---@param o {intensity: Volume?}
---@return DataTable
function measures.table(v, o)
  local found <close> = regions.of(regions.as_labels(v, "labels"))
  local names, unit = table.move(SHAPE_COLUMNS, 1, #SHAPE_COLUMNS, 1, {}), v.unit
  local columns, read = {}, shapes(found)
  for column, name in ipairs(SHAPE_COLUMNS) do
    columns[name] = shape_column(read, column)
  end
  table.insert(names, 4, "unit")
  columns.unit = datatable.computed(function()
    return unit or ""
  end)
  if o.intensity then
    local is_whole = not dtype.info[o.intensity.dtype].is_float
    read = intensities(found, o.intensity)
    for column, name in ipairs(INTENSITY_COLUMNS) do
      names[#names + 1] = name
      columns[name] = intensity_column(read, column, is_whole and column >= FIRST_EXACT)
    end
  end
  return datatable.new(names, columns, found.count)
end

return measures
