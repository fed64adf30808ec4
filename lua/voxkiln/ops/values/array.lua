local kit = require("voxkiln.kit")
local vox = require("voxkiln")

vox.operation({
  name = "array",
  summary = "Makes a flat array on the device: a counter, a lookup table or scratch.",
  description = [[
    It has `dtype` and `length`, and the methods get, set, fill, copy, totable and free. Its indices
    start at 0, as a kernel's do. The statistics, astype, sort, unique and nonzero take it too.
  ]],
  inputs = {},
  options = {
    dtype = { type = "dtype", default = "f32", help = "the type of its elements" },
    length = {
      type = "integer",
      optional = true,
      range = { 0, 1 << 40 },
      help = "how many zeros",
    },
    data = { type = "list", optional = true, help = "its elements" },
  },
  results = { "array" },
  example = [[
    local weights = vox.array{dtype="i32", data={1, 2, 1}}
    assert(#weights == 3 and weights:get(1) == 2)
  ]],
  ---@param o table
  run = function(o)
    if not (o.data or o.length) then
      kit.fail("needs length= or data=")
    elseif o.data and o.length and #o.data ~= o.length then
      kit.fail("length is %d, but data has %d values", o.length, #o.data)
    end
    return o.data and kit.array.from_list(o.dtype, o.data) or kit.array.zeros(o.dtype, o.length)
  end,
})
