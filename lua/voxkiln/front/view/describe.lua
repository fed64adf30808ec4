-- What the page is told about a scene. page/types.d.ts has the same fields.
local colors = require("voxkiln.front.view.colors")
local kit = require("voxkiln.kit")
local query = require("voxkiln.front.view.query")
local vox = require("voxkiln")

local SWATCHES = 17 -- steps of a colour map, for its bar

---@param name string
---@return table
local function of_colormap(name)
  local list, stops = colors.list(name), {}
  for i = 1, #list, math.max((#list - 1) // SWATCHES, 1) do
    stops[#stops + 1] = list[i]
  end
  return { name = name, stops = stops, is_tint = colors.TINTS[name] ~= nil }
end

---@param layer ViewLayer
---@return table
local function of_layer(layer)
  local v, m = layer.voxels and layer.voxels:level(0), layer.mesh
  return {
    name = layer.name,
    kind = layer.kind,
    summary = tostring(v or m),
    variable = layer.variable,
    read = layer.read,
    is_channel = layer.is_channel or false,
    colormap = layer.colormap,
    window = layer.window,
    survey = layer.survey,
    is_whole = v and not kit.dtype.info[v.dtype].is_float or false,
    is_streamed = v and v.streamed or false,
    has_table = layer.table ~= nil,
    has_colors = m and kit.mesh.parts(m).colors and true or false,
    scale = v and layer.voxels.scale or layer.scale or 1,
    levels = v and layer.voxels.levels or 1,
    times = v and layer.voxels.times or 1,
    spacing = v and math.min(table.unpack(v.spacing)),
  }
end

---@param scene ViewScene
---@return table
return function(scene)
  local layers, colormaps = {}, {}
  for i, layer in ipairs(scene.layers) do
    layers[i] = of_layer(layer)
  end
  for i, name in ipairs(colors.NAMES) do
    colormaps[i] = of_colormap(name)
  end
  local g = scene.grid
  return {
    layers = layers,
    colormaps = colormaps,
    grid = {
      size = g.size,
      origin = g.origin,
      edges = { table.unpack(kit.grid.edges(g)) },
      unit = g.unit,
    },
    centre = scene.centre,
    radius = scene.radius,
    times = scene.times,
    presets = {
      bone = vox.transfer({ preset = "bone" }).points,
      soft_tissue = vox.transfer({ preset = "soft_tissue" }).points,
    },
    most_shown = query.MOST_SHOWN,
    device = tostring(vox.device()),
  }
end
