-- Seeded random volumes against the slow, obvious versions.
local dtype = require("voxkiln.base.dtype")
local reference = require("support.morphology")
local t = require("support.testing")
local vox = require("voxkiln")

-- Each crosses a tile's face somewhere: 16 voxels for levels, 64 for bits.
local SIZES =
{ { 19, 18, 17 }, { 67, 5, 7 }, { 3, 37, 19 }, { 80, 19, 1 }, { 1, 1, 71 }, { 131, 3, 2 } }

local function f32(value)
  return (string.unpack("f", string.pack("f", value)))
end

local function negate(value)
  return -value
end

-- Waves with noise, from 0 to 1: long slopes, and once quantised, wide plateaus.
local function terrain()
  local noise, a, b, c = math.random() ^ 3, math.random(), math.random(), math.random()
  return function(x, y, z)
    local wave = math.sin(a * x / 2 + b * z / 3) * math.cos(b * y / 2 + c * z / 2)
    return (1 - noise) * (wave + 1) / 2 + noise * math.random()
  end
end

-- A few levels that reach both ends of a narrow type, or lie at one end of a 64-bit one. The
-- reference works on the levels, as `offset + level` could overflow a Lua integer.
local function scale_of(name)
  local low, high = t.limits(name)
  local info, steps = dtype.info[name], ({ 3, 15, 51 })[math.random(3)]
  if info.is_float then
    return { offset = 0, step = 0.1, steps = steps, first = -steps // 2 }
  elseif info.size < 8 then
    return {
      offset = low,
      step = (high - low) // steps,
      steps = steps,
      first = 0,
      top = high - low,
    }
  end
  local offset = math.random(2) == 1 and low or high - 2 * steps
  return { offset = offset, step = 1, steps = steps, first = 0, is_at_bottom = offset == low }
end

local function make(name, size, scale)
  local height = terrain()
  local has_nan = dtype.info[name].is_float and math.random(2) == 1
  local v, stored = t.volume(size, name, function(x, y, z)
    local level = scale.first
      + math.min(math.floor(height(x, y, z) * (scale.steps + 1)), scale.steps)
    return has_nan and math.random(20) == 1 and 0 / 0 or scale.offset + level * scale.step
  end)
  return v, reference.map(stored, function(value)
    return value - scale.offset
  end)
end

local function maybe_mask(size)
  if math.random(2) == 1 then
    return t.volume(size, "u8", function()
      return math.random(4) > 1 and math.random(255) or 0
    end)
  end
end

local function check_extrema(name, size, connectivity)
  local scale, is_float = scale_of(name), dtype.info[name].is_float
  local v, f = make(name, size, scale)
  local mask, inside = maybe_mask(size)
  local neighbours = reference.neighbours(size, connectivity, function(i)
    return f[i] == f[i] and (not inside or inside[i] ~= 0)
  end)
  local h = math.random(3) * scale.step + (not is_float and math.random(3) == 1 and 0.25 or 0)
  local function lower(value)
    return name == "f32" and f32(value - f32(h)) or value - h
  end

  for extrema, sign in pairs({ maxima = 1, minima = -1 }) do
    local expected =
      reference.maxima(sign == 1 and f or reference.map(f, negate), lower, neighbours)
    expected.suppress = reference.map(expected.suppress, function(level)
      level = is_float and sign * level or math.floor(sign * level + 0.5)
      level = (scale.top or scale.is_at_bottom) and math.max(level, 0) or level
      return scale.offset + (scale.top and math.min(level, scale.top) or level)
    end)
    for kind, marks in pairs(expected) do
      local options = { h = kind ~= "local" and h or nil, connectivity = connectivity, mask = mask }
      local what = ("%s_%s of %s, h %s, %s"):format(
        kind,
        extrema,
        v,
        h,
        mask and "masked" or "whole"
      )
      t.equal(vox[kind .. "_" .. extrema](v, options), marks, what)
    end
  end
end

local function check_reconstruct(name, size, connectivity)
  local scale = scale_of(name)
  local limit, ceiling = make(name, size, scale)
  local mask, inside = maybe_mask(size)
  local neighbours = reference.neighbours(size, connectivity, function(i)
    return ceiling[i] == ceiling[i] and (not inside or inside[i] ~= 0)
  end)
  for method, sign in pairs({ dilation = 1, erosion = -1 }) do
    local rest = (scale.first + (sign == 1 and 0 or scale.steps)) * scale.step
    local seed = vox.volume({
      size = size,
      dtype = name,
      data = reference.map(ceiling, function(value)
        return scale.offset + (math.random(300) == 1 and value or rest)
      end),
    })
    local seeds = reference.map(seed:totable(), function(value)
      return sign * (value - scale.offset)
    end)
    local levels = reference.reconstruct(
      seeds,
      sign == 1 and ceiling or reference.map(ceiling, negate),
      neighbours
    )
    local expected = reference.map(levels, function(level, i)
      local is_nan = ceiling[i] ~= ceiling[i] and (not inside or inside[i] ~= 0)
      return is_nan and 0 / 0 or scale.offset + sign * level
    end)
    local options = { limit = limit, method = method, connectivity = connectivity, mask = mask }
    t.equal(seed:reconstruct(options), expected, ("%s of %s"):format(method, seed))
  end
end

local function declare(declarer, name, connectivity, sizes)
  declarer(("%s at connectivity %d matches the reference"):format(name, connectivity), function()
    math.randomseed(dtype.info[name].size * 100 + name:byte(), connectivity)
    for _, size in ipairs(sizes) do
      check_extrema(name, size, connectivity)
      check_reconstruct(name, size, connectivity)
    end
  end)
end

-- Each variant takes a compile, so every pairing of type and connectivity is for --large.
for i, name in ipairs(t.dtypes()) do
  for connectivity = 1, 3 do
    if i % 3 + 1 == connectivity then
      declare(t.case, name, connectivity, { SIZES[1], SIZES[2 + i % 5], SIZES[2 + (i + 2) % 5] })
    end
    declare(t.large, name, connectivity, SIZES)
  end
end
