local Collapses = require("lib.collapses")
local kit = require("voxkiln.kit")
local measure = require("lib.measure")
local vox = require("voxkiln")

local SHARE = 0.4 -- of the proposals, the cheapest, that compete in a round
local LAST_FEW = 0.002 -- of the vertices: with a tolerance, so few proposals are not worth a round
local MOST_FACES = 1 << 29 -- for which every vertex and corner has a number of 32 bits

---@param work Collapses
---@param total integer faces
---@param o {faces: integer?, tolerance: number?}
local function collapse(work, total, o)
  local wanted = o.faces or 0
  local progress <close> = kit.progress("decimate", total - wanted)
  while #work.faces // 3 > wanted do
    local surplus, before = #work.faces // 3 - wanted, #work.live
    local proposed = work:round(SHARE, kit.launch.divide_up(surplus, 2))
    progress:update(total - math.max(#work.faces // 3, wanted))
    if proposed <= (o.tolerance and LAST_FEW * before or 0) then
      return
    end
  end
end

vox.operation({
  name = "decimate",
  summary = "Simplifies a mesh to fewer faces, or as far as a tolerance allows.",
  description = [[
    It removes the vertices that change the shape least, by quadric edge collapse. The others keep
    their places, normals, values and colours. A closed mesh stays closed, every part and handle
    remains, and the rims of holes are kept whole.

    With `tolerance`, the two surfaces stay within that distance of each other. It is checked both
    ways, at several points of every face. With both options, it stops at whichever comes
    first. It warns if it cannot get down to `faces`.
  ]],
  inputs = { "mesh" },
  options = {
    faces = { type = "integer", optional = true, above = 0, help = "the most to keep" },
    tolerance = { type = "finite", optional = true, above = 0, help = "in world units" },
  },
  results = { "mesh" },
  example = [[
    local plate = vox.volume{size={8, 8, 2}, fill=1}:isosurface{level=0.5, closed=true}
    local few = plate:decimate{faces=100}
    assert(few.face_count == 100 and few:is_closed())
  ]],
  ---@param m Mesh
  ---@param o {faces: integer?, tolerance: number?}
  run = kit.mesh.whole(120, function(m, o)
    local measures = measure(m)
    if not (o.faces or o.tolerance) then
      kit.fail("needs faces= or tolerance=")
    elseif m.face_count > MOST_FACES then
      kit.fail("%d faces are beyond the limit of 2^29", m.face_count)
    elseif m.face_count <= (o.faces or 0) or measures.area == 0 then
      return m:copy()
    end
    local work <close> = Collapses.new(m, measures, o.tolerance)
    collapse(work, m.face_count, o)
    local result = work:result()
    if result.face_count > (o.faces or math.huge) then
      local cause = o.tolerance and "exceed the tolerance"
        or "change the topology or a rim, or fold the surface"
      kit.warn("%d faces are left, since fewer would %s", result.face_count, cause)
    end
    return result
  end),
})
