-- deviation, wall_thickness and fit, on meshes whose shapes are known.
local kit = require("voxkiln.kit")
local meshes = require("support.meshes")
local parts = require("support.parts")
local t = require("support.testing")
local vox = require("voxkiln")
local vector = kit.vector

local function points(list)
  return vox.mesh({ vertices = list, faces = {} })
end

-- A surface of the points f(i, j), for i up to `columns` and j up to `rows`.
local function sheet(columns, rows, f)
  local vertices, faces = {}, {}
  for j = 0, rows do
    for i = 0, columns do
      local at = #vertices
      vertices[at + 1] = f(i / columns, j / rows)
      if i < columns and j < rows then
        table.insert(faces, { at, at + 1, at + columns + 2 })
        table.insert(faces, { at, at + columns + 2, at + columns + 1 })
      end
    end
  end
  return vox.mesh({ vertices = vertices, faces = faces })
end

t.case("deviation from a box is its signed distance, at faces, edges and corners", function()
  local box, list, expected = meshes.boxes({ { -1, -2, -3 }, { 1, 2, 3 } }), {}, {}
  for i = 1, 300 do
    list[i] = vector.build(function() return 9 * math.random() - 4.5 end)
    local beyond = vector.build(function(axis) return math.abs(list[i][axis]) - axis end)
    local outside = vector.build(function(axis) return math.max(beyond[axis], 0) end)
    expected[i] = vector.length(outside) + math.min(math.max(table.unpack(beyond)), 0)
  end
  t.near(points(list):deviation({ from = box }).values, expected, 1e-5)
  local in_um = points(list):transform({ scale = 1000 }):with({ unit = "um" })
  t.near(in_um:deviation({ from = box:with({ unit = "mm" }) }).values:get(7), 1000 * expected[8],
    0.01)
end)

t.case("the side is right at sharp edges and tips, and for a mesh that is inside out", function()
  local spike = { { 0, 0, 0 }, { 1, 0, 0 }, { 0, 0.3, 0 }, { 0.2, 0.1, 5 } }
  local outward = { { 0, 2, 1 }, { 0, 1, 3 }, { 1, 2, 3 }, { 2, 0, 3 } }
  local inward = { { 0, 1, 2 }, { 0, 3, 1 }, { 1, 3, 2 }, { 2, 3, 0 } }
  local list = {}
  for i = 1, 400 do
    list[i] = vector.add(spike[i % 4 + 1], vector.build(function() return math.random() - 0.5 end))
  end
  local triangles = meshes.triangles(vox.mesh({ vertices = spike, faces = outward }))
  for _, faces in ipairs({ outward, inward }) do
    local found = points(list):deviation({ from = vox.mesh({ vertices = spike, faces = faces }) })
    for i, value in ipairs(found.values:totable()) do
      t.equal(value < 0, meshes.winding(triangles, list[i]) > 0.5, "point " .. i)
    end
  end
end)

t.case("an open CAD mesh has no sides, and an empty one no surface", function()
  local open = vox.mesh({
    vertices = { { 0, 0, 0 }, { 1, 0, 0 }, { 0, 1, 0 } },
    faces = {
      { 0, 1, 2 },
    },
  })
  local below = points({ { 0.2, 0.2, -3 } })
  t.fails(function() below:deviation({ from = open }) end, "is open", "3 edges border a hole")
  t.near(below:deviation({ from = open, signed = false }).values, { 3 }, 1e-6)
  t.fails(function() open:deviation({ from = below }) end, "has no surface")
end)

t.case("the walls of a wedge are those of the closed forms", function()
  local angle = math.rad(20)
  local depth = ("min(min(w + 4.3, (u + 13) * %.9f - (w + 4.3) * %.9f), min(13 - u, 12 - abs(v)))")
  local wedge = parts.mesh(depth:format(math.sin(angle), math.cos(angle)), 30)
  local rays = wedge:wall_thickness({ method = "ray" }).values:totable()
  local spheres, checked = wedge:wall_thickness().values:totable(), 0
  for i, p in ipairs(wedge:totable().vertices) do
    if math.abs(p.z + 4.3) < 1e-3 and math.abs(p.y) < 4 and math.abs(p.x) < 4 then
      t.near(rays[i], (p.x + 13) * math.tan(angle), 0.01)
      t.near(spheres[i], 2 * (p.x + 13) * math.tan(angle / 2), 0.01)
      checked = checked + 1
    end
  end
  t.equal(checked, 64)
end)

t.case("a ray that leaves through a hole measures nothing", function()
  local flat = sheet(2, 2, function(i, j) return { i, j, 0 } end)
  t.equal(kit.summarize(flat:wall_thickness().values).valid, 0)
end)

local POSE = { rotate = { 20, -35, 70 }, translate = { 100, -40, 7 } }

local function posed(p, as_direction)
  local moved = points({ p }):transform({
    rotate = POSE.rotate,
    translate = not as_direction and POSE.translate or nil,
  })
  return moved:totable().vertices[1]
end

local function is_along(axis, direction)
  t.near(math.abs(vector.dot(axis, posed(direction, true))), 1, 1e-6, "the axis")
end

t.case("exact points on an arc of 30 degrees give a cylinder and a cone", function()
  for shape, slope in pairs({ cylinder = 0, cone = 0.5 }) do
    local arc = sheet(12, 8, function(i, j)
      local r = 10 + slope * 6 * (j - 0.5)
      return { r * math.cos(math.rad(30 * i)), r * math.sin(math.rad(30 * i)), 6 * j }
    end)
    local f = arc:transform(POSE):fit({ shape = shape, near = posed({ 10, 2, 3 }) })
    t.near({ f.diameter, f.length, f.form }, { 20, 6, 0 }, 2e-3, shape)
    t.near(f.center, posed({ 0, 0, 3 }), 2e-3)
    is_along(f.axis, { 0, 0, 1 })
    t.equal(f.hole, false)
    if shape == "cone" then
      t.near(f.angle, 2 * math.deg(math.atan(slope)), 2e-3)
      t.near(f.apex, posed({ 0, 0, -17 }), 5e-3)
    end
  end
end)

t.slow("an oval bore's form is its ovality, and its diameter the mean", function()
  local oval = sheet(120, 10, function(i, j)
    local r = 5 + 0.02 * math.cos(4 * math.pi * i)
    return { r * math.cos(2 * math.pi * i), -r * math.sin(2 * math.pi * i), 8 * j }
  end)
  local f = oval:transform(POSE):fit({ shape = "cylinder", near = posed({ 0, 0, 4 }) })
  t.near({ f.diameter, f.form, f.rms }, { 10, 0.04, 0.02 / math.sqrt(2) }, 1e-3)
  t.equal(f.hole, true)
end)

t.slow("a feature ends at its edges, and a wrong shape is named", function()
  local block = parts.mesh(parts.BLOCK, 76, 0.5):transform(POSE)
  local step = block:fit({ shape = "plane", near = posed({ -12, 0, 2.5 }) })
  t.near(step.area, 9 * 22, 0.15 * 9 * 22)
  t.near(step.center, posed({ -11.5, 0, 2 }), 0.1)
  t.near(step.axis, posed({ 0, 0, 1 }, true), 1e-4)
  local bore = block:fit({ shape = "cylinder", near = posed({ 6, -2, 0 }) })
  t.near({ bore.diameter, bore.length / 10 }, { 10, 1.55 }, 0.06)
  t.fails(function() block:fit({ shape = "sphere", near = posed({ -12, 0, 2.5 }) }) end, "is flat")
  t.contains(t.warnings(function()
    parts.mesh("12 - hypot(hypot(u, v), w)", 28):fit({ shape = "cylinder", near = { 12, 0, 0 } })
  end)[1], "may be another shape")
end)

t.once("the few, long faces of a CAD file give its bore and its face", function()
  local cad = vox.read(t.data("meshes/featuretype.STL"))
  local low, high = cad:bounds()
  local base = cad:fit({ shape = "plane", near = { 0, 0, low.z - 1 } })
  t.near({ base.center.z, base.axis.z, base.form }, { low.z, -1, 0 }, 1e-5)
  assert(base.area > 0.6 * (high.x - low.x) * (high.y - low.y))
  local tube = sheet(24, 1, function(i, j)
    return { 3 * math.cos(2 * math.pi * i), 3 * math.sin(2 * math.pi * i), 40 * j }
  end)
  t.near(tube:fit({ shape = "cylinder", near = { 3, 1, 9 } }).diameter, 6, 1e-4)
end)
