-- What a 3MF file builds, as one mesh: each item, with its components, where the transforms put it.
local archive = require("voxkiln.io.formats.3mf.archive")
local core = require("voxkiln.core")
local files = require("voxkiln.io.meshes")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local lengths = require("voxkiln.io.lengths")

local DEEPEST, MOST_PLACED = 64, 1 << 18

-- Our unit for each, and how many of ours it is.
---@type table<string, any[]>
local UNITS = {
  micron = { "um", 1 },
  millimeter = { "mm", 1 },
  centimeter = { "mm", 10 },
  inch = { "mm", 25.4 },
  foot = { "mm", 304.8 },
  meter = { "m", 1 },
}

---@class Build
---@field path string
---@field models table<string, Model>
---@field modifiers table<string, integer[]>
---@field copies Copies[]
---@field copies_of table<ModelObject, Copies>
---@field placed integer

-- A map is three rows of four. A file has it column by column.
---@param path string
---@param outer number[]
---@param transform string?
---@return number[]
local function compose(path, outer, transform)
  local inner = lengths.parse(transform or "1 0 0 0 1 0 0 0 1 0 0 0", 12)
    or formats.fail(path, "a transform must be 12 numbers, not %q", assert(transform):sub(1, 80))
  local map = {}
  for row = 0, 8, 4 do
    for column = 0, 3 do
      local sum = column == 3 and outer[row + 4] or 0.0
      for k = 1, 3 do
        sum = sum + 1.0 * outer[row + k] * inner[3 * column + k]
      end
      map[row + column + 1] = sum
    end
  end
  return map
end

---@param build Build
---@param to Reference
---@return ModelObject
local function find(build, to)
  build.models[to.part] = build.models[to.part] or archive.model(build.path, to.part)
  return build.models[to.part].objects[to.id]
    or formats.fail(build.path, "it refers to the object %s, which %s lacks", to.id, to.part)
end

---@param build Build
---@param to Reference
---@param map number[]
local function add_copy(build, to, map)
  local object = find(build, to)
  if not build.copies_of[object] then
    local gaps = build.modifiers[to.id]
    if gaps then
      formats.warn(build.path, "has a slicer's modifiers or negative volumes, which are left out")
    end
    build.copies_of[object] = {
      text = build.models[to.part].text,
      from = object.from,
      to = object.to,
      maps = {},
      gaps = gaps or {},
    }
    table.insert(build.copies, build.copies_of[object])
  end
  local maps = build.copies_of[object].maps
  table.move(map, 1, #map, #maps + 1, maps)
end

---@param build Build
---@param to Reference
---@param outer number[]
---@param depth integer
local function place(build, to, outer, depth)
  local object, map = find(build, to), compose(build.path, outer, to.transform)
  local kind = object.attributes.type or "model"
  build.placed = build.placed + 1
  if depth > DEEPEST then
    formats.fail(build.path, "its object %s holds itself, or lies over %d deep", to.id, DEEPEST)
  elseif build.placed > MOST_PLACED then
    formats.fail(build.path, "it places more objects than the limit of 2^18")
  elseif kind ~= "model" and kind ~= "surface" then
    return formats.warn(build.path, "has objects of the type %q, which are left out", kind)
  elseif object.from then
    add_copy(build, to, map)
  end
  for _, component in ipairs(object.components) do
    place(build, component, map, depth + 1)
  end
end

---@param build Build
---@param items Reference[]
---@param chosen integer?
---@return Reference[]
local function choose_items(build, items, chosen)
  if #items == 0 then
    formats.fail(build.path, "its build has no items")
  elseif not chosen then
    return items
  end
  local names = {}
  for i, item in ipairs(items) do
    names[i] = find(build, item).attributes.name or ("object " .. item.id)
  end
  return { items[1 + header.choose(build.path, "series", chosen, #items, names)] }
end

---@param path string
---@param o table
---@return Mesh
return function(path, o)
  local root = archive.root(path)
  local model = archive.model(path, root)
  local unit, scale = table.unpack(UNITS[model.unit or "millimeter"]
    or formats.fail(path, "it has the unknown unit %q", model.unit))
  local build = {
    path = path,
    models = { [root] = model },
    modifiers = archive.modifiers(path),
    copies = {},
    copies_of = {},
    placed = 0,
  }
  for _, item in ipairs(choose_items(build, model.build, o.series)) do
    place(build, item, { scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, scale, 0 }, 1)
  end
  if #build.copies == 0 then
    formats.fail(path, "its build has no mesh")
  end
  return files.read(path, core.mesh_of_3mf, build.copies, unit, o)
end
