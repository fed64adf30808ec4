-- What render shows, where its options leave that open.
local colormaps = require("lib.colormaps")
local kit = require("voxkiln.kit")
local transfer = require("lib.transfer")
local vox = require("voxkiln")

local scene = {}

---@class Scene
---@field mode "volume"|"surface"|"max"|"xray"
---@field transfer Transfer what is opaque in it is framed, and casts the occlusion
---@field level number
---@field window? number[] the values of black and white, once they are known

-- `v` with NaN for its infinities, which statistics then leave out. Close it.
---@param v Volume
---@return Volume
local function finite_part(v)
  local summary = kit.dtype.info[v.dtype].is_float and kit.summarize(v)
  if not summary or summary.min > -math.huge and summary.max < math.huge or summary.valid == 0 then
    return kit.volume.share(v)
  end
  return vox.map("isinf(a) ? nan : a", { a = v }, { dtype = v.dtype })
end

-- The type decides, and the values may object.
---@param v Volume
---@return boolean
local function shows_labels(v)
  local is_named, look = kit.volume.is_mask_or_labels(v), kit.volume.looks_like(v)
  if is_named and look == "grey" then
    kit.warn_once('takes u32 as labels, but these look like grey values; use astype{dtype="f32"} '
      .. "first, or give transfer=")
  elseif not is_named and look == "labels" then
    kit.warn_once("takes %s as grey values, but these look like labels, and the lower ones will be "
      .. 'clear; give transfer=vox.transfer{preset="labels"}, or another transfer', v.dtype)
  end
  return is_named
end

-- Opaque soon above Otsu's level: a clear surface, with a soft edge that hides noise.
---@param whole Volume
---@return Transfer
function scene.default_transfer(whole)
  if shows_labels(whole) then
    return vox.transfer({ preset = "labels" })
  end
  local v <close> = finite_part(whole)
  local summary = kit.summarize(v)
  if summary.valid == 0 or summary.min == summary.max then
    return transfer.new({ { 0, summary.max ~= 0 and 1 or 0 } })
  end
  local level = v:otsu()
  local object <close> = v:threshold({ above = level })
  local rise = v:mean({ mask = object }) - level
  return transfer.new({
    { level, 0, { 0.85, 0.66, 0.48 } },
    { level + 0.5 * rise, 0.8, transfer.IVORY },
    { level + 1.5 * rise, 1, { 1, 0.98, 0.94 } },
  })
end

-- A step at `level`, in the colour that `tf` has nearest to there.
---@param level number
---@param tf Transfer?
---@return Transfer
local function step_at(level, tf)
  local color, nearest = transfer.IVORY, math.huge
  for _, point in ipairs(tf and tf.points or {}) do
    if math.abs(point[1] - level) < nearest then
      color, nearest = point[3], math.abs(point[1] - level)
    end
  end
  return transfer.new({
    { level, 0, color },
    { level + math.max(math.abs(level) * 1e-6, 1e-30), 1 },
  })
end

---@param whole Volume
---@param mode string
---@return number
local function default_level(whole, mode)
  local v <close> = finite_part(whole)
  local summary = kit.summarize(v)
  return summary.valid == 0 and 0 or mode == "surface" and v:otsu() or summary.min
end

local USED_BY = {
  transfer = { volume = true, surface = true },
  occlusion = { volume = true, surface = true },
  level = { surface = true, xray = true },
  window = { max = true, xray = true },
  color_bar = { max = true, xray = true, volume = true },
  colormap = {},
}

---@param v Volume
---@param o table the options of render
---@return Scene
function scene.choose(v, o)
  local is_labels = o.transfer and o.transfer.labels
    or not (o.transfer or o.level or o.mode == "max" or o.mode == "xray")
    and shows_labels(v)
  local mode = o.mode or (o.level or is_labels) and "surface" or "volume"
  for name, modes in pairs(USED_BY) do
    if o[name] and not modes[mode] then
      kit.fail("%s has no meaning in the mode %s", name, mode)
    end
  end
  if is_labels then
    local tf = o.transfer or vox.transfer({ preset = "labels" })
    return { mode = mode, transfer = tf, level = 0.5 }
  elseif mode == "volume" then
    return { mode = mode, transfer = o.transfer or scene.default_transfer(v), level = 0 }
  end
  local level = o.level or default_level(v, mode)
  return { mode = mode, transfer = step_at(level, o.transfer), level = level }
end

-- What the colours of a finished picture stand for. Close its map.
---@param shown Scene
---@return ColorScale
function scene.scale(shown)
  if shown.window then
    return { map = colormaps.upload("grey"), low = shown.window[1], high = shown.window[2] }
  end
  local points, colors, at = shown.transfer.points, {}, 1
  local low, high = points[1][1], points[#points][1]
  for i = 0, 255 do
    local value = low + (high - low) * i / 255
    while points[at + 2] and points[at + 1][1] < value do
      at = at + 1
    end
    local from, to = points[at], points[at + 1] or points[at]
    local share = to[1] > from[1] and math.min((value - from[1]) / (to[1] - from[1]), 1) or 0
    colors[i + 1] = kit.vector.add(from[3], kit.vector.add(to[3], from[3], -1), share)
  end
  return { map = kit.array.from_vectors(colors), low = low, high = high }
end

return scene
