-- Binary glTF, for viewers. It is in metres with y up, where our world has z up.
local errors = require("voxkiln.base.errors")
local files = require("voxkiln.io.meshes")

---@param m Mesh
---@param path string
---@param o {unit: string?}
local function write(m, path, o)
  if m.unit and o.unit and o.unit ~= "m" then
    errors.fail("GLB files are always in metres; leave unit= out")
  end
  local named <close> = m:with({ unit = m.unit or o.unit })
  local upright <close> = m:transform({ scale = files.scale(named, "m"), rotate = { -90, 0, 0 } })
  files.write(upright, path, "glb")
end

---@type Format
return { name = "GLB", extensions = { "glb" }, write = { mesh = write } }
