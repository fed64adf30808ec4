-- What the mesh formats share. None of them but GLB has a unit.
local core = require("voxkiln.core")
local grid = require("voxkiln.values.grid")
local mesh = require("voxkiln.values.mesh")
local paths = require("voxkiln.base.paths")

local files = {}

-- What the vertices must be multiplied by to be in `unit`.
---@param m Mesh
---@param unit string?
---@return number
function files.scale(m, unit)
  return unit and m.unit and grid.metres[m.unit] / grid.metres[unit] or 1
end

---@param m Mesh
---@param path string
---@param name string of a writer in engine/bind/mesh.c
function files.write(m, path, name)
  if m.streamed then
    core.sweep_folder(paths.folder(path)) -- what a killed run left there may be as large as this
  end
  local output <close> = core.output_open(path)
  if m.streamed then
    core.output_pieces(output, mesh.stored(m).pieces, name)
  else
    core.output_mesh(output, mesh.parts(m), name)
  end
  core.output_commit(output)
end

---@param extension string
---@param may_be_binary? boolean
---@return Format
function files.format(extension, may_be_binary)
  local text = { type = "boolean", default = false, help = "write text instead of binary" }
  return {
    name = extension:upper(),
    extensions = { extension },
    write_options = { text = may_be_binary and text or nil },
    read = function(path, o)
      local parts = core.mesh_read(path, extension)
      parts.unit = o.unit
      return mesh.wrap(parts)
    end,
    write = {
      mesh = function(m, path, o)
        local scale = files.scale(m, o.unit)
        local scaled <close> = scale == 1 and m:copy() or m:transform({ scale = scale })
        files.write(scaled, path, o.text and extension .. " text" or extension)
      end,
    },
  }
end

return files
