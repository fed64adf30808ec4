-- A mesh while it is decimated: see templates/mesh/decimate.cu.
local edges = require("lib.edges")
local kit = require("voxkiln.kit")
local tree = require("lib.tree")
local array, mesh = kit.array, kit.mesh

local AT_POINTS = 0.7 -- of the tolerance, since the surface between checked points may stray more

---@class Collapses
---@field welded Mesh
---@field per_length number
---@field faces Array
---@field live Array
---@field quadrics Array
---@field proposals Array
---@field costs Array
---@field heads Array? these with a tolerance
---@field next Array?
---@field original Array? faces
---@field tree Tree?
---@field tolerance number?
---@field extent number
local Collapses = kit.memory.owner("welded", "faces", "live", "quadrics", "proposals", "costs",
  "heads", "next", "original", "tree")

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("mesh/decimate")
end

function Collapses:drop_flat_faces()
  local is_proper <close> = array.empty("u8", #self.faces // 3)
  kernels().mark_proper:launch({ over = #is_proper }, is_proper, self.faces, #is_proper)
  local before <close> = kit.memory.holding({ self.faces, self.heads })
  local _ <close>, faces, heads = kit.compact(is_proper, table.unpack(before))
  self.faces, self.heads = faces, heads
end

-- The Work of the template, with fans for the present faces. Close the second result.
---@return table
---@return Array[]
function Collapses:work()
  local corners = #self.faces
  local fans = kit.memory.holding({
    array.zeros("u32", #self.costs), array.empty("u32", 2 * corners), array.empty("u32", corners),
  })
  local work = {
    vertices = mesh.parts(self.welded).vertices,
    per_length = self.per_length,
    faces = self.faces,
    ends = fans[1],
    sides = fans[2],
    owners = fans[3],
    quadrics = self.quadrics,
    proposals = self.proposals,
    costs = self.costs,
    live = self.live,
    count = #self.live,
  }
  kernels().list_fans:launch({ over = corners // 3 }, work, corners // 3, true)
  kit.prefix_sum(work.ends, true)
  kernels().list_fans:launch({ over = corners // 3 }, work, corners // 3, false)
  return work, fans
end

-- Close the result.
---@param m Mesh
---@param measures Measures
---@param tolerance number?
---@return Collapses
function Collapses.new(m, measures, tolerance)
  local self = setmetatable({ tolerance = tolerance }, Collapses)
  self.welded = edges.weld(mesh.parts(m))
  local count = self.welded.vertex_count
  self.per_length, self.extent = math.sqrt(m.face_count / measures.area), measures.extent
  self.faces = array.share(mesh.parts(self.welded).faces)
  self:drop_flat_faces()
  if tolerance then
    self.tree = tree.new(self.welded, measures)
    self.original, self.heads = array.copy(self.faces), array.empty("u32", #self.faces // 3)
    self.next = array.empty("u32", count + #self.faces)
    kernels().list_edges:launch({ over = #self.heads }, self:witnesses(), #self.heads)
  end
  self.quadrics, self.proposals = array.empty("f32", 10 * count), array.empty("u32", 2 * count)
  self.costs = array.empty("f32", count)
  array.fill(self.costs, 1)
  self.live = kit.compact(self.costs)
  local work, _ <close> = self:work()
  kernels().start:launch({ over = count }, work)
  return self
end

-- The Witnesses of the template.
---@return table
function Collapses:witnesses()
  local own = self.tree
  return {
    heads = self.heads or false,
    next = self.next or false,
    faces = self.original or false,
    vertex_count = self.welded.vertex_count,
    original = own and own:fields() or
      {
        branches = false,
        discs = false,
        triangles = false,
        root = 0,
      },
    to_tree = kit.affine.fields(own and own.to_tree or kit.affine.scaling({ 1, 1, 1 })),
    tolerance = AT_POINTS * (self.tolerance or 0) * self.per_length,
    tolerance_in_tree = AT_POINTS * (self.tolerance or 0) / self.extent,
  }
end

-- One round, among the cheapest `share` of the proposals. It returns how many there were in all.
---@param share number
---@param most integer collapses
---@return integer
function Collapses:round(share, most)
  local work, _ <close> = self:work()
  local each = { over = work.count }
  kernels().propose:launch(each, work)
  local proposed = kit.summarize(self.costs).valid
  if proposed == 0 then
    return 0
  end
  local flags <close> = array.empty("u8", work.count)
  local q = 100 * math.min(share, 4 * most / proposed) -- about one in four of those will win
  kernels().choose:launch(each, flags, work, self.costs:percentile({ q = q }))
  local winners <close> = kit.compact(flags)
  local count = math.min(#winners, most)
  array.fill(flags, 1)
  kernels().collapse:launch({ over = count }, flags, work, self:witnesses(), winners, count)
  local _ <close>, live = kit.compact(flags, self.live)
  self.live:free()
  self.live = live
  self:drop_flat_faces()
  return proposed
end

-- Without the vertices that no face uses. Close the Collapses afterwards.
---@return Mesh
function Collapses:result()
  local parts, corners = mesh.parts(self.welded), #self.faces
  local numbers <close> = array.zeros("u32", #self.costs)
  kernels().mark_used:launch({ over = corners }, numbers, self.faces, corners)
  local result = edges.marked_vertices(parts, numbers)
  kit.prefix_sum(numbers, true)
  result.faces = array.copy(self.faces)
  kit.kernels("mesh/parts").renumber:launch({ over = corners }, result.faces, numbers, corners)
  return mesh.wrap(result)
end

return Collapses
