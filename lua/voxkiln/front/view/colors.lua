-- The colour maps of `picture`, and ramps from black to one colour, for channels and masks.
local kit = require("voxkiln.kit")
local preview = require("voxkiln.front.preview")
local vox = require("voxkiln")

local colors = {}

colors.TINTS = {
  red = { 1, 0, 0 },
  green = { 0, 1, 0 },
  blue = { 0, 0, 1 },
  cyan = { 0, 1, 1 },
  magenta = { 1, 0, 1 },
  yellow = { 1, 1, 0 },
}

colors.NAMES = { table.unpack(preview.options_of("picture").colormap.choices) }
for _, name in ipairs(kit.sorted_keys(colors.TINTS)) do
  table.insert(colors.NAMES, name)
end

local STEPS = 255 -- so that every grey is one of them

---@type table<string, number[][]>, table<string, Array>
local lists, arrays = {}, {}

-- Evenly spaced colours, which are read off a picture of a ramp.
---@param name string
---@return number[][]
function colors.list(name)
  if colors.TINTS[name] then
    return { { 0, 0, 0 }, colors.TINTS[name] }
  elseif not lists[name] then
    local values, list = {}, {}
    for i = 0, STEPS do
      values[i + 1] = i
    end
    local ramp <close> = vox.volume({ size = { STEPS + 1, 1, 1 }, data = values })
    local shown <close> = ramp:picture({ colormap = name, window = { 0, STEPS } })
    local bytes = kit.array.read(shown, 0, 3 * (STEPS + 1))
    for i = 0, STEPS do
      list[i + 1] = kit.vector.scale({ bytes:byte(3 * i + 1, 3 * i + 3) }, 1 / 255)
    end
    lists[name] = list
  end
  return lists[name]
end

-- The colour of a map's high end.
---@param name string
---@return number[]
function colors.last(name)
  local list = colors.list(name)
  return list[#list]
end

-- The ColorScale of templates/view/style.cuh, which has no colours without a name.
---@param name string?
---@param low number
---@param high number
---@return table
function colors.scale(name, low, high)
  if not name then
    return { false, 0, low, high }
  end
  arrays[name] = arrays[name] or kit.array.from_vectors(colors.list(name))
  return { arrays[name], #colors.list(name), low, high }
end

return colors
