local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local LARGEST_F32 = 0x1.fffffep127

-- One flat list from a list of triples that must each lie from `low` to `high`.
---@param triples table[]
---@param name string
---@param low number
---@param high number
---@param wants string
---@return number[]
local function flatten(triples, name, low, high, wants)
  local flat, must_be_whole = {}, math.type(high) == "integer"
  for i, triple in ipairs(triples) do
    for k = 1, 3 do
      local value = type(triple) == "table" and #triple == 3 and triple[k]
      local fits = type(value) == "number" and value >= low and value <= high
      if not fits or (must_be_whole and value % 1 ~= 0) then
        kit.fail("%s[%d] must be three %s, not %s", name, i, wants, kit.class.describe(triple))
      end
      flat[#flat + 1] = value
    end
  end
  return flat
end

-- The same check for a flat array, which stays on the device.
---@param flat Array
---@param name string
---@param low number
---@param high number
---@param wants string
local function check_array(flat, name, low, high, wants)
  if #flat % 3 ~= 0 then
    kit.fail("%s must have three numbers for each item, but has %d in all", name, #flat)
  elseif #flat // 3 > kit.mesh.MOST then
    kit.fail("%s has %d items, and the limit is %d", name, #flat // 3, kit.mesh.MOST)
  elseif math.type(high) == "integer" and kit.dtype.info[flat.dtype].is_float then
    kit.fail("%s must be an array of an integer type, not of %s; use astype", name, flat.dtype)
  end
  local found = kit.summarize(flat)
  local stray = found.valid < #flat and 0 / 0
    or found.min < low and found.min
    or found.max > high and found.max
  if stray then
    kit.fail("%s must be %s, but has %s", name, wants, kit.format_number(stray))
  end
end

---@param given any triples, or a flat array
---@param dtype string
---@param ... any the name, the bounds and the words of `flatten`
---@return Array
local function to_array(given, dtype, ...)
  if kit.class.of(given) ~= "array" then
    return kit.array.from_list(dtype, flatten(given, ...))
  end
  check_array(given, ...)
  return vox.astype(given, { dtype = dtype })
end

---@param given any
---@param name string
---@return Array
local function points(given, name)
  return to_array(given, "f32", name, -LARGEST_F32, LARGEST_F32, "finite numbers")
end

---@param given any
---@return Array
local function scalars(given)
  return kit.class.of(given) == "array" and vox.astype(given, { dtype = "f32" })
    or kit.array.from_list("f32", given)
end

vox.operation({
  name = "mesh",
  summary = "Makes a triangle mesh on the device.",
  description = [[
    Vertex numbers start at 0, and a face lists its corners counterclockwise as seen from outside.
    A mesh has `vertex_count`, `face_count` and `unit`. Its `totable()` gives these options back,
    and its fields of the same names are flat arrays for your own kernels. Each option may be such
    an array, which is checked without leaving the device.
  ]],
  inputs = {},
  options = {
    vertices = { type = "list|array", help = "{x, y, z} of each, in world units" },
    faces = { type = "list|array", help = "{i, j, k} of each" },
    normals = { type = "list|array", optional = true, help = "{x, y, z} at each vertex" },
    values = { type = "list|array", optional = true, help = "a number at each vertex" },
    colors = { type = "list|array", optional = true, help = "{r, g, b} at each vertex, 0 to 255" },
    unit = { type = "unit", optional = true, help = "of the vertices" },
  },
  results = { "mesh" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {2, 0, 0}, {0, 2, 0}}, faces={{0, 1, 2}}}
    assert(m.face_count == 1 and m:area() == 2)
  ]],
  ---@param o table
  run = function(o)
    local parts = { vertices = points(o.vertices, "vertices"), unit = o.unit }
    local count = #parts.vertices // 3
    local numbers = ("vertex numbers from 0 to %d"):format(count - 1)
    parts.faces = to_array(o.faces, "u32", "faces", 0, count - 1, numbers)
    parts.normals = o.normals and points(o.normals, "normals")
    parts.values = o.values and scalars(o.values)
    parts.colors = o.colors and to_array(o.colors, "u8", "colors", 0, 255, "whole numbers to 255")
    for name, width in pairs({ normals = 3, values = 1, colors = 3 }) do
      if parts[name] and #parts[name] ~= width * count then
        kit.fail("%s has %d items, but there are %d vertices", name, #parts[name] // width, count)
      end
    end
    return kit.mesh.wrap(parts)
  end,
})
