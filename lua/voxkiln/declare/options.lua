-- Options that several operations declare alike.
local errors = require("voxkiln.base.errors")
local parameters = require("voxkiln.declare.parameters")
local registry = require("voxkiln.declare.registry")

local options = {}

-- For an operation that passes options on to another. They may be changed.
---@param name string
---@return table<string, Parameter>
function options.of(name)
  local declaration = registry.find(name) or errors.fail("there is no operation %s", name)
  local copies = {}
  for key, parameter in pairs(declaration.options) do
    copies[key] = {}
    for _, field in ipairs(parameters.FIELDS) do
      copies[key][field] = parameter[field]
    end
  end
  return copies
end

options.size = { type = "size", optional = true, above = 0, help = "voxels along each axis" }

options.connectivity = {
  type = "connectivity",
  default = 3,
  help = "whether neighbours share a face, an edge or a corner",
}

options.mask = { type = "aligned", optional = true, help = "only voxels where this is not 0 count" }

-- For an operation that makes a volume from something else. Its declaration has a `stream` too.
options.stream = {
  type = "boolean",
  optional = true,
  help = "keeps the result on disk; by default, if an input or `like` is streamed",
}

-- Adds the options that place a volume in the world.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function options.grid(others)
  others.like = { type = "grid", optional = true, help = "supplies what other options do not" }
  others.spacing = { type = "numbers", optional = true, above = 0, help = "the size of a voxel" }
  others.origin = { type = "vector", optional = true, help = "the centre of voxel 0,0,0" }
  others.direction = { type = "axes", optional = true, help = "where x, y and z point" }
  others.unit = { type = "unit", optional = true, help = "of spacing and origin" }
  return others
end

-- Adds the options that say what lies beyond the volume.
---@param others table<string, Parameter>
---@param default? string
---@return table<string, Parameter>
function options.border(others, default)
  others.border = {
    choices = { "nearest", "reflect", "mirror", "wrap", "constant" },
    default = default or "nearest",
    help = "what lies beyond the volume, as in SciPy",
  }
  others.value = { type = "value", optional = true, help = "for a constant border; 0 if left out" }
  return others
end

-- Adds the options of kit.solve.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function options.solver(others)
  others.iterations = others.iterations
    or { type = "integer", range = { 1, math.huge }, help = "the maximum number" }
  others.tolerance = others.tolerance
    or { type = "number", default = 0, range = { 0 }, help = "stop at this residual" }
  others.callback = {
    type = "function",
    optional = true,
    help = "gets the iteration, the estimate and its residual; returns true to stop",
  }
  return others
end

return options
