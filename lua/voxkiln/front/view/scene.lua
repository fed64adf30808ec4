-- What one call of `view` shows: its layers, in one world.
local colors = require("voxkiln.front.view.colors")
local grid = require("voxkiln.values.grid")
local kit = require("voxkiln.kit")
local layers_of_file = require("voxkiln.front.view.files")
local names = require("voxkiln.front.view.names")
local survey = require("voxkiln.front.view.survey")
local voxels = require("voxkiln.front.view.voxels")
local vector = kit.vector

local scene = {}

---@alias Kind "image"|"labels"|"mask"|"mesh"

---@class ViewLayer
---@field name string
---@field kind? Kind
---@field voxels? Voxels
---@field mesh? Mesh
---@field scale? number from the mesh's own unit to the scene's
---@field variable? string that holds it in the script
---@field read? {path: string, options: string} as Lua, if it is a file
---@field is_channel? boolean
---@field colormap? string
---@field window? number[]
---@field table? DataTable of its objects, if one was given
---@field survey? ViewSurvey

---@class ViewScene
---@field layers ViewLayer[]
---@field grid Grid along whose axes it is sliced
---@field centre Vector
---@field radius number of a ball that holds it all
---@field times integer

scene.KINDS = { "image", "labels", "mask" }
local MOST_LAYERS = 64
local MESH_SLICES = 256 -- along the longest side, where there is no volume

---@type table<string, Parameter>
local FIELDS = {
  data = { type = "volume|mesh|path" },
  name = { type = "string" },
  kind = { type = "choice", choices = scene.KINDS },
  colormap = { type = "choice", choices = colors.NAMES },
  window = { type = "interval" },
  table = { type = "data table" },
  read = { type = "table" },
}

---@param rows DataTable
---@return boolean
local function has_labels(rows)
  for _, name in ipairs(rows.columns) do
    if name == "label" then
      return true
    end
  end
  return false
end

---@param item any a value or a path, or a table that has one as `data`
---@return table
local function check_item(item)
  local checked = {}
  for name, value in pairs(kit.class.of(item) == "table" and item or { data = item }) do
    if not FIELDS[name] then
      local hint = kit.hint(tostring(name), kit.sorted_keys(FIELDS))
      kit.fail("a layer has no field %s; %s", name, hint)
    end
    checked[name] = kit.check(value, FIELDS[name], name == "data" and "a layer" or name)
  end
  if checked.window and checked.window[1] == checked.window[2] then
    kit.fail("window must have its low below its high")
  elseif checked.table and not has_labels(checked.table) then
    kit.fail("table needs the column label, as measure gives it")
  end
  return checked
end

-- Adds the checked items of one thing, of a list, or of a table by name.
---@param items table[]
---@param given any
local function add_items(items, given)
  if kit.class.of(given) ~= "table" or given.data then
    table.insert(items, check_item(given))
    return
  end
  local named = {}
  for key, item in pairs(given) do
    named[key] = not (math.type(key) == "integer" and key >= 1 and key <= #given) and item or nil
    if named[key] and type(key) ~= "string" then
      kit.fail("the layers must be a list without gaps, or have names")
    end
  end
  for i = 1, #given do
    table.insert(items, check_item(given[i]))
  end
  for _, name in ipairs(kit.sorted_keys(named)) do
    table.insert(items, check_item(named[name]))
    items[#items].name = items[#items].name or name
  end
end

-- The viewer has copies, which cost nothing until the script changes or frees its own.
---@param item table
---@param budget {bytes: number}
---@return ViewLayer[]
local function layers_of(item, budget)
  local data = item.data
  if type(data) == "string" then
    return layers_of_file(data, item.read or {}, budget)
  end
  local layer = { variable = names.variable_of(data) }
  layer.variable = layer.variable or names.is_variable(item.name) and item.name or nil
  layer.name = layer.variable
  if kit.class.of(data) == "mesh" then
    layer.mesh, layer.kind = data:load(), "mesh"
  else
    layer.voxels = voxels.of(kit.volume.share(data))
  end
  return { layer }
end

---@param layer ViewLayer
---@param unit string?
local function convert(layer, unit)
  local m = layer.mesh
  if m and unit and m.unit and m.unit ~= unit then
    layer.scale = grid.metres[m.unit] / grid.metres[unit]
    layer.mesh = m:transform({ scale = layer.scale }):with({ unit = unit })
  elseif layer.voxels then
    layer.voxels.unit = unit
  end
end

-- Finds the kind of a layer if it has none, and what a layer of its kind needs.
---@param layer ViewLayer
---@param is_overlay boolean
function scene.examine(layer, is_overlay)
  if layer.mesh then
    local values = layer.mesh.vertex_count > 0 and kit.mesh.parts(layer.mesh).values
    local line <close> = values and
      kit.volume.wrap(kit.array.share(values), kit.grid.bare(#values, 1, 1))
    layer.survey = line and survey.values(line) or nil
    return
  end
  local sample <close> = layer.voxels:sample()
  layer.kind = layer.kind or survey.kind(sample, layer.voxels:level(0).streamed, is_overlay)
  layer.survey = layer.kind == "image" and survey.values(sample) or nil
end

-- The corners of a box around a layer, in the world.
---@param layer ViewLayer
---@return Vector[]
local function corners_of(layer)
  if layer.mesh then
    return layer.mesh.face_count > 0 and { layer.mesh:bounds() } or {}
  end
  local g, corners = layer.voxels:level(0).grid, {}
  for n = 0, 7 do
    corners[n + 1] = kit.grid.to_world(g, vector.build(function(axis)
      return (n >> axis - 1 & 1) * g.size[axis] - 0.5
    end))
  end
  return corners
end

---@param layers ViewLayer[]
---@return Vector low
---@return Vector high
local function bounds_of(layers)
  local low, high
  for _, layer in ipairs(layers) do
    for _, corner in ipairs(corners_of(layer)) do
      low, high = low or vector.copy(corner), high or vector.copy(corner)
      for axis = 1, 3 do
        low[axis] = math.min(low[axis], corner[axis])
        high[axis] = math.max(high[axis], corner[axis])
      end
    end
  end
  return low or vector.new(0, 0, 0), high or vector.new(0, 0, 0)
end

---@param low Vector
---@param high Vector
---@param unit string?
---@return Grid
local function grid_around(low, high, unit)
  local extent = vector.add(high, low, -1)
  local longest = math.max(table.unpack(extent))
  local spacing = (longest > 0 and longest or 1) / MESH_SLICES
  local size = vector.build(function(axis)
    return math.floor(extent[axis] / spacing + 0.5) + 1
  end)
  local spacings = { spacing, spacing, spacing }
  return kit.grid.new({ size = size, spacing = spacings, origin = low, unit = unit })
end

---@param items table[]
---@return ViewLayer[]
local function open_all(items)
  local layers, budget = {}, { bytes = kit.memory.room() }
  for _, item in ipairs(items) do
    local own = layers_of(item, budget)
    if item.kind and own[1].mesh then
      kit.fail("kind has no meaning for a mesh")
    end
    for i, layer in ipairs(own) do
      for _, field in ipairs({ "name", "kind", "colormap", "window", "table" }) do
        local applies = i == 1 or layer.is_channel and field == "window"
        layer[field] = applies and item[field] or layer[field]
      end
      layers[#layers + 1] = layer
    end
  end
  if #layers < 1 or #layers > MOST_LAYERS then
    kit.fail("shows from 1 to %d layers, not %d; choose a channel of a file with channel=",
      MOST_LAYERS, #layers)
  end
  return layers
end

---@param given any
---@param o table the options of view
---@return ViewScene
function scene.new(given, o)
  local items = {}
  add_items(items, given)
  if items[1] then
    local first = items[1]
    first.window, first.colormap = o.window or first.window, o.colormap or first.colormap
    check_item(first)
  end
  add_items(items, o.overlay or {})
  local layers, self = open_all(items), { times = 1 }
  for _, layer in ipairs(layers) do
    self.grid = self.grid or layer.voxels and layer.voxels:level(0).grid
  end
  local unit = self.grid and self.grid.unit or not self.grid and layers[1].mesh.unit or nil
  for i, layer in ipairs(layers) do
    convert(layer, unit)
    scene.examine(layer, i > 1)
    layer.name = layer.name or layer.kind --[[@as string]]
    self.times = math.max(self.times, layer.voxels and layer.voxels.times or 1)
  end
  local low, high = bounds_of(layers)
  self.layers, self.grid = layers, self.grid or grid_around(low, high, unit)
  self.centre = vector.scale(vector.add(low, high), 0.5)
  self.radius = math.max(vector.length(vector.add(high, low, -1)) / 2, self.grid.spacing.x / 2)
  return self
end

return scene
