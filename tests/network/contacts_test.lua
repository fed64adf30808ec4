local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

-- A row for each pair, from a loop over every face.
local function brute_force(labels, intensity, background)
  local size, spacing, data = labels.size, labels.spacing, labels:totable()
  local values, steps = intensity and intensity:totable(), { 1, size.x, size.x * size.y }
  local rows, by_pair = {}, {}
  for i, own in ipairs(data) do
    local at = { (i - 1) % size.x, (i - 1) // size.x % size.y, (i - 1) // steps[3] }
    for axis = 1, 3 do
      local other = at[axis] + 1 < size[axis] and data[i + steps[axis]] or own
      local a, b = math.min(own, other), math.max(own, other)
      if a < b and (a > 0 or background) then
        local row = by_pair[a << 32 | b]
        if not row then
          row = { a = a, b = b, faces = 0, area = 0, moment = { 0, 0, 0 }, through = { 0, 0, 0 } }
          rows[#rows + 1], by_pair[a << 32 | b] = row, row
        end
        local area = spacing.x * spacing.y * spacing.z / spacing[axis]
        row.faces, row.area = row.faces + 1, row.area + area
        row.through[axis] = row.through[axis] + (own == a and area or -area)
        for k = 1, 3 do
          local place = labels.origin[k] + spacing[k] * (at[k] + (k == axis and 0.5 or 0))
          row.moment[k] = row.moment[k] + area * place
        end
        local lower = values and math.min(values[i], values[i + steps[axis]])
        row.saddle = lower and math.max(row.saddle or lower, lower)
      end
    end
  end
  table.sort(rows, function(p, q) return p.a < q.a or p.a == q.a and p.b < q.b end)
  return rows
end

local function check(labels, intensity, background)
  local found = labels:contacts({ intensity = intensity, background = background })
  local expected = brute_force(labels, intensity, background)
  t.equal(#found, #expected)
  for i, want in ipairs(expected) do
    local row = found[i]
    t.equal({ row.a, row.b, row.faces, row.saddle }, { want.a, want.b, want.faces, want.saddle })
    t.near(row.area, want.area, 1e-9)
    t.near({ row.centroid_x, row.centroid_y, row.centroid_z },
      kit.vector.scale(want.moment, 1 / want.area), 1e-9)
    t.near(kit.vector.scale({ row.normal_x, row.normal_y, row.normal_z }, row.projected_area),
      want.through, 1e-9)
  end
end

t.case("contacts equal brute force, on uneven voxels and with the highest labels", function()
  local choices = { 0, 1, 2, 77, 1 << 31, (1 << 32) - 1 }
  for _, size in ipairs({ { 19, 7, 5 }, { 9, 8, 1 }, { 1, 1, 30 }, { 1, 1, 1 } }) do
    local fields = { spacing = { 0.5, 2, 1.25 }, origin = { 3, -4, 5 } }
    local labels = t.volume(size, "u32", function() return choices[math.random(6)] end):with(fields)
    local grey = t.volume(size, "f32", function() return math.random(-50, 20) end):with(fields)
    check(labels, grey, false)
    check(labels, nil, true)
  end
end)

t.case("blocks, whose contacts are listed only at their corners", function()
  check((t.volume({ 40, 22, 12 }, "u32", function(x, y, z)
    return ((x + z // 2) // 7 * 5 + y // 6 * 3 + z // 5) % 11
  end)))
end)

t.once("a slanted contact has its true area and normal, on a sheared grid too", function()
  local turned = { { 0, 1, 0 }, { 1, 0.3, 0 }, { 0.2, 0, 1 } }
  for _, fields in ipairs({ {}, { spacing = { 0.5, 1, 0.7 }, direction = turned } }) do
    fields.size = { 56, 34, 42 }
    local g = vox.grid(fields)
    local centre = kit.grid.to_world(g, { 28, 17, 21 })
    local ball = t.volume(g.size, "u32", function(x, y, z)
      local p = kit.vector.add(kit.grid.to_world(g, { x, y, z }), centre, -1)
      return kit.vector.length(p) > 12 and 0 or p.x + 2 * p.y - 2 * p.z < 0.1 and 1 or 2
    end):with({ like = g })
    local row = ball:contacts()[1]
    t.near(row.projected_area / (math.pi * 144), 1, 0.06)
    t.near({ row.normal_x, row.normal_y, row.normal_z }, { 1 / 3, 2 / 3, -2 / 3 }, 0.02)
    t.near({ row.centroid_x, row.centroid_y, row.centroid_z }, centre, 0.2)
  end
end)

t.once("contacts leave out NaN, keep the unit, and refuse what are not labels", function()
  local labels = t.row({ 1, 2, 1, 3 }, "u32"):with({ unit = "um" })
  local found = labels:contacts({ intensity = t.row({ 0 / 0, 5, 4, 0 / 0 }) })
  t.equal({ found[1].saddle, found[2].saddle, found[1].unit }, { 4, 0 / 0, "um" })
  t.fails(function() t.row({ 1, 2 }):contacts() end, "labels must be integers")
  t.fails(function() t.row({ 1, -2 }, "i8"):contacts() end, "but one is -2")
end)

-- Label n is at place n - 1, scrambled by a multiplication that can be undone.
t.large("a million labels have their three million contacts, in linear memory", function()
  local SIDE, COUNT, FACTOR, INVERSE = 100, 1000000, 7919, 17679
  assert(FACTOR * INVERSE % COUNT == 1)
  local labels = t.volume({ SIDE, SIDE, SIDE }, "u32", function(x, y, z)
    return (x + SIDE * (y + SIDE * z)) * FACTOR % COUNT + 1
  end)
  local before = vox.stats({ reset_peak = true }).bytes_in_use
  local found = labels:contacts()
  t.equal(#found, 3 * SIDE * SIDE * (SIDE - 1))
  assert(vox.stats().peak_bytes - before < 250 * #found)
  local a, b, faces = found:column("a"), found:column("b"), found:column("faces")
  for row = 1, #found do
    local p, q = (a[row] - 1) * INVERSE % COUNT, (b[row] - 1) * INVERSE % COUNT
    local steps = math.abs(p % SIDE - q % SIDE) + math.abs(p // SIDE % SIDE - q // SIDE % SIDE)
      + math.abs(p // SIDE ^ 2 - q // SIDE ^ 2)
    assert(steps == 1 and faces[row] == 1 and a[row] < b[row])
    assert(row == 1 or a[row - 1] << 32 | b[row - 1] < a[row] << 32 | b[row])
  end
end)
