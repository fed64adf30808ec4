-- What the mesh formats share.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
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

-- A mesh of its own, whose vertices are in `unit` if that is given.
---@param m Mesh
---@param unit string?
---@return Mesh
function files.converted(m, unit)
  local scale = files.scale(m, unit)
  local scaled <close> = scale == 1 and m:copy() or m:transform({ scale = scale })
  return scaled:with({ unit = unit })
end

---@param m Mesh
---@param part "normals"|"values"|"colors"
---@return boolean
function files.has(m, part)
  return not not (m.streamed and mesh.stored(m).pieces[1].files or mesh.parts(m))[part]
end

---@param m Mesh
---@param path string
---@return Output
function files.open(m, path)
  if m.streamed then
    core.sweep_folder(paths.folder(path)) -- what a killed run left there may be as large as this
  end
  return core.output_open(path)
end

---@param output Output
---@param m Mesh
---@param name string of a writer in engine/bind/mesh.c
function files.append(output, m, name)
  if m.streamed then
    core.output_pieces(output, mesh.stored(m).pieces, name)
  else
    core.output_mesh(output, mesh.parts(m), name)
  end
end

---@param m Mesh
---@param path string
---@param name string of a writer
function files.write(m, path, name)
  local output <close> = files.open(m, path)
  files.append(output, m, name)
  core.output_commit(output)
end

local MOST_ROUNDING = 0.01 -- of a mean edge

---@param path string
---@param m Mesh
---@param losses MeshLosses
---@param shift number[]
local function report_losses(path, m, losses, shift)
  if losses.lines > 0 then
    formats.warn(path, "has faces of fewer than 3 corners, which are left out: %d", losses.lines)
  end
  if losses.has_surplus then
    formats.warn(path, "holds more than its header describes, and the rest is ignored")
  end
  if losses.rounding > MOST_ROUNDING * losses.mean_edge then
    local first = { ("fff"):unpack(core.array_read(mesh.parts(m).vertices, 0, 12)) }
    local problem = "lies so far from the origin that 32-bit floats move its vertices by up to "
      .. "%.2g, where an edge is about %.2g; shift=%.0f,%.0f,%.0f moves it there as it is read"
    formats.warn(path, problem, losses.rounding, losses.mean_edge,
      shift[1] - first[1], shift[2] - first[2], shift[3] - first[3])
  end
end

---@type Parameter
files.shift = {
  type = "vector",
  optional = true,
  help = "is added to each vertex, before that is rounded to 32 bits",
}

---@param path string
---@param reader fun(path: string, what: any, shift: number[]): MeshParts, MeshLosses one of core's
---@param what any
---@param unit string? the file's
---@param o table the options of vox.read
---@return Mesh
function files.read(path, reader, what, unit, o)
  local shift = o.shift and { o.shift[1], o.shift[2], o.shift[3] } or { 0, 0, 0 }
  local parts, losses = reader(path, what, shift)
  parts.unit = unit
  local m <close> = mesh.wrap(parts)
  report_losses(path, m, losses, shift)
  return files.converted(m, o.unit)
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
    read_options = { shift = files.shift },
    read = function(path, o)
      return files.read(path, core.mesh_read, extension, nil, o)
    end,
    write = {
      mesh = function(m, path, o)
        local scaled <close> = files.converted(m, o.unit)
        files.write(scaled, path, o.text and extension .. " text" or extension)
      end,
    },
  }
end

return files
