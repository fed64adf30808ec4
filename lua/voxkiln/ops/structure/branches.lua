local bits = require("lib.bits")
local graph = require("lib.graph")
local kit = require("voxkiln.kit")
local tables = require("lib.branch_tables")
local thinning = require("lib.thinning")
local vox = require("voxkiln")

---@param skeleton Volume
---@param smooth number
---@return Graph
local function graph_of(skeleton, smooth)
  local mask <close> = bits.pack(skeleton)
  local thinned <close> = not thinning.is_thin(mask, skeleton.size) and thinning.of(skeleton)
  return graph.of(thinned or mask, skeleton.grid, smooth)
end

---@param found Graph
---@return Volume
local function labels_of(found)
  local labels = kit.volume.zeros(found.grid, "u32")
  graph.launch("paint_branches", found.count, labels, labels.size, found:fields())
  return labels
end

vox.operation({
  name = "branches",
  summary = "Tables of a skeleton's branches and junctions, with length, thickness and tortuosity.",
  description = [[
    Voxels with more than two neighbours make a junction, together with all such that they touch.
    The rest are branches. A mask that is not yet thin is thinned first, as by `skeleton`.

    A branch has the columns branch, kind (link, spur, isolated or loop), from and to (junctions,
    or 0 for none), voxels, length, chord, tortuosity (length over chord; missing for a loop or a
    point), from_x/y/z, to_x/y/z and unit. A junction has junction, branches, voxels, x, y, z and
    unit. With `mask` or `distance`, both get thickness, thickness_min and thickness_max: twice the
    distance at their voxels. Lengths and positions are in the world.
  ]],
  options = {
    mask = { type = "aligned", optional = true, help = "the object, for its thickness" },
    distance = { type = "aligned", optional = true, help = "the object's, in place of `mask`" },
    smooth = {
      type = "finite",
      range = { 0, 100 },
      default = graph.SMOOTH,
      help = "lengths are averaged this far to each side, in voxels of the coarsest axis",
    },
    labels = { type = "boolean", default = false, help = "also returns each voxel's branch" },
  },
  results = {
    { name = "branches", type = "data table", help = "a row for each branch" },
    { name = "junctions", type = "data table", help = "a row for each junction" },
    { name = "labels", type = "volume", optional = true, help = "labels of u32, if asked for" },
  },
  example = [[
    local cross = vox.map("x == 5 || y == 5", {}, {like=vox.grid{size={11, 11, 1}, spacing=2}})
    local branches, junctions = cross:branches{}
    assert(#branches == 4 and #junctions == 1 and junctions[1].x == 10)
    assert(branches[1].kind == "spur" and math.abs(branches[1].length - 10) < 1e-5)
  ]],
  ---@param o {mask: Volume?, distance: Volume?, smooth: number, labels: boolean}
  run = function(skeleton, o)
    if o.mask and o.distance then
      kit.fail("give mask or distance, not both")
    end
    local found <close>, object = graph_of(skeleton, o.smooth), o.mask or o.distance
    if object then
      local computed <close> = o.mask and o.mask:distance()
      tables.add_thickness(found, computed or object)
    end
    local unit = skeleton.unit or object and object.unit
    local branches = tables.branches(found, object ~= nil, unit)
    local junctions = tables.junctions(found, object ~= nil, unit)
    if o.labels then
      return branches, junctions, labels_of(found)
    end
    return branches, junctions
  end,
})
