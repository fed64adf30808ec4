-- The line about which pairs of images mirror each other, and how sure that is.
local kit = require("voxkiln.kit")
local mirrors = require("lib.calibration.mirrors")
local newton = require("lib.calibration.newton")

local symmetry = {}

local SEARCHED = 128 -- the most columns of the images that are searched all over
local WIDEST_ROLL = math.rad(10)
local LEAST_OVERLAP = 3 -- columns
local POOR = 0.5 -- a mismatch; unrelated images score 1
local CHANCE = 16 -- a score, times the root of its rows, that smoothed noise reaches at six sigma
local SEARCH_ROWS = 64 -- as in symmetry.cu
local COARSEST = 20 -- columns
local FINER = 1.5 -- how much surer small images must be than larger ones to count
local EVEN = 1.5
local STEP = 0.5 -- pixels by which a trial moves the line
local TILES, TILE = 12, { 4, 32 } -- along a side; the least and most pixels along one

---@class AxisLine the axis on the upright detector
---@field column number
---@field row number
---@field roll number radians by which it leans toward lower columns as rows rise

-- The same line, by its point in another row.
---@param line AxisLine
---@param row number
---@param aspect number
---@return AxisLine
function symmetry.at_row(line, row, aspect)
  local column = line.column - (row - line.row) * aspect * math.tan(line.roll)
  return { column = column, row = row, roll = line.roll }
end

-- The Pairs of symmetry.cu.
---@param m Mirrors
---@return table
local function pairs_of(m)
  local size = m.images.size
  return {
    images = m.images,
    size = { size.x, size.y },
    count = math.max(size.z // 2, 1),
    partner = size.z // 2,
    aspect = m.aspect * m.bin[2] / m.bin[1],
  }
end

-- The middle of the rows that are compared, and the pixels of `m` that they reach to each side.
---@param m Mirrors
---@return number row
---@return number reach
local function compared_rows(m)
  local first = math.max(m.rows[1], m.origin[2])
  local last = math.min(m.rows[2], m.origin[2] + (m.images.size.y - 1) * m.bin[2])
  return (first + last) / 2, math.max(last - first, 0) / 2 / m.bin[2]
end

---@param m Mirrors
---@param line AxisLine
---@return AxisLine
local function in_pixels(m, line)
  return {
    column = (line.column - m.origin[1]) / m.bin[1],
    row = (line.row - m.origin[2]) / m.bin[2],
    roll = line.roll,
  }
end

-- `m` smoothed, and then ever smaller. Close the list.
---@param m Mirrors
---@return Mirrors[]
local function pyramid(m)
  local levels = kit.memory.holding({ mirrors.smoothed(m, false) })
  while levels[#levels].images.size.x >= 2 * COARSEST do
    levels[#levels + 1] = mirrors.smoothed(levels[#levels], true)
  end
  return levels
end

---@param m Mirrors
---@param may_roll boolean
---@return AxisLine[] in the pixels of `m`, with the least roll first
local function candidates(m, may_roll)
  local size, lines = m.images.size, {}
  local row = (compared_rows(m) - m.origin[2]) / m.bin[2]
  local step = 3 / math.max(size.x, size.y)
  for i = 0, may_roll and 2 * math.ceil(WIDEST_ROLL / step) or 0 do
    local roll = (i + 1) // 2 * step * (i % 2 == 0 and 1 or -1)
    for column = LEAST_OVERLAP / 2, size.x - 1 - LEAST_OVERLAP / 2, 0.5 do
      lines[#lines + 1] = { column = column, row = row, roll = roll }
    end
  end
  return lines
end

-- The best of all lines, to about a pixel of the small images. A wide overlap that agrees well is
-- less likely to be chance than a narrow one. Nil if chance explains them all.
---@param m Mirrors
---@param may_roll boolean
---@return AxisLine?
function symmetry.search(m, may_roll)
  if m.images.size.x > SEARCHED then
    local half <close> = mirrors.smoothed(m, true)
    return symmetry.search(half, may_roll)
  end
  local smooth <close> = mirrors.smoothed(m, false)
  local lines, _, reach = candidates(smooth, may_roll), compared_rows(smooth)
  if #lines == 0 then
    return nil
  end
  local scores <close> = kit.array.empty("f32", 2 * #lines)
  local images = pairs_of(smooth)
  kit.kernels("tomography/symmetry").search:launch(kit.launch.threads(#lines), scores,
    images, lines, #lines, { -reach, reach })
  local rows = math.min(smooth.images.size.y * images.count, SEARCH_ROWS)
  local list, best, highest = kit.array.to_list(scores), nil, CHANCE / math.sqrt(rows)
  for i, line in ipairs(lines) do
    local score = -math.log(math.max(list[2 * i - 1], 0) + 1e-3) * math.sqrt(list[2 * i])
    if score > highest and list[2 * i - 1] <= POOR then
      best, highest = line, score
    end
  end
  return best and {
    column = smooth.origin[1] + best.column * smooth.bin[1],
    row = smooth.origin[2] + best.row * smooth.bin[2],
    roll = best.roll,
  }
end

---@param pixels number
---@return integer
local function count_tiles(pixels)
  return math.ceil(math.max(pixels, 1) / math.min(math.max(pixels / TILES, TILE[1]), TILE[2]))
end

-- The search among lines near `line`, by steps that move the farthest pixel equally.
---@param m Mirrors
---@param line AxisLine
---@param may_roll boolean
---@return AxisTrial
local function trial_of(m, line, may_roll)
  local row, rows = compared_rows(m)
  local images, start = pairs_of(m), symmetry.at_row(line, row, m.aspect)
  local column = in_pixels(m, start).column
  local reach = math.max(math.min(column, images.size[1] - 1 - column), 1)
  local count = { count_tiles(reach), count_tiles(2 * rows) }
  local area = reach / count[1] * math.max(2 * rows / count[2], 1)
  local tiles = { count, reach, { -rows, rows }, math.max(math.ceil(area), 16) }
  local roll_step = STEP / math.max(reach / images.aspect, rows * images.aspect)
  return {
    start = start,
    steps = { STEP * m.bin[1], roll_step },
    places = count[1] * count[2],
    measure = function(at)
      local items = count[1] * count[2] * m.images.size.z
      local out <close> = kit.array.empty("f32", newton.FIELDS * items)
      kit.kernels("tomography/symmetry").compare:launch(kit.launch.threads(items), out, images,
        tiles, in_pixels(m, at), { STEP, may_roll and roll_step or 0 })
      return kit.array.to_list(out)
    end,
  }
end

-- The best line near `line`. Small images bring it close, and where noise is strong they may also
-- be the surest. A roll that only the largest show is that of their pixels.
---@param m Mirrors
---@param line AxisLine
---@param may_roll boolean
---@return AxisFit?
function symmetry.refine(m, line, may_roll)
  local levels <close>, fits = pyramid(m), {}
  for i = #levels, 1, -1 do
    local fit = may_roll and newton.fit(trial_of(levels[i], line, true), "both")
      or newton.fit(trial_of(levels[i], line, false), "column")
    if fit then
      fits[#fits + 1], line = fit, fit.line
    end
    if may_roll and i == 2 and not newton.surest(fits, "roll_error", 1) then
      return nil
    end
  end
  return newton.surest(fits, may_roll and "roll_error" or "column_error", FINER)
end

-- Whether the images agree about as well everywhere as in the rows about `line.row`.
---@param m Mirrors
---@param line AxisLine
---@return boolean
function symmetry.is_even(m, line)
  local smooth <close> = mirrors.smoothed(m, false)
  local function mismatch()
    local trial = trial_of(smooth, line, false)
    return (select(2, newton.variances(trial.measure(trial.start))))
  end
  local everywhere = mismatch()
  smooth.rows = { line.row - 2 * m.bin[2], line.row + 2 * m.bin[2] }
  return everywhere < EVEN * mismatch()
end

return symmetry
