-- A mesh as the one object of a 3MF file.
local c_module = require("voxkiln.base.c_module")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.io.meshes")
local paths = require("voxkiln.base.paths")
local texts = require("voxkiln.io.text")

local UNITS = { m = "meter", mm = "millimeter", um = "micron" }

local CONTENT_TYPES = [[
<?xml version="1.0" encoding="UTF-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>
]]

local RELATIONSHIPS = [[
<?xml version="1.0" encoding="UTF-8"?>
<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rel0" Target="/3D/3dmodel.model"
 Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>
]]

local OPENING = [[
<?xml version="1.0" encoding="UTF-8"?>
<model unit="%s" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"%s>
<metadata name="Application">Voxkiln</metadata>
<resources>
]]
local MATERIALS = ' xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02"'
local CLOSING = '</object>\n</resources>\n<build>\n<item objectid="1"/>\n</build>\n</model>\n'

---@param m Mesh
---@param path string
---@param wanted string?
---@return string
local function choose_unit(m, path, wanted)
  if wanted and not UNITS[wanted] then
    errors.fail("a 3MF file cannot be in %s; unit must be m, mm or um", wanted)
  elseif not (wanted or m.unit) then
    core.warn(("the mesh has no unit, so %s is in mm; unit= names another"):format(path))
  end
  return wanted or UNITS[m.unit] and m.unit or m.unit and "um" or "mm"
end

---@param m Mesh
---@param path string
local function check_printable(m, path)
  if m.face_count == 0 then
    errors.fail("cannot write %s: the mesh has no faces, and 3MF does not allow that", path)
  elseif not m:is_closed() then
    core.warn(("the mesh is not closed, so a slicer may refuse %s; use isosurface{closed=true}, "
      .. "or repair it as examples/remesh.lua does"):format(path))
  elseif m:enclosed_volume() < 0 then
    core.warn(("the mesh is inside out, so a slicer may find nothing to print in %s"):format(path))
  end
end

-- In 3MF, faces are joined only by their vertices' numbers, so a seam would be a hole. But bodies
-- that touch must stay apart. A streamed mesh is an isosurface, and has no seams.
---@param m Mesh
---@return Mesh
local function without_seams(m)
  local welded <close> = m.streamed and m:copy() or m:weld()
  local has_seams = welded.vertex_count < m.vertex_count
  return (has_seams and welded:topology().nonmanifold_edges == 0 and welded or m):copy()
end

---@param draft Output
---@param m Mesh
---@param name string
local function write_model(draft, m, name)
  local has_colors = files.has(m, "colors")
  core.output_write(draft, OPENING:format(UNITS[m.unit], has_colors and MATERIALS or ""))
  if has_colors then
    files.append(draft, m, "3mf colors")
  end
  core.output_write(draft, ('<object id="1" type="model" name="%s"%s>\n'):format(
    texts.escaped(name), has_colors and ' pid="2" pindex="0"' or ""))
  files.append(draft, m, "3mf")
  core.output_write(draft, CLOSING)
end

---@param m Mesh
---@param path string
---@param o {name: string?, unit: string?}
return function(m, path, o)
  ---@type ZipModule
  local zip = c_module("zip")
  local scaled <close> = files.converted(m, choose_unit(m, path, o.unit))
  check_printable(scaled, path)
  local joined <close> = without_seams(scaled)
  local draft <close> = files.open(m, path) -- never committed
  write_model(draft, joined, o.name or paths.name(path):match("^(.*)%."))
  local output <close> = core.output_open(path)
  zip.output(output, {
    { name = "[Content_Types].xml", text = CONTENT_TYPES },
    { name = "_rels/.rels", text = RELATIONSHIPS },
    { name = "3D/3dmodel.model", draft = draft },
  })
  core.output_commit(output)
end
