-- A mesh: triangles over shared vertices, on the device. Meshes never change, so they share arrays.
local array = require("voxkiln.array")
local class = require("voxkiln.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local kernel = require("voxkiln.kernel")
local launch = require("voxkiln.launch")
local types = require("voxkiln.types")
local vector = require("voxkiln.vector")

local mesh = {}

---@class MeshParts
---@field vertices Array f32 x, y, z, all finite
---@field faces Array u32, three to a face, counterclockwise from outside
---@field normals? Array|false f32 x, y, z for each vertex
---@field values? Array|false f32 for each vertex
---@field colors? Array|false u8 red, green, blue for each vertex
---@field unit? string

---@class Mesh
---@field vertex_count integer
---@field face_count integer
---@field unit string?
---@field _parts MeshParts
---@field [string] function

mesh.MOST = (1 << 31) - 1 -- vertices, and faces

-- The elements that each array has for a vertex or a face.
local WIDTHS = { vertices = 3, faces = 3, normals = 3, values = 1, colors = 3 }

local Mesh = class.define({ class = "mesh", advice = "use transform, or make one with vox.mesh" })

---@param self Mesh
function Mesh.fields.vertex_count(self)
  return #self._parts.vertices // 3
end

---@param self Mesh
function Mesh.fields.face_count(self)
  return #self._parts.faces // 3
end

---@param self Mesh
function Mesh.fields.unit(self)
  return self._parts.unit
end

-- For users' kernels. Writing to one of these copies it first, so the mesh stays as it is.
for name in pairs(WIDTHS) do
  Mesh.fields[name] = function(self)
    return self._parts[name] and core.array_share(self._parts[name]) or nil
  end
end

function Mesh.__close(self)
  for name in pairs(WIDTHS) do
    if self._parts[name] then
      core.array_free(self._parts[name])
    end
  end
end
Mesh.methods.free = Mesh.__close

function Mesh.__tostring(self)
  local unit = self.unit and ", in " .. self.unit or ""
  return ("mesh of %d vertices and %d faces%s"):format(self.vertex_count, self.face_count, unit)
end

---@param self Mesh
function Mesh.methods.copy(self)
  return mesh.with(self, {})
end

-- Names the unit, and converts nothing.
---@param self Mesh
function Mesh.methods.with(self, o)
  for name in pairs(types.checker({ type = "table" }, "the options of with")(o)) do
    if name ~= "unit" then
      errors.fail("a mesh's with takes only unit=, not %s; transform moves it", name)
    end
  end
  return mesh.with(self, { unit = o.unit and types.checker({ type = "unit" }, "unit")(o.unit) })
end

-- What vox.mesh takes.
---@param self Mesh
function Mesh.methods.totable(self)
  ---@type table<string, any>
  local lists = { unit = self.unit }
  for name, width in pairs(WIDTHS) do
    local flat = self._parts[name] and core.array_to_list(self._parts[name])
    lists[name] = flat and (width == 1 and flat or {}) or nil
    for i = 1, flat and width == 3 and #flat // 3 or 0 do
      lists[name][i] = vector.new(flat[3 * i - 2], flat[3 * i - 1], flat[3 * i])
    end
  end
  return lists
end

-- The mesh takes over the arrays.
---@param parts MeshParts
---@return Mesh
function mesh.wrap(parts)
  return setmetatable({ _parts = parts }, Mesh)
end

-- A mesh with the given parts, and the others of `m`. `false` leaves a part out.
---@param m Mesh
---@param parts table
---@return Mesh
function mesh.with(m, parts)
  for name in pairs(WIDTHS) do
    if parts[name] == nil then
      parts[name] = m[name]
    end
  end
  parts.unit = parts.unit or m.unit
  return mesh.wrap(parts)
end

-- The vertices and faces are undefined.
---@param vertices integer
---@param faces integer
---@param unit? string
---@return Mesh
function mesh.empty(vertices, faces, unit)
  if math.max(vertices, faces) > mesh.MOST then
    errors.fail("%d vertices and %d faces are beyond the limit of 2^31 - 1 each", vertices, faces)
  end
  return mesh.wrap({
    vertices = array.empty("f32", 3 * vertices),
    faces = array.empty("u32", 3 * faces),
    unit = unit,
  })
end

---@class Measures
---@field low Vector of the vertices that faces use
---@field high Vector
---@field extent number the longest side of the bounds
---@field area number
---@field volume number
---@field is_closed boolean

local MEASURES = "<ffffffddi8"

---@param m Mesh
---@return Measures
function mesh.measure(m)
  local count, bytes = m.face_count, ("\0"):rep(MEASURES:packsize())
  if count > 0 then
    local stretch = math.max(launch.divide_up(count, 1024), 1024)
    local blocks = launch.divide_up(count, stretch)
    local kernels, parts = kernel.builtin("mesh/measure", {}), m._parts
    local partial <close> = array.empty("u8", #bytes * blocks)
    local shape = { grid = blocks, block = launch.THREADS }
    kernels.measure:launch(shape, partial, parts.vertices, parts.faces, count, stretch)
    kernels.merge_measures:launch({ grid = 1, block = launch.THREADS }, partial, blocks)
    bytes = core.array_read(partial, 0, #bytes)
  end
  local x0, y0, z0, x1, y1, z1, area, volume, unmatched = MEASURES:unpack(bytes)
  return {
    low = vector.new(x0, y0, z0),
    high = vector.new(x1, y1, z1),
    extent = math.max(x1 - x0, y1 - y0, z1 - z0),
    area = area,
    volume = volume,
    is_closed = unmatched == 0,
  }
end

return mesh
