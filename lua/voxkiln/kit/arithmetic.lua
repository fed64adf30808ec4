-- The operators + - * / on volumes.
local class = require("voxkiln.base.class")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local volume = require("voxkiln.values.volume")

local OPERATORS = { ["+"] = 0, ["-"] = 1, ["*"] = 2, ["/"] = 3 } -- as in the template

---@param symbol string
---@param operand any
---@return Volume|false
local function as_volume(symbol, operand)
  if class.of(operand) ~= "volume" and type(operand) ~= "number" then
    errors.fail("%s works on volumes and numbers, not on %s", symbol, class.describe(operand))
  end
  return type(operand) ~= "number" and operand
end

---@param symbol string
---@param left Volume|number
---@param right Volume|number
---@return Volume
local function apply(symbol, left, right)
  local a, b = as_volume(symbol, left), as_volume(symbol, right)
  if a and b then
    grid.check_same(a.grid, b.grid, "the two sides of " .. symbol)
  end
  local first, second = a or b, b or a
  assert(first and second)
  local real = dtype.real(first.dtype, second.dtype)
  if first.streamed or second.streamed then
    local _ <close> = require("voxkiln.stream.ranks").expect_alike({
      ["the left of " .. symbol] = left,
      ["the right of " .. symbol] = right,
    })
    return (
      require("voxkiln.stream.slabs").make({
        label = symbol,
        inputs = { a, b },
        grid = first.grid,
        memory = dtype.info[real].size,
        run = function(_, part_a, part_b)
          return apply(symbol, part_a or left, part_b or right)
        end,
      })
    )
  end
  local number = (not a and left) or (not b and right) or 0
  local kernels =
    kernel.builtin("core/arithmetic", { A = first.dtype, B = second.dtype, REAL = real })
  local result = volume.empty(first.grid, real)
  kernels.arithmetic:launch(
    launch.elements(first.voxels),
    result,
    first.voxels,
    OPERATORS[symbol],
    a,
    b,
    number
  )
  return result
end

return apply
