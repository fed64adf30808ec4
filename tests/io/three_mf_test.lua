local exchange = require("io.exchange")
local files = require("io.files")
local meshes = require("support.meshes")
local t = require("support.testing")
local vox = require("voxkiln")

local edit, MODEL = exchange.edit, exchange.MODEL
local BOX = { { 0, 0, 0 }, { 1, 2, 3 } }

local function box(unit)
  return meshes.boxes(BOX):with({ unit = unit })
end

local function written(m, name, options)
  return t.path(name), (files.remarks(m.write, m, t.path(name), options))
end

t.once("lib3mf reads our meshes, with their units, names and colours", function()
  local lists = meshes.box_lists({ { 0.1, 0, 0 }, { 1 / 3, 2e-3, 3e5 } })
  lists.unit, lists.colors = "um", {}
  for i = 1, 8 do
    lists.colors[i] = { i, 30 * i, 255 }
  end
  local m, name = vox.mesh(lists), "<a> & \"b\" \u{b5}m"
  local path, said = written(m, "a.3mf", { name = name })
  t.equal(said, "")
  meshes.ball(8, 2.5):with({ unit = "mm" }):write(t.path("ball.nrrd"))
  local ball = vox.read(t.path("ball.nrrd"), { stream = true }):isosurface({ level = 0 })
  assert(os.rename(written(box("mm"), "gr\xfcn\1.3mf", { unit = "m" }), t.path("b.3mf")))
  local seen, metres, small, round = exchange.seen_by("lib3mf", path, t.path("b.3mf"),
    written(box("nm"), "c.3mf"),
    (written(ball, "d.3mf")))
  t.equal({ seen.unit, seen.name, seen.is_solid }, { "MicroMeter", name, true })
  t.equal({ seen.vertices, seen.faces }, { m:totable().vertices, lists.faces })
  for i, color in ipairs(seen.colors) do
    t.equal(color, lists.colors[1 + lists.faces[(i + 2) // 3][(i - 1) % 3 + 1]])
  end
  t.equal({ #seen.colors, #metres.colors }, { 36, 0 })
  t.equal({ metres.unit, metres.name, small.unit }, { "Meter", "gr\u{fc}n ", "MicroMeter" })
  t.near({ metres.vertices[8], small.vertices[8] }, { { 1e-3, 2e-3, 3e-3 }, { 1e-3, 2e-3, 3e-3 } },
    1e-9)
  local expected = ball:totable()
  t.equal({ round.vertices, round.faces, round.is_solid },
    { expected.vertices, expected.faces, true })
end)

t.once("seams are joined, and bodies that touch are not", function()
  local lists = meshes.box_lists(BOX)
  lists.vertices[9], lists.faces[1][1] = lists.vertices[1], 8
  local touching = meshes.boxes(BOX, { { 1, 0, 0 }, { 2, 2, 3 } })
  local seam, pair = exchange.seen_by("lib3mf", written(vox.mesh(lists), "a.3mf"),
    (written(touching, "b.3mf")))
  t.equal({ seam.is_solid, #seam.vertices, pair.is_solid, #pair.vertices }, { true, 8, true, 16 })
end)

t.once("what a printer would stumble on", function()
  t.contains(select(2, written(box(), "a.3mf")), "no unit", "mm")
  t.equal(select(2, written(box(), "a.3mf", { unit = "mm" })), "")
  local lists = meshes.box_lists(BOX)
  lists.unit = "mm"
  for _, face in ipairs(lists.faces) do
    face[1], face[2] = face[2], face[1]
  end
  t.contains(select(2, written(vox.mesh(lists), "a.3mf")), "inside out")
  table.remove(lists.faces)
  t.contains(select(2, written(vox.mesh(lists), "a.3mf")), "not closed")
  t.fails(function()
    box("mm"):write(t.path("a.3mf"), { unit = "nm" })
  end, "m, mm or um")
  t.fails(function()
    meshes.ball(2, 1):isosurface({ level = 9 }):write(t.path("a.3mf"), { unit = "mm" })
  end, "no faces")
  t.equal(vox.read(t.path("a.3mf")).face_count, 11)
  t.equal(require("voxkiln.core").list_folder(t.path()), { "a.3mf" })
end)

t.once("lib3mf's assemblies, in every unit", function()
  exchange.peer("lib3mf", "write", t.path())
  for name, unit in pairs({
    MicroMeter = { "um", 1 },
    MilliMeter = { "mm", 1 },
    CentiMeter = { "mm", 10 },
    Inch = { "mm", 25.4 },
    Foot = { "mm", 304.8 },
    Meter = { "m", 1 },
    split = { "mm", 1 },
  }) do
    local m, k = vox.read(t.path(name .. ".3mf")), unit[2]
    t.equal({ m.unit, m.face_count, m:is_closed() }, { unit[1], 12, true }, name)
    t.near(m:enclosed_volume() / k ^ 3, 1 + 1 + 8, 1e-3, name)
    t.near({ m:bounds() }, { { -12 * k, -6 * k, 0 }, { 10 * k, 2 * k, 104 * k } }, 1e-4 * k, name)
  end
  local pair = vox.read(t.path("split.3mf"), { series = 1, unit = "um" })
  t.equal({ pair.unit, pair:bounds() }, { "um", { -12000, -6000, 100000 }, { 10000, 0, 104000 } })
  t.fails(function()
    vox.read(t.path("split.3mf"), { series = 2 })
  end, "series=0  corner", "series=1  pair")
  t.equal(vox.info(t.path("Inch.3mf")).face_count, 12)
end)

t.once("models as slicers and editors save them", function()
  local function read(phrase, model, ...)
    return files.remarked(phrase, "a.3mf", exchange.three_mf(model, ...))
  end
  local m = read(nil, "\u{feff}" .. edit(MODEL, ' unit="millimeter"', ""):gsub("\n", "\r\n"))
  t.equal({ m.unit, m:bounds() }, { "mm", { 5, 0, 0 }, { 6, 2, 3 } })
  local prefixed = MODEL:gsub("<(/?)(%a)", "<%1c:%2"):gsub("xmlns", "xmlns:c")
  t.equal(read(nil, prefixed):enclosed_volume(), 1)
  read("colours", edit(MODEL, "<resources>", '<resources><basematerials id="7"/>'))
  local helped = edit(MODEL, "</resources>\n<build>",
    '<object id="3" type="other"><mesh/></object></resources><build><item objectid="3"/>')
  t.equal(read('type "other"', helped).face_count, 4)
  local config = [[<config><object id="1">
    <volume firstid="0" lastid="0"><metadata key="volume_type" value="ModelPart"/></volume>
    <volume firstid="1" lastid="2"><metadata key="volume_type" value="NegativeVolume"/></volume>
  </object></config>]]
  t.equal(read("modifiers", MODEL, { "Metadata/Slic3r_PE_model.config", config }).faces,
    { 0, 2, 1, 2, 0, 3 })
  local far = exchange.three_mf(edit(MODEL, "5 0 0", "1000000000.5 0 0"))
  t.equal(files.remarked(nil, "a.3mf", far, { shift = { -1e9, 0, 0 } }):bounds(), { 0.5, 0, 0 })
end)

t.once("files that cannot be read", function()
  local lattice = 'xmlns:b="http://example.org/beamlattice" requiredextensions="b" unit='
  for _, case in ipairs({
    { "millimeter", "furlong", "furlong" },
    { "unit=", lattice, "beamlattice" },
    { 'v3="1"', 'v3="4"', "out of range" },
    { ' z="3"', "", "z" },
    { 'x="1"', 'x="1,5"', "1,5" },
    { "5 0 0", "5 0", "12 numbers" },
    { 'component objectid="1"', 'component objectid="2"', "holds itself" },
    { 'item objectid="2"', 'item objectid="9"', "object 9" },
    { '<item objectid="2"/>', "", "no items" },
    { "</model>", "", "not XML" },
  }) do
    files.refuses("a.3mf", exchange.three_mf(edit(MODEL, case[1], case[2])), case[3])
  end
  local whole = exchange.three_mf(MODEL)
  files.refuses("a.3mf", whole:sub(1, -30), "zip archive")
  files.refuses("a.3mf", edit(whole, 'y="2"', 'y="7"'), "damaged")
  files.refuses("a.3mf", exchange.zip({ { "a.txt", "text" } }), "no 3D model")
end)
