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

---@param triples table[]
---@param name string
---@return Array
local function points(triples, name)
  return kit.array.from_list("f32",
    flatten(triples, name, -LARGEST_F32, LARGEST_F32, "finite numbers"))
end

vox.operation({
  name = "mesh",
  summary = "Makes a triangle mesh on the device.",
  description = [[
    Vertex numbers start at 0, and a face lists its corners counterclockwise as seen from outside.
    A mesh has `vertex_count`, `face_count` and `unit`. Its `totable()` gives these options back,
    and its fields of the same names are flat arrays for your own kernels.
  ]],
  inputs = {},
  options = {
    vertices = { type = "list", help = "{x, y, z} of each, in world units" },
    faces = { type = "list", help = "{i, j, k} of each" },
    normals = { type = "list", optional = true, help = "{x, y, z} at each vertex" },
    values = { type = "list", optional = true, help = "a number at each vertex" },
    colors = { type = "list", optional = true, help = "{r, g, b} at each vertex, 0 to 255" },
    unit = { type = "unit", optional = true, help = "of the vertices" },
  },
  results = { "mesh" },
  example = [[
    local m = vox.mesh{vertices={{0, 0, 0}, {2, 0, 0}, {0, 2, 0}}, faces={{0, 1, 2}}}
    assert(m.face_count == 1 and m:area() == 2)
  ]],
  ---@param o table
  run = function(o)
    local count = #o.vertices
    for _, name in ipairs({ "normals", "values", "colors" }) do
      if o[name] and #o[name] ~= count then
        kit.fail("%s has %d items, but there are %d vertices", name, #o[name], count)
      end
    end
    local numbers = ("vertex numbers from 0 to %d"):format(count - 1)
    return kit.mesh.wrap({
      vertices = points(o.vertices, "vertices"),
      faces = kit.array.from_list("u32", flatten(o.faces, "faces", 0, count - 1, numbers)),
      normals = o.normals and points(o.normals, "normals"),
      values = o.values and kit.array.from_list("f32", o.values),
      colors = o.colors
        and kit.array.from_list("u8", flatten(o.colors, "colors", 0, 255, "whole numbers to 255")),
      unit = o.unit,
    })
  end,
})
