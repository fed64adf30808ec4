-- A small scan of a few slices about one detector row, whose cost does not grow with the real one.
local kit = require("voxkiln.kit")
local orbit = require("lib.orbit")
local rebin = require("lib.calibration.rebin")
local vox = require("voxkiln")
local divide_up = kit.launch.divide_up

local COLUMNS, VIEWS, SLICES = 256, 300, 5 -- at most; a helix has so many views in each turn
local HELIX_ROWS = 64

---@class ThinScan
---@field projections Volume NaN where the real detector ends
---@field geometry Geometry
---@field grid Grid of the slices
---@field radius number voxels from the axis that the scan sees
---@field sides integer[] those of -1 and 1 that must be air in every view

local Slab = kit.memory.owner("projections")

-- The angles of some views, evenly among all, or among those of a helix that see its middle.
---@param t Turning
---@return number[]
local function choose_angles(t)
  local intervals, angles = t.sweep.intervals, {}
  local count, most = #intervals, VIEWS
  if t.rise ~= 0 then
    local turns = math.min(t.orbit.detector[2] / (4 * math.abs(t.rise)) + 1, 4)
    count = math.min(count, math.ceil(turns * 2 * math.pi / t.sweep.step))
    most = math.ceil(turns * VIEWS)
  end
  local first, chosen = (#intervals - count) // 2, math.min(count, most)
  for i = 1, chosen do
    angles[i] = intervals[first + (i - 1) * count // chosen + 1].start
  end
  if not t.sweep.is_full then
    angles[chosen + 1] = intervals[first + count].start + intervals[first + count].gap
  end
  return angles
end

-- It is about z, and in units of a binned pixel's width at the axis.
---@param t Turning
---@param window Binning
---@param angles number[]
---@return Geometry
---@return number height of the window's middle, above the source
local function geometry_of(t, window, angles)
  local view, is_cone = t.orbit.views[1], t.geometry.beam == "cone"
  local width = math.abs(view.across[2]) * window.bin[1]
  local function middle(places, axis)
    local pixel = window.corner[axis] + (window.size[axis] * window.bin[axis] - 1) / 2
    return (places[1] + pixel * places[2]) / width
  end
  local across, up = middle(view.across, 1), is_cone and middle(view.up, 2) or 0
  local du, dv = view.across[2] * window.bin[1] / width, view.up[2] * window.bin[2] / width
  local vectors, radius = {}, is_cone and 1 / width or 1
  for i, angle in ipairs(angles) do
    local x, y = math.cos(angle), math.sin(angle)
    local z = t.orbit.rise / view.radius * radius * (angle - (angles[1] + angles[#angles]) / 2)
    vectors[i] = {
      radius * x, radius * y, z, -across * y, across * x, z + up, -du * y, du * x, 0, 0, 0, dv,
    }
  end
  return vox.geometry({
    beam = t.geometry.beam, detector = window.size, vectors = vectors, isocenter = { 0, 0, 0 },
  }), t.rise == 0 and up or 0
end

-- A cone needs more rows than slices, as it sees the near side of a slice elsewhere than the far.
---@param t Turning
---@param row number
---@return Binning
local function window_of(t, row)
  local view, columns, rows = t.orbit.views[1], table.unpack(t.orbit.detector)
  local bin = divide_up(columns, COLUMNS)
  local height = math.floor(bin * math.abs(view.across[2] / view.up[2]) + 0.5)
  height = math.min(math.max(height, t.rise ~= 0 and rows // HELIX_ROWS or 1, 1), rows)
  local fan = math.max(math.abs(t.across[1]), math.abs(t.across[1] + columns * t.across[2]))
  local reach = (SLICES / 2 + 1) * height
  reach = reach + (reach + math.abs(row - t.level)) * fan / math.max(1 - fan, 0.2)
  local count = t.rise ~= 0 and rows or math.ceil(2 * reach)
  return rebin.window(t, { bin, height }, math.floor(row - count / 2 + 1), count)
end

---@param t Turning
---@param row number
---@return ThinScan
return function(t, row)
  local window, angles, frames = window_of(t, row), choose_angles(t), {}
  for i, angle in ipairs(angles) do
    frames[i] = { angle = angle, side = 0 }
  end
  local g, height = geometry_of(t, window, angles)
  local column = (orbit.zero_of(t.orbit.views[1].across) + 0.5) / window.bin[1]
  local before, after = column, window.size[1] - column
  local is_offset = t.sweep.is_full and math.abs(before - after) > window.size[1] / 10
  local reach = is_offset and math.max(before, after) or math.min(before, after)
  local radius = reach / math.sqrt(1 + (reach * t.across[2] * window.bin[1]) ^ 2)
  local side = 2 * math.max(math.ceil(radius), 1)
  local depth = window.size[2] >= SLICES + 2 and SLICES or 1
  return setmetatable({
    projections = rebin.at_angles(t, window, frames),
    geometry = g,
    grid = vox.grid({
      size = { side, side, depth },
      spacing = { 1, 1, g.pixel[2] },
      origin = { (1 - side) / 2, (1 - side) / 2, height + (1 - depth) / 2 * g.pixel[2] },
    }),
    radius = radius,
    sides = not is_offset and { -1, 1 } or { after > before and 1 or -1 },
  }, Slab)
end
