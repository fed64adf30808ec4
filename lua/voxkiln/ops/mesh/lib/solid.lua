-- Which voxel centres are inside a mesh, by each of the rules.
local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local raster = require("lib.raster")
local tree = require("lib.tree")
local array, launch = kit.array, kit.launch

local solid = {}

local ROWS, HOLE_ROWS = 128, 4 -- for each block
local RULES = { winding = 0, parity = 1, double = 2 }
local BATCH_ROWS = 1 << 18
local SQUARE = 0.1 -- degrees of shear that are only rounding

-- Every voxel row looks at every boundary edge, so beyond this many the tree is faster.
solid.MOST_BOUNDARY = 512

-- What a rule needs to know of a mesh, whatever the slab. Each part is made when first needed.
---@class Solid
---@field mesh Mesh
---@field measures Measures
---@field rule string
---@field samples integer
---@field grid Grid
---@field boundary? Array|false false if there is too much of it
---@field built? Tree
local Solid = kit.memory.owner("built", "boundary")

---@return Tree
function Solid:tree()
  self.built = self.built or tree.new(self.mesh, self.measures)
  return self.built
end

-- A Fibonacci spiral over the whole sphere, turned by a fixed angle that keeps every ray off the
-- axes and diagonals along which models are drawn.
---@param count integer
---@return Array
local function directions(count)
  local rays, cos, sin = {}, math.cos(0.6180), math.sin(0.6180)
  for i = 0, count - 1 do
    local z, angle = 1 - (2 * i + 1) / count, 1 + i * math.pi * (3 - math.sqrt(5))
    local x, y = math.sqrt(1 - z * z) * math.cos(angle), math.sqrt(1 - z * z) * math.sin(angle)
    rays[i + 1] = { x, cos * y - sin * z, sin * y + cos * z }
  end
  return array.from_vectors(rays)
end

-- Without `lists` it counts each row's crossings in `ends`, and with them it writes them.
---@param r Raster
---@param g Grid
---@param at_holes Array? a flag for each row
---@param ends Array
---@param lists Array|false
function Solid:cross(r, g, at_holes, ends, lists)
  r:draw(kit.kernels("mesh/crossings").of_faces, ends, lists)
  local boundary = self.boundary
  if boundary then
    local walk, step = kit.kernels("mesh/holes").of_holes, 2 ^ -r.bits / g.spacing[1]
    local metric = { step * g.spacing[1], step * g.spacing[2], step * g.spacing[3] }
    kit.in_batches("voxelize", #ends, BATCH_ROWS, function(first, count)
      local shape = { grid = launch.divide_up(count, HOLE_ROWS), block = 32 * HOLE_ROWS }
      walk:launch(shape, r.frame, r.points, boundary, #boundary // 3, metric, first, at_holes, ends,
        lists)
    end)
  end
end

---@param w Window
---@return Volume
function Solid:fill_rows(w)
  local g = w.grid
  local rows, fill = g.size[2] * g.size[3], kit.kernels("mesh/rows").fill
  local ends <close> = array.zeros("u32", rows)
  local at_holes <close> = self.boundary and array.zeros("u8", rows) or nil
  local r <close> = raster.new(self.mesh, self.measures, w, {})
  self:cross(r, g, at_holes, ends, false)
  local total = kit.prefix_sum(ends)
  if total >= 1 << 32 then
    kit.fail("the rows cross the surface %d times, beyond the limit of 2^32; use fewer", total)
  end
  local lists <close> = array.empty("u32", total + 1)
  self:cross(r, g, at_holes, ends, lists)
  local out, shape =
    kit.volume.empty(g, "u8"), { grid = launch.divide_up(rows, ROWS), block = ROWS }
  fill:launch(shape, out, lists, ends, rows, g.size[1], RULES[self.rule])
  return out
end

-- Makes now what `mask` needs, so that slabs can be fitted to the room that is left.
function Solid:prepare()
  if self.rule == "winding" and not self.measures.is_closed and self.boundary == nil then
    -- On a sheared grid only the tree sees a hole at its true angle.
    local is_square = kit.grid.shear(self.grid) <= SQUARE
    self.boundary = is_square and select(2, edges.survey(self.mesh, solid.MOST_BOUNDARY)) or false
  end
  if self.rule == "vote" or self.boundary == false then
    self:tree()
  end
end

---@param w Window
---@return Volume
function Solid:mask(w)
  self:prepare()
  if self.rule == "vote" then
    local rays <close> = directions(self.samples)
    return self:tree():ask("vote", w, "u8", rays, self.samples)
  elseif self.boundary == false then
    return self:tree():ask("wind", w, "u8", self:tree().strengths)
  end
  return self:fill_rows(w)
end

---@param m Mesh
---@param measures Measures
---@param rule string
---@param samples integer
---@param g Grid
---@return Solid
function solid.new(m, measures, rule, samples, g)
  local s = { mesh = m, measures = measures, rule = rule, samples = samples, grid = g }
  return setmetatable(s, Solid)
end

return solid
