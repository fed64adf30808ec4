-- The option `intensity`, which is one volume or several by name.
local kit = require("voxkiln.kit")

local intensities = {}

---@class Intensity
---@field volume Volume
---@field prefix string of its columns' names

---@param help string
---@return Parameter
function intensities.option(help)
  return { type = "aligned|table", of = "volume", optional = true, help = help }
end

---@param given table
---@return string[]
local function names_of(given)
  for name in pairs(given) do
    if type(name) ~= "string" or name == "" then
      kit.fail("each intensity needs a name for its columns, as in intensity={dapi=v, gfp=w}")
    end
  end
  return kit.sorted_keys(given)
end

-- They are sorted by name, and held to the grid of the labels.
---@param labels Volume
---@param given Volume|table<string, Volume>|nil
---@return Intensity[]
---@return string? unit that of the labels, or else theirs
function intensities.list(labels, given)
  local list, grid = {}, labels.grid
  local function add(v, label, prefix)
    kit.check(v, { type = "aligned" }, label)
    grid = kit.grid.common(grid, v.grid, "the volume and " .. label)
    table.insert(list, { volume = v, prefix = prefix })
  end
  if kit.class.of(given) == "volume" then
    add(given, "intensity", "")
  elseif given then
    for _, name in ipairs(names_of(given)) do
      add(given[name], "intensity." .. name, name .. "_")
    end
  end
  return list, grid.unit
end

---@param list Intensity[]
---@return Volume? # one that is streamed
function intensities.streamed(list)
  for _, intensity in ipairs(list) do
    if intensity.volume.streamed then
      return intensity.volume
    end
  end
end

return intensities
