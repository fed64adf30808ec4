-- The grids that an operation cannot honour. It declares them as `cannot`, and its users get the
-- same refusal or warning as from every other operation.
local class = require("voxkiln.base.class")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local parameters = require("voxkiln.declare.parameters")
local types = require("voxkiln.declare.types")

local limits = {}

---@alias Response "refuse"|"warn"

---@class Limits
---@field shear? Response it takes the axes to be at right angles
---@field single_slice? Response it has no meaning for a 2D image
---@field mixed_units? Response it compares the lengths of its arguments

local KINDS = { "shear", "single_slice", "mixed_units" }
local RESPONSE = { type = "choice", choices = { "refuse", "warn" } }

-- Degrees of shear. A length is off by up to 0.9% for each, and files round their directions.
local NEGLIGIBLE, SLIGHT = 0.1, 1

local HAS_UNIT = { volume = true, grid = true, mesh = true }

---@param given table
---@param name string the operation's
---@return Limits
function limits.declare(given, name)
  local cannot = parameters.copy_fields(given, KINDS, "cannot of " .. name)
  for kind, response in pairs(cannot) do
    types.check(response, RESPONSE, ("cannot.%s of %s"):format(kind, name))
  end
  return cannot
end

---@param response Response
---@param format string
---@param ... any
local function respond(response, format, ...)
  (response == "refuse" and errors.fail or errors.warn_once)(format, ...)
end

---@param cannot Limits
---@param g Grid
local function check_grid(cannot, g)
  local shear = cannot.shear and grid.shear(g) or 0
  if shear > NEGLIGIBLE then
    respond(shear > SLIGHT and cannot.shear or "warn",
      "takes the axes to be at right angles, but the grid is sheared by %.3g degrees, as by a "
      .. "gantry's tilt; use resample{upright=true} first", shear)
  end
  if cannot.single_slice and g.size.z == 1 then
    respond(cannot.single_slice,
      "is for 3D volumes, but this is a single slice; read the whole stack, or give it depth with "
      .. "resample{size=}")
  end
end

-- Of `values`, only volumes, grids and meshes count.
---@param cannot Limits
---@param values any[]
function limits.check(cannot, values)
  local unit
  for _, value in ipairs(values) do
    local kind = class.of(value)
    if kind == "volume" or kind == "grid" then
      check_grid(cannot, kind == "grid" and value or value.grid)
    end
    if cannot.mixed_units and HAS_UNIT[kind] and value.unit then
      unit = unit or value.unit
      if value.unit ~= unit then
        respond(cannot.mixed_units, grid.MIXED_UNITS, unit, value.unit, grid.unit_advice)
      end
    end
  end
end

-- `arguments` end in the options.
---@param declaration Declaration
---@param arguments table
function limits.check_call(declaration, arguments)
  local count, values = #declaration.inputs, {}
  for i = 1, count do
    values[#values + 1] = arguments[i]
  end
  local options = arguments[count + 1]
  for _, name in ipairs(errors.sorted_keys(options)) do
    values[#values + 1] = options[name]
  end
  limits.check(declaration.cannot, values)
end

return limits
