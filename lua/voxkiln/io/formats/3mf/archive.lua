-- The models in a 3MF archive, without their vertices and triangles.
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")

local archive = {}

local PRODUCTION = "http://schemas.microsoft.com/3dmanufacturing/production/2015/06"
local MATERIALS = "http://schemas.microsoft.com/3dmanufacturing/material/2015/02"
local PAINTS = { basematerials = true, colorgroup = true, texture2dgroup = true }

---@class Reference an item of the build, or a component of an object
---@field id string?
---@field part string the model that has the object
---@field transform string?

---@class ModelObject
---@field attributes table<string, string>
---@field components Reference[]
---@field from? integer if it has a mesh: the bytes before that one's contents,
---@field to? integer and before their end

---@class Model
---@field text string
---@field unit string?
---@field objects table<string, ModelObject>
---@field build Reference[]

-- The text with each <mesh> emptied, so that the bulk of it is parsed only once, by the engine. The
-- attributes `from` and `to` count the bytes before its contents, and before their end.
---@param text string
---@return string
local function without_meshes(text)
  local kept, at = {}, 1
  while true do
    local first, last, name = text:find("<([%w_.:-]*%f[%w_]mesh)%f[%s/>][^<>]*>", at)
    local is_empty = last and text:sub(last - 1, last) == "/>"
    local closing = last and (is_empty and last + 1 or text:find("</" .. name, last, true))
    if not closing then
      return table.concat(kept) .. text:sub(at)
    end
    local tag = ('<%s from="%d" to="%d"%s>'):format(name, last, closing - 1, is_empty and "/" or "")
    kept[#kept + 1], at = text:sub(at, first - 1) .. tag, closing
  end
end

---@param path string
---@param part string
---@return XmlElement[]? # nil if there is no such part
---@return string text
local function read_part(path, part)
  ---@type ZipModule
  local zip = c_module("zip")
  local name = part:gsub("^/", "")
  local unescaped = name:gsub("%%(%x%x)", function(code)
    return string.char(tonumber(code, 16))
  end)
  local text = zip.read(path, name) or zip.read(path, unescaped)
  if not text then
    return nil, ""
  end
  local elements, problem = core.parse_xml(without_meshes(text))
  return elements or formats.fail(path, "its part %s is not XML: %s", name, problem), text
end

-- The name of the model that has the build.
---@param path string
---@return string
function archive.root(path)
  for _, element in ipairs(read_part(path, "_rels/.rels") or {}) do
    if (element.attributes.Type or ""):find("/3dmodel$") and element.attributes.Target then
      return element.attributes.Target
    end
  end
  return formats.fail(path, "it is a ZIP archive, but its _rels/.rels names no 3D model")
end

---@param path string
---@param root XmlElement
---@param text string
local function check_extensions(path, root, text)
  for prefix in (root.attributes.requiredextensions or ""):gmatch("%S+") do
    local address = text:match("xmlns:" .. prefix:gsub("%p", "%%%0") .. "%s*=%s*[\"']([^\"']*)")
    if address ~= PRODUCTION and address ~= MATERIALS then
      formats.fail(path, "it needs the 3MF extension %s, which is not read", address or prefix)
    end
  end
end

---@param element XmlElement
---@param part string
---@return Reference
local function reference(element, part)
  local given = element.attributes
  return {
    id = given.objectid,
    part = given[PRODUCTION .. " path"] or part,
    transform = given.transform,
  }
end

---@param path string
---@param part string
---@return Model
function archive.model(path, part)
  local elements, text = read_part(path, part)
  elements = elements or formats.fail(path, "its part %s is missing", part)
  check_extensions(path, elements[1], text)
  local model = { text = text, unit = elements[1].attributes.unit, objects = {}, build = {} }
  local object = { components = {} }
  for _, element in ipairs(elements) do
    if element.name == "object" then
      object = { attributes = element.attributes, components = {} }
      model.objects[element.attributes.id or ""] = object
    elseif element.name == "mesh" then
      object.from = math.tointeger(element.attributes.from)
      object.to = math.tointeger(element.attributes.to)
    elseif element.name == "component" or element.name == "item" then
      table.insert(element.name == "item" and model.build or object.components,
        reference(element, part))
    elseif PAINTS[element.name] then
      formats.note(path, "has colours or materials, which are not read")
    end
  end
  return model
end

-- PrusaSlicer keeps modifiers, negative volumes and support blockers among an object's triangles.
---@param path string
---@return table<string, integer[]> # by object, the first and last triangle of each
function archive.modifiers(path)
  local found, id, run = {}, "", nil
  for _, element in ipairs(read_part(path, "Metadata/Slic3r_PE_model.config") or {}) do
    local given = element.attributes
    local is_modifier = (given.key == "volume_type" and given.value ~= "ModelPart")
      or (given.key == "modifier" and given.value == "1")
    if element.name == "object" then
      id, run = given.id or "", nil
    elseif element.name == "volume" then
      run = { math.tointeger(given.firstid) or -1, math.tointeger(given.lastid) or -1 }
    elseif is_modifier and run and math.min(run[1], run[2]) >= 0 then
      found[id] = found[id] or {}
      table.move(run, 1, 2, #found[id] + 1, found[id])
      run = nil
    end
  end
  return found
end

return archive
