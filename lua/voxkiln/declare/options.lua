-- Options that several operations declare alike.
local options = {}

---@type Parameter
options.size = { type = "size", optional = true, above = 0, help = "voxels along each axis" }

---@type Parameter
options.connectivity = {
  type = "connectivity",
  default = 3,
  help = "whether neighbours share a face, an edge or a corner",
}

-- For an operation that makes a volume from something else. Its declaration has a stream function.
---@type Parameter
options.stream = {
  type = "boolean",
  optional = true,
  help = "keeps the result on disk; by default, if an input or `like` is streamed",
}

-- Adds the options that place a volume in the world.
---@param others table<string, Parameter>
---@return table<string, Parameter>
function options.grid(others)
  others.like = { type = "grid", optional = true, help = "gives what the other options leave out" }
  others.spacing = { type = "numbers", optional = true, above = 0, help = "the size of a voxel" }
  others.origin = { type = "vector", optional = true, help = "the centre of voxel 0,0,0" }
  others.direction = { type = "axes", optional = true, help = "where x, y and z point" }
  others.unit = { type = "unit", optional = true, help = "of spacing and origin" }
  return others
end

return options
