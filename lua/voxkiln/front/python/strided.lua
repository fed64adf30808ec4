-- Copies between our packed elements and another library's array on the GPU, which may be strided,
-- reversed, unaligned, big-endian or of 16-bit floats.
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local strided = {}

local MOST_AXES = 8 -- as in the template
local FORMS = { f16 = "half", bf16 = "bfloat" }

---@class Strided
---@field bytes Array all that its elements lie in
---@field first integer the place of the first element there
---@field axes integer[][] the length and the stride in bytes of each, fastest first
---@field element string such as u8, b8 or bf16
---@field is_swapped boolean

---@param view Strided
---@param entry string
---@param packed Volume|Array
---@param ... Array
local function launch(view, entry, packed, ...)
  if #view.axes > MOST_AXES then
    kit.fail("an array that is not contiguous may have %d axes, not %d", MOST_AXES, #view.axes)
  end
  local layout = { first = view.first, axes = #view.axes, length = {}, stride = {} }
  for i, axis in ipairs(view.axes) do
    layout.length[i], layout.stride[i] = axis[1], axis[2]
  end
  local bytes, count = view.element:match("%d+") // 8, kit.array.length(packed)
  local kernels = kit.kernels("core/strided", { BYTES = bytes, FORM = FORMS[view.element] })
  kernels[entry]:launch(kit.launch.elements(count), packed, count, view.bytes, layout,
    view.is_swapped, ...)
end

---@param view Strided
---@param dtype string
---@param shape integer|table a length, or the options of vox.grid
---@return Volume|Array
function strided.gather(view, dtype, shape)
  local packed = type(shape) == "table" and kit.volume.empty(vox.grid(shape), dtype)
    or kit.array.empty(dtype, shape --[[@as integer]])
  launch(view, "gather", packed)
  return packed
end

-- Writes the elements that differ from those of `before`.
---@param view Strided
---@param packed Array
---@param before Array
function strided.scatter(view, packed, before)
  launch(view, "scatter", packed, before)
end

return strided
