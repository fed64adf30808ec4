-- A mesh that others are compared with, and its tree.
local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local measure = require("lib.measure")
local tree = require("lib.tree")

local nominal = {}

---@class Nominal
---@field mesh Mesh in memory
---@field measures Measures
---@field tree Tree
---@field outside integer 1, or -1 if it is inside out, or 0 if it is not closed
local Nominal = kit.memory.owner("mesh", "tree")

-- Close the result.
---@param m Mesh
---@param name string for messages
---@return Nominal
function nominal.new(m, name)
  local measures = measure(m)
  if measures.area == 0 then
    kit.fail("%s has no surface: it is a %s", name, m)
  end
  local self = setmetatable({ mesh = m:load(), measures = measures }, Nominal)
  self.tree = tree.new(self.mesh, measures)
  self.outside = not measures.is_closed and 0 or measures.volume < 0 and -1 or 1
  return self
end

-- Why it has no inside, in a few words.
---@return string
function Nominal:defects()
  local found = edges.survey(self.mesh, -1)
  return ("%d edges border a hole, and at %d the faces disagree on what is outside"):format(
    found.boundary_edges, found.flipped_edges)
end

-- What a length of `from` is in the unit of `to`. It is 1 unless both have a unit.
---@param from Mesh
---@param to Mesh
---@return number
function nominal.unit_factor(from, to)
  if not (from.unit and to.unit) then
    return 1
  end
  return kit.grid.convert(kit.grid.new({ size = { 1, 1, 1 }, unit = from.unit }), to.unit).spacing.x
end

return nominal
