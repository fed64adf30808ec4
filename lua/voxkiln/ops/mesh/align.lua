local kit = require("voxkiln.kit")
local measure = require("lib.measure")
local nominal = require("lib.nominal")
local poses = require("lib.align.poses")
local search = require("lib.align.search")
local spots = require("lib.align.spots")
local vox = require("voxkiln")
local affine, vector = kit.affine, kit.vector

-- Between millimetres, and inches, centimetres or a prefix of a thousand.
local FACTORS = {
  25.4,
  1 / 25.4,
  10,
  0.1,
  1e3,
  1e-3,
  1e6,
  1e-6,
  25400,
  1 / 25400,
  0.0254,
  1 / 0.0254,
}
local SAME_SIZE = 2.5 -- a crop or a fixture changes a size by less
local ON_CAD = 0.02 -- a cutoff, at which a spot within 1% of the CAD mesh's size loses under 0.6
local WRONG, DOUBTFUL = 0.5, 0.9 -- of the surface that matches

---@class Alignment
---@field matrix number[][]
---@field rms number
---@field matched number
---@field scale number
---@field mirrored boolean
---@field ambiguous boolean

-- The mistaken unit that best explains a ratio of sizes, or 1.
---@param ratio number
---@return number
local function unit_slip(ratio)
  local best, least = 1, math.abs(math.log(ratio))
  for _, factor in ipairs(least > math.log(SAME_SIZE) and FACTORS or {}) do
    local left = math.abs(math.log(ratio / factor))
    if left < math.min(least, math.log(SAME_SIZE)) then
      best, least = factor, left
    end
  end
  return best
end

---@param m Mesh
---@param cad Nominal
---@param o {search: boolean}
---@return Alignment
local function find(m, cad, o)
  local measures, to_tree, extent = measure(m), cad.tree.to_tree, cad.measures.extent
  if measures.area == 0 then
    kit.fail("the mesh has no surface: it is a %s", m)
  end
  local centroid, radius = spots.shape(m, measures)
  local cad_centroid, cad_radius = spots.shape(cad.mesh, cad.measures)
  local known = nominal.unit_factor(m, cad.mesh)
  local slip = o.search and unit_slip(cad_radius / (known * radius)) or 1
  local scale = known * slip / extent
  local centring = affine.scaling({ scale, scale, scale }, vector.scale(centroid, -scale))
  local shift = { to_tree[1][4], to_tree[2][4], to_tree[3][4] }
  local picked <close> = spots.pick(m, measures, search.SPOTS, centring)
  local target <close> = poses.target(cad)
  local place = affine.scaling({ 1, 1, 1 }, vector.add(shift, centroid, scale))
  local pose, rms, is_ambiguous = search.run({
    target = target,
    spots = picked,
    radius = radius * scale,
    centre = vector.add(shift, cad_centroid, 1 / extent),
    given = { map = place, cutoff = 0.1, mismatch = 1 },
  }, not o.search)
  local matched = 1 - target:score({ pose }, picked, search.SPOTS // 4, ON_CAD)[1].mismatch
  if matched < WRONG then
    kit.fail("at best %.0f%% of the surface lies on the CAD mesh, and it is %.3g times as large, "
      .. "so that is not this part; check the file and the voxel size, and crop any fixture away",
      100 * matched, known * radius / cad_radius)
  end
  local from_tree = affine.scaling({ extent, extent, extent }, vector.scale(shift, -extent))
  local map = affine.compose(from_tree, affine.compose(pose.map, centring))
  return {
    matrix = { map[1], map[2], map[3], { 0, 0, 0, 1 } },
    rms = rms * extent,
    matched = matched,
    scale = slip,
    mirrored = search.is_mirrored(pose),
    ambiguous = is_ambiguous,
  }
end

---@param fit Alignment
local function comment_on(fit)
  if fit.matched < DOUBTFUL then
    kit.warn("only %.0f%% of the surface lies on the CAD mesh; the rest is a fixture, pores or a "
      .. "cut, or else it is another part", 100 * fit.matched)
  end
  if fit.scale ~= 1 then
    kit.warn("it fits only when scaled by %g, so the two have different units of length", fit.scale)
  end
  if fit.mirrored then
    kit.warn("it fits only as a mirror image; the scan's slices may be in the wrong order, or this "
      .. "is the part for the other hand")
  end
  if fit.ambiguous then
    kit.warn("other poses fit as well, because the part, or what was scanned of it, is symmetric")
  end
end

vox.operation({
  name = "align",
  summary = "Moves a scanned surface onto its CAD mesh, from any pose: a best-fit alignment.",
  description = [[
    It tries thousands of poses, and refines the best on the exact triangles, by iterated closest
    points. What lies far from the CAD mesh, such as a dent, a pore or a fixture, counts for
    nothing. It fails if under half of the surface matches.

    `fit.matrix` has four rows, from the mesh to the CAD mesh. `rms` is the distance of what counts,
    and `matched` is the share of the surface that lies on the CAD mesh. It warns, and sets a field,
    if the part is symmetric (`ambiguous`), if it had to be `mirrored`, or if a mistaken unit needed
    a `scale` such as 25.4 or 1000.
  ]],
  inputs = { "mesh" },
  options = {
    to = { type = "mesh", help = "the part as it was designed" },
    search = { type = "boolean", default = true, help = "false only refines the present pose" },
  },
  results = {
    { name = "placed", type = "mesh", help = "the mesh, in the CAD mesh's place and unit" },
    {
      name = "fit",
      type = "table",
      fields = {
        matrix = "list",
        rms = "number",
        matched = "number",
        scale = "number",
        mirrored = "boolean",
        ambiguous = "boolean",
      },
      help = "the fit",
    },
  },
  example = [[
    local steps = vox.map("x + 2 * y + 3 * z < 7", {}, {like=vox.grid{size={6, 4, 3}}})
    local cad = steps:isosurface{level=0.5, closed=true}
    local _, fit = cad:transform{translate={0.1, 0, 0}}:align{to=cad, search=false}
    assert(math.abs(fit.matrix[1][4] + 0.1) < 1e-3)
  ]],
  ---@param given Mesh
  ---@param o {to: Mesh, search: boolean}
  run = function(given, o)
    local cad <close>, m = nominal.new(o.to, "the CAD mesh"), given:load()
    local _ <close>, fit = m, find(m, cad, o)
    comment_on(fit)
    local placed = given:transform({ matrix = fit.matrix })
    return o.to.unit and placed:with({ unit = o.to.unit }) or placed, fit
  end,
})
