local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local structure = require("support.structure")
local t = require("support.testing")
local vox = require("voxkiln")
local vector = kit.vector

local function check_skeleton(m, o)
  local skeleton = m:skeleton(o)
  t.equal(structure.topology(skeleton), structure.topology(m))
  t.equal(skeleton:count({ mask = m }), skeleton:count(), "it stays inside")
  assert(skeleton:skeleton():equals(skeleton), "it is thin")
  return skeleton
end

local function column(rows, name)
  local values = rows:column(name)
  table.sort(values)
  return values
end

t.case("every device gives the same skeleton, with the mask's topology", function()
  local m = structure.noise({ 70, 7, 6 }, 0.8)
  local skeleton = m:skeleton()
  t.equal(structure.euler_number(skeleton), structure.euler_number(m))
  t.equal(core.hash_text(kit.array.read(skeleton)), "6549f37adda53f897aa9bf231a1f2122")
end)

t.scan("random masks keep their components, cavities and Euler number", function()
  local sizes = { { 33, 12, 11 }, { 130, 7, 8 }, { 40, 41, 1 }, { 1, 20, 21 }, { 8300, 3, 2 } }
  for _, size in ipairs(sizes) do
    for _, density in ipairs({ 0, 0.1, 0.3, 0.5, 0.7, 0.9, 1 }) do
      local m = structure.noise(size, density):with({ spacing = { 1, 1, math.random(3) } })
      check_skeleton(m)
      check_skeleton(m, { prune = 4 })
      check_skeleton(m:dilate({ radius = 1 }), { prune = math.huge })
    end
  end
end)

t.slow("bars of even and odd width keep a line along their middle", function()
  for _, side in ipairs({ { 1, 2 }, { 2, 2 }, { 4, 4 }, { 3, 5 } }) do
    local bar = t.volume({ 34, 9, 9 }, "u8", function(x, y, z)
      local is_across = y >= 2 and y < 2 + side[1] and z >= 2 and z < 2 + side[2]
      return is_across and x >= 2 and x < 32 and 1 or 0
    end)
    local branches = bar:skeleton():branches()
    t.equal(#branches, 1)
    t.near(branches[1].length, 27, 3)
    t.near({ branches[1].from_y, branches[1].from_z }, { 1.5 + side[1] / 2, 1.5 + side[2] / 2 }, 1)
  end
end)

structure.native("a slanted rod's length is within 2%, whatever the voxels' shape", function()
  local slants = {
    { 1, 0, 0 },
    { 0, 0, 1 },
    { 1, 1, 0 },
    { 1, 1, 1 },
    { 10, 1, 0.5 },
    { 2, 1, 5 },
    {
      4,
      3,
      1,
    },
  }
  for _, spacing in ipairs({ { 1, 1, 1 }, { 1, 1, 2 }, { 0.8, 1, 1.6 } }) do
    for _, slant in ipairs(slants) do
      local from, size = { 7.2, 7.4, 7.7 }, {}
      local to = vector.add(from, vector.unit(slant, "slant"), 200)
      for axis = 1, 3 do
        size[axis] = math.ceil((to[axis] + 8) / spacing[axis])
      end
      local g = vox.grid({ size = size, spacing = spacing })
      local rod = structure.rods(g, { { from, to, 4.5 } })
      local branches = rod:skeleton():branches({ mask = rod })
      t.equal(#branches, 1)
      t.near(branches[1].length, 200, 4)
      t.near(branches[1].tortuosity, 1, 0.01)
      t.near(branches[1].thickness, 9, 1)
    end
  end
end)

structure.native("a torus is one loop, and a helix has its tortuosity", function()
  local g = vox.grid({ size = { 60, 60, 20 }, spacing = 2 })
  local torus = vox.map("hypot(hypot(x - 29.3, y - 29.6) - 22, z - 9.2) < 4", {}, { like = g })
  local branches, junctions = torus:skeleton():branches()
  t.equal({ #branches, #junctions, branches[1].kind, branches[1].chord }, { 1, 0, "loop", 0 })
  t.equal(branches[1].tortuosity, nil)
  t.near(branches[1].length / (2 * math.pi * 44), 1, 0.01)
  local helix = vox.map("hypot(x - 24 - 15 * cos(z * pi / 50), y - 24 - 15 * sin(z * pi / 50)) < 4",
    {}, { like = vox.grid({ size = { 48, 48, 201 } }) })
  branches = helix:skeleton():branches()
  t.equal(#branches, 1)
  t.near(branches[1].tortuosity / math.sqrt(1 + (15 * math.pi / 50) ^ 2), 1, 0.02)
end)

structure.native("a tree has its junctions and thicknesses, and pruning takes its twig", function()
  local fork, g = { 50, 40, 20 }, vox.grid({ size = { 100, 90, 40 }, unit = "um" })
  local tree = structure.rods(g, {
    { { 8, 40, 20 }, fork, 4 },
    { fork, { 80, 80, 20 }, 3 },
    { fork, { 74, 8, 20 }, 3 },
    { { 25, 40, 20 }, { 25, 40, 31 }, 2 },
  })
  local branches, junctions = tree:skeleton():branches()
  t.equal(column(branches, "kind"), { "link", "spur", "spur", "spur", "spur" })
  t.equal(junctions:column("branches"), { 3, 3 })
  -- The trunk's tip is a spur of 17, and stays because it is the longer one of its fork.
  branches, junctions = check_skeleton(tree, { prune = 20 }):branches({ mask = tree })
  t.near(column(branches, "length"), { 40, 42, 50 }, 2.5)
  t.near(column(branches, "thickness"), { 6, 6, 8 }, 0.7)
  t.near({ junctions[1].x, junctions[1].y, junctions[1].z }, fork, 2)
  t.equal({ #junctions, junctions[1].unit, branches[1].unit }, { 1, "um", "um" })
  local again = tree:skeleton({ prune = 20 }):branches({ distance = tree:distance() })
  t.equal(again:column("thickness"), branches:column("thickness"))
  t.equal(#tree:skeleton({ prune = math.huge }):branches(), 1)
  t.equal(tree:branches():column("length"), tree:skeleton():branches():column("length"))
end)

local DRAWING = {
  "...#.........#..",
  "...#........#.#.",
  "#######......#..",
  "...#.........#..",
  "...#....#....#..",
  ".......#.#......",
  "###.....#......#",
}

t.case("each kind of branch, and a junction of several voxels", function()
  local image = structure.drawn(DRAWING):with({ spacing = { 2, 3, 1 }, origin = { 10, 20, 30 } })
  local branches, junctions, labels = image:branches({ smooth = 0, labels = true })
  local diamond = 4 * math.sqrt(13)
  t.equal(branches:column("kind"),
    { "spur", "loop", "spur", "spur", "spur", "spur", "loop", "isolated", "isolated" })
  t.near(branches:column("length"), { 6, diamond, 6, 6, 6, 6, diamond, 4, 0 }, 1e-5)
  t.equal(branches:column("from"), { 1, 2, 1, 1, 2, 1, 0, 0, 0 })
  t.equal(branches:column("to"), { 0, 2, 0, 0, 0, 0, 0, 0, 0 })
  t.equal({ branches[1].from_x, branches[1].from_y, branches[1].to_y, branches[1].to_z },
    {
      16,
      26,
      20,
      30,
    })
  t.equal({ junctions:column("voxels"), junctions:column("branches") }, { { 5, 1 }, { 4, 3 } })
  t.equal({ labels:get(0, 2, 0), labels:get(3, 2, 0), labels:get(15, 6, 0) }, { 3, 0, 9 })
end)

t.case("pruning takes spurs, and leaves loops and what is isolated", function()
  local branches, junctions = structure.drawn(DRAWING):skeleton({ prune = 2.5 }):branches()
  t.equal(column(branches, "kind"), { "isolated", "isolated", "isolated", "loop", "loop" })
  t.equal(#junctions, 0)
end)

t.once("skeleton takes a stub of one voxel, but branches measures what it is given", function()
  local image = structure.drawn({ "....#....", "....#....", "...#.#...", "###...###" })
  t.equal({ #image:branches(), #image:skeleton():branches() }, { 3, 1 })
end)

t.once("nothing gives empty tables, and doubtful input is named", function()
  local none = structure.noise({ 5, 4, 3 }, 0)
  local branches, junctions = none:skeleton({ prune = 2 }):branches({ mask = none })
  t.equal({ #branches, #junctions }, { 0, 0 })
  local line = t.row({ 0, 1, 1, 1, 0 }, "u8")
  t.fails(function() line:branches({ mask = line, distance = line }) end, "not both")
  t.fails(function() line:skeleton({ prune = -1 }) end, "prune")
  local said = t.warnings(function() line:branches({ mask = t.row({ 1, 1, 0, 0, 0 }, "u8") }) end)
  t.contains(said[1], "2 voxels of the skeleton lie outside")
  t.equal(line:branches({ mask = t.row({ 1, 1, 1, 1, 1 }, "u8") })[1].thickness, math.huge)
  local hollow = t.volume({ 12, 12, 12 }, "u8", function(x, y, z)
    return math.max(math.abs(x - 5.5), math.abs(y - 5.5), math.abs(z - 5.5)) == 4.5 and 1 or 0
  end)
  t.contains(t.warnings(function() hollow:branches() end)[1], "fill_holes")
end)

t.alone("Berea's skeleton keeps its topology, and no short spur outlasts pruning", function()
  local crop = vox.read(t.data("volumes/berea.tif")):threshold({ at_most = 0 })
    :crop({ from = { 100, 100, 100 }, size = { 200, 200, 200 } })
  local skeleton = crop:skeleton({ prune = 8 })
  t.equal(structure.topology(skeleton), { 262, 48, -512 })
  t.equal(core.hash_text(kit.array.read(skeleton)), "591bbe59eecc101ecd16ac18a6e2d56c")
  t.warnings(function()
    local branches, junctions = skeleton:branches()
    local ends, voxels = 0, 0
    for _, row in ipairs(branches) do
      assert(row.kind ~= "spur" or row.length >= 8)
      ends, voxels = ends + math.min(row.from, 1) + math.min(row.to, 1), voxels + row.voxels
    end
    for _, row in ipairs(junctions) do
      ends, voxels = ends - row.branches, voxels + row.voxels
    end
    t.equal({ ends, voxels }, { 0, skeleton:count() })
  end)
end)

t.huge("a drawing beyond 2^32 voxels has the same branches and Euler number", function()
  local image = structure.drawn(DRAWING)
  local m <close> = vox.volume({ size = { 2048, 2048, 1026 }, dtype = "u8" })
  kit.volume.write_box(m, { 2000, 2000, 1025 }, image)
  t.equal(m:euler_number(), image:euler_number())
  local branches = m:branches()
  t.near(branches:column("length"), image:branches():column("length"), 1e-5)
  t.equal(branches[1].from_z, 1025)
end)
