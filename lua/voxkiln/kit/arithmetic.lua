-- The operators + - * / on volumes.
local class = require("voxkiln.base.class")
local dtype = require("voxkiln.base.dtype")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local kernel = require("voxkiln.kit.kernel")
local launch = require("voxkiln.kit.launch")
local passes = require("voxkiln.kit.passes")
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
function volume.arithmetic(symbol, left, right)
  local a, b = as_volume(symbol, left), as_volume(symbol, right)
  local first, second = a or b, b or a
  assert(first and second)
  local on = grid.common(first.grid, second.grid, "the two sides of " .. symbol)
  local real = dtype.real(first.dtype, second.dtype)
  local number = (not a and left) or (not b and right) or 0
  local job = { label = symbol, inputs = { a, b }, grid = on, memory = dtype.info[real].size }
  job.arguments = { ["the left of " .. symbol] = left, ["the right of " .. symbol] = right }
  function job.run(slab, part_a, part_b)
    local params = { A = first.dtype, B = second.dtype, REAL = real }
    local k, out =
      kernel.builtin("core/arithmetic", params).arithmetic, volume.empty(slab.grid, real)
    k:launch(launch.elements(out.voxels), out, out.voxels, OPERATORS[symbol], part_a, part_b,
      number)
    return out
  end
  return (passes.map(job))
end
