local exchange = require("io.exchange")
local t = require("support.testing")
local vox = require("voxkiln")

-- Three balls of radius 8 along z, 12 apart, of which the outer two are cut by the faces. So the
-- necks have a radius of sqrt(28). A small cavity lies beside them.
local NECK = math.sqrt(28)
local function beads(spacing, unit)
  local size = { 30 // spacing[1], 20 // spacing[2], 34 // spacing[3] + 1 }
  return t.volume(size, "u8", function(i, j, k)
    local x, y, z = i * spacing[1], j * spacing[2] - 9.7, k * spacing[3] - 17
    local along = math.min(math.abs(z), math.abs(math.abs(z) - 12))
    local is_set = (x - 9.6) ^ 2 + y ^ 2 + along ^ 2 < 64 or (x - 24) ^ 2 + y ^ 2 + z ^ 2 < 9
    return is_set and 1 or 0
  end):with({ spacing = spacing, unit = unit })
end

local function close(actual, expected, share)
  t.near(actual / expected, 1, share, ("%g against %g"):format(actual, expected))
end

-- The integral of `f` along a conduit whose width goes evenly from one end's to the other's.
local function along(length, from, to, f)
  local sum = 0
  for i = 0.5, 1000 do
    sum = sum + f(from + (to - from) * i / 1000) * length / 1000
  end
  return sum
end

local function check_beads(spacing)
  local m = beads(spacing)
  local pores, throats, labels = m:pore_network()
  t.equal({ #pores, #throats }, { 4, 2 })
  t.equal(labels:threshold({ above = 0 }), m)
  local joined = pores:where(function(row) return row.coordination > 0 end)
  local by_z = joined:sort({ by = "centroid_z" })
  t.equal({ by_z:column("coordination"), by_z:column("zmin"), by_z:column("zmax") },
    { { 1, 2, 1 }, { true, false, false }, { false, false, true } })
  t.equal(by_z:column("xmin"), { false, false, false })
  close(by_z[2].volume, math.pi * (64 * 12 - 2 * 6 ^ 3 / 3), 0.05)
  t.near(by_z[2].inscribed_diameter, 16, 1)
  for _, throat in ipairs(throats) do
    assert(throat.a == by_z[2].label or throat.b == by_z[2].label)
    t.near(math.abs(throat.centroid_z - 17), 6, 0.7)
    close(throat.area, math.pi * NECK ^ 2, 0.12)
    close(throat.inscribed_diameter, 2 * NECK, 0.07)
    close(throat.length, 12, 0.05)
    local function poiseuille(r) return 8 / (math.pi * r ^ 4) end
    local flow, own = along(12, NECK, 8, poiseuille), 0
    for _, pore in ipairs({ pores[throat.a], pores[throat.b] }) do
      local length = math.abs(pore.centroid_z - throat.centroid_z)
      own = own + along(length, throat.inscribed_diameter / 2, pore.inscribed_diameter / 2,
        poiseuille)
    end
    close(throat.hydraulic_size_factor, 1 / own, 0.002)
    local diffusion = along(12, NECK, 8, function(r) return 1 / (math.pi * r ^ 2) end)
    close(throat.hydraulic_size_factor, 1 / flow, 0.25) -- it goes by the radius to the fourth
    close(throat.diffusive_size_factor, 1 / diffusion, 0.08)
  end
end

t.slow("a string of beads has its pores, necks and conductances", function()
  check_beads({ 1, 1, 1 })
end)

t.once("and the same on uneven voxels", function()
  check_beads({ 0.5, 1.25, 0.75 })
end)

t.once("in 2D the conduits are wedges as deep as the slice", function()
  local discs = t.volume({ 36, 21, 1 }, "u8", function(x, y)
    return (math.abs(x - 17.5) - 7.5) ^ 2 + (y - 10) ^ 2 < 81 and 1 or 0
  end):with({ spacing = { 1, 1, 5 } })
  local pores, throats = discs:pore_network()
  local throat, wide = throats[1], pores[1].inscribed_diameter
  t.equal({ #pores, #throats, pores[1].zmin, pores[1].zmax }, { 2, 1, false, false })
  t.equal({ throat.area, throat.equivalent_diameter }, { 55, 11 })
  local flow = along(throat.length, throat.inscribed_diameter, wide, function(w)
    return 12 / (5 * w ^ 3)
  end)
  close(throat.hydraulic_size_factor, 1 / flow, 1e-5)
  local diffusion = along(throat.length, 11, wide, function(w) return 1 / (5 * w) end)
  close(throat.diffusive_size_factor, 1 / diffusion, 1e-5)
end)

t.once("h merges pores, no pores give no rows, and no walls are refused", function()
  t.equal(#beads({ 1, 1, 1 }):pore_network({ h = 4 }), 2)
  local pores, throats = vox.volume({ size = { 4, 4, 4 }, dtype = "u8" }):pore_network()
  t.equal({ #pores, #throats }, { 0, 0 })
  vox.write_network(pores, throats, t.path("none.vtp"))
  t.equal(#exchange.seen_by("vtk", t.path("none.vtp")).points, 0)
  t.fails(function() vox.volume({ size = { 4, 4, 4 }, fill = 1 }):pore_network() end, "no walls")
end)

t.once("VTK reads a network as points and lines, and a table as points", function()
  local pores, throats = beads({ 1, 1, 1 }, "um"):pore_network()
  pores = pores:sort({ by = "volume" }):with({
    ["<a & b>"] = function(row)
      return row.zmin and 1.5 or nil
    end,
  })
  vox.write_network(pores, throats, t.path("network.vtp"))
  local said = t.warnings(function() pores:with({ note = "text" }):write(t.path("pores.vtp")) end)
  t.contains(said[1], "'note' is left out")
  local seen, alone = exchange.seen_by("vtk", t.path("network.vtp"), t.path("pores.vtp"))
  t.equal({ seen.unit, #seen.points, #seen.faces }, { "um", 4, 2 })
  for i, pore in ipairs(pores) do
    t.equal(seen.points[i], { pore.centroid_x, pore.centroid_y, pore.centroid_z })
    t.equal(seen.arrays.zmin.data[i], pore.zmin and 1 or 0)
    t.equal(seen.arrays["<a & b>"].data[i], pore.zmin and 1.5 or 0 / 0)
  end
  for i, line in ipairs(seen.faces) do
    t.equal({ pores[line[1] + 1].label, pores[line[2] + 1].label }, { throats[i].a, throats[i].b })
  end
  t.equal(seen.arrays.volume.data, pores:column("volume"))
  t.equal(seen.cell_arrays.area.data, throats:column("area"))
  t.equal({ alone.points, alone.faces }, { seen.points, { { 0 }, { 1 }, { 2 }, { 3 } } })
end)

t.once("OpenPNM's table is in metres, and counts pores from 0 by their rows", function()
  local pores, throats = beads({ 1, 1, 1 }, "um"):pore_network()
  pores = pores:sort({ by = "label", descending = true })
  local said = t.warnings(function() vox.write_network(pores, throats, t.path("network.csv")) end)
  t.contains(said[1], "fewer throats than pores", "astype(int)")
  local rows = vox.read(t.path("network.csv"))
  t.equal({ #rows, rows[3]["throat.conns[0]"] == nil }, { 4, true })
  for i, throat in ipairs(throats) do
    t.equal({ rows[i]["throat.conns[0]"], rows[i]["throat.conns[1]"] },
      { 4 - throat.b, 4 - throat.a })
    close(rows[i]["throat.cross_sectional_area"], 1e-12 * throat.area, 1e-12)
    close(rows[i]["throat.hydraulic_size_factors"], 1e-18 * throat.hydraulic_size_factor, 1e-12)
    close(rows[i]["pore.coords[2]"], 1e-6 * pores[i].centroid_z, 1e-12)
  end
  t.equal(rows:column("pore.zmax"), pores:column("zmax"))
end)

t.once("a network that does not hang together is not written", function()
  local pores, throats = beads({ 1, 1, 1 }):pore_network()
  local inner = pores:where(function(row) return not row.zmin end)
  for _, path in ipairs({ t.path("a.vtp"), t.path("a.csv") }) do
    t.fails(function() vox.write_network(inner, throats, path) end, "not both among")
    t.fails(function() vox.write_network(pores:with({ label = 1 }), throats, path) end, "its own")
    t.fails(function() vox.write_network(pores, pores, path) end, "no column a")
  end
  t.fails(function() vox.write_network(pores, throats, t.path("a.stl")) end, ".vtp", ".csv")
  t.fails(function() vox.table({ { n = 1 } }):write(t.path("a.vtp")) end, "needs the columns x")
  t.equal(select(2, t.shell("ls " .. t.quote(t.path()))), "")
end)

t.once("the shell makes the same files as a script", function()
  local m = beads({ 1, 1, 1 }, "um")
  m:write(t.path("m.nrrd"))
  local pores, throats, labels = m:pore_network()
  t.warnings(function() vox.write_network(pores, throats, t.path("script.csv")) end)
  for _, words in ipairs({
    { "pore_network", "m.nrrd", "p.csv", "t.csv", "labels.nrrd" },
    { "write_network", "p.csv", "t.csv", "shell.csv" },
  }) do
    local status, output = t.shell(("cd %s && %s"):format(t.quote(t.path()), t.command(words)))
    t.equal(status, 0, output)
  end
  t.equal(t.read(t.path("shell.csv")), t.read(t.path("script.csv")))
  t.equal(vox.read(t.path("labels.nrrd")), labels)
end)
