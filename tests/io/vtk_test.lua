local engine = require("support.engine")
local exchange = require("io.exchange")
local files = require("io.files")
local meshes = require("support.meshes")
local paths = require("voxkiln.base.paths")
local t = require("support.testing")
local vox = require("voxkiln")

local edit = exchange.edit
local TURNED = { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } }
local AWKWARD = "<a> & \"b\" 'c' \u{b5}m </PointData>"

local function every(step, list)
  local some = {}
  for i = 1, #list, step do
    some[#some + 1] = list[i]
  end
  return some
end

local function quietly(path, options)
  return (select(2, files.remarks(vox.read, path, options)))
end

t.once("VTK reads our volumes, of every type, with each voxel in its place", function()
  local names, written = require("voxkiln.base.dtype").names, {}
  for i, name in ipairs(names) do
    written[i] = t.path(name .. ".vti")
    vox.volume({
      size = { 3, 2, 2 },
      dtype = name,
      data = files.ramp(1, 12),
      spacing = { 0.5, 2, 4 },
      origin = { 10, 20, 30 },
      direction = TURNED,
      unit = "um",
    }):write(written[i], { compress = i % 2 == 0, name = AWKWARD })
  end
  for i, seen in ipairs({ exchange.seen_by("vtk", table.unpack(written)) }) do
    local kind = ({ u = "uint", i = "int", f = "float" })[names[i]:sub(1, 1)]
    t.equal({ seen.size, seen.scalars, seen.unit }, { { 3, 2, 2 }, AWKWARD, "um" })
    t.equal(seen.arrays[AWKWARD].dtype, kind .. names[i]:sub(2))
    t.equal(seen.arrays[AWKWARD].data, files.ramp(1, 12))
    t.equal({ seen.points[1], seen.points[3], seen.points[12] },
      { { 10, 20, 30 }, { 10, 21, 30 }, { 8, 21, 34 } })
  end
end)

t.once("VTK reads streamed volumes, in whole compressed blocks or not", function()
  local data, written = files.ramp(0, 1 << 19), {}
  vox.volume({ size = { 128, 128, 32 }, dtype = "i32", data = data }):write(t.path("a.npy"))
  for i, depth in ipairs({ 32, 32, 21 }) do
    written[i] = t.path(i .. ".vti")
    vox.read(t.path("a.npy"), { stream = true, size = { 128, 128, depth } })
      :write(written[i], { compress = i > 1 })
  end
  for i, seen in ipairs({ exchange.seen_by("vtk", table.unpack(written)) }) do
    local expected = table.move(data, 1, 128 * 128 * (i == 3 and 21 or 32), 1, {})
    t.equal(seen.arrays.values.data, every(997, expected))
    t.equal(vox.read(written[i]), expected)
  end
  assert(#t.read(written[2]) < #t.read(written[1]) * 0.9)
end)

t.once("images in every form that VTK writes", function()
  exchange.peer("vtk", "images", t.path())
  local forms = paths.matching(t.path("form_*.vti"))
  t.equal(#forms, 32)
  for _, path in ipairs(forms) do
    local said, v = files.remarks(vox.read, path)
    t.contains(said, "a > b, flow, grain", "array=")
    t.equal({ v.dtype, v }, { "i16", files.ramp(-9000, 60, 300) }, path)
    t.equal(exchange.place(v), { { 5, 4, 3 }, { 0.5, 2, 4 }, { 12, 21, 34 }, TURNED, "um" }, path)
    t.equal(vox.read(path, { array = "flow", channel = 1 }), files.ramp(0.25, 60, 0.75), path)
    local cells = vox.read(path, { series = 2 })
    t.equal({ cells, cells.size, cells.origin },
      { files.ramp(0, 24, 100000), { 4, 3, 2 }, { 11, 21.25, 36 } }, path)
    local region = { array = "grain", from = { 1, 1, 1 }, size = { 2, 2, 1 }, stream = true }
    t.equal(vox.read(path, region):load(), { 1700000, 1800000, 2100000, 2200000 }, path)
    local info = vox.info(path, { array = "flow" })
    t.equal({ info.format, info.series, info.channels, info.dtype }, { "VTI", 3, 3, "f32" })
    local whole = t.read(path)
    local data_end = whole:find("%s*</AppendedData>") or whole:find("%s*</DataArray>%s*</CellData>")
    t.fails(function()
      vox.read(t.write("cut.vti", whole:sub(1, data_end - 6)), { array = "grain" })
    end, "cut.vti", "cut short")
  end
  local ramp = {}
  for i = 1, 1 << 20 do
    ramp[i] = (i - 1) * 7919 % 1000003
  end
  local expected = vox.volume({ size = { 128, 128, 64 }, dtype = "i32", data = ramp })
  for _, form in ipairs({ "00", "01", "10", "11" }) do
    local path = t.path("large_" .. form .. ".vti")
    assert(vox.read(path):with({ like = expected }):equals(expected), form)
    t.equal(vox.read(path, { from = { 126, 127, 62 } }),
      { ramp[#ramp - 16385], ramp[#ramp - 16384], ramp[#ramp - 1], ramp[#ramp] })
  end
  for name, phrase in pairs({ lz4 = "vtkLZ4Data", lzma = "vtkLZMAData", pieces = "2 pieces" }) do
    t.fails(function()
      quietly(t.path(name .. ".vti"))
    end, phrase)
  end
  t.fails(function()
    vox.read(forms[1], { array = "flux" })
  end, "no array flux", "flow")
end)

local IMAGE = [[
<?xml version="1.0"?>
<VTKFile type="ImageData" version="0.1" byte_order="LittleEndian">
<!-- <DataArray format="ascii"> 9 9 </DataArray> -->
<ImageData WholeExtent="0 1 0 0 0 0" Origin="0 0 0" Spacing="1 1 1">
<Piece Extent="0 1 0 0 0 0"><PointData>
<DataArray type="UInt8" Name="a" format="ascii">1 2</DataArray>
</PointData></Piece></ImageData></VTKFile>
]]

t.once("images as other programs and editors save them", function()
  t.equal(files.remarked(nil, "a.vti", IMAGE), { 1, 2 })
  t.equal(files.remarked(nil, "a.VTI", "\u{feff}" .. IMAGE:gsub("\n", "\r\n")), { 1, 2 })
  t.equal(files.remarked(nil, "a.vti.gz", files.filter("gzip", IMAGE)), { 1, 2 })
  local _, output = t.voxkiln({
    "convert",
    t.write("b.vti", edit(IMAGE, "2<", "2 3<")),
    t.path("b.npy"),
  })
  t.contains(output, "1 bytes more")
  local padded_apart = edit(IMAGE, '"ascii">1 2', '"binary">AgAAAA==AQI=')
  t.equal(files.remarked(nil, "a.vti", padded_apart), { 1, 2 })
  local v = files.read("a.vti", edit(IMAGE, 'Spacing="1 1 1"', 'Spacing="-2 3 0"'))
  t.equal({ v.spacing, v.direction[1] }, { { 2, 3, 1 }, { -1, 0, 0 } })
end)

t.once("images that cannot be read", function()
  local binary = edit(IMAGE, '"ascii">1 2', '"binary">AgAAAAEC')
  for _, case in ipairs({
    { "", "XML" },
    { "# vtk DataFile Version 3.0\n", "legacy" },
    { IMAGE:gsub("ImageData", "RectilinearGrid"), "holds RectilinearGrid" },
    { edit(IMAGE, "UInt8", "Bit"), "type Bit" },
    { edit(IMAGE, "1 2<", "1   <"), "cut short" },
    { edit(IMAGE, "1 2<", "1 256<"), "256" },
    { edit(IMAGE, '"a" format="ascii"', '"a" format="appended"'), "no AppendedData" },
    { edit(IMAGE, ' Extent="0 1 0 0 0 0', ' Extent="0 999 0 999 0 999'), "cannot hold" },
    { edit(IMAGE, ' Extent="0 1', ' Extent="0 0.5'), "Extent" },
    { edit(IMAGE, 'Spacing="1 1 1', 'Spacing="1 1'), "Spacing" },
    { edit(binary, ' Extent="0 1', ' Extent="0 2'), "has 2 bytes, but should have 3" },
    { edit(binary, "AgAAAAEC", "AgAA\nAAEC"), "broken into lines" },
    { edit(binary, "AgAAAAEC", "AgAAAA?C"), "cut short" },
  }) do
    files.refuses("a.vti", case[1], case[2])
  end
  t.row(files.ramp(1, 50)):write(t.path("z.vti"), { compress = true })
  local whole = t.read(t.path("z.vti"))
  local at = whole:find("\n</AppendedData>") - 2
  files.refuses("a.vti", whole:sub(1, at - 1) .. "?" .. whole:sub(at + 1), "damaged")
  files.refuses("a.vti", edit(whole, "_\1\0\0\0\0", "_\1\0\0\0\1"), "cut short")
end)

t.once("VTK reads our meshes, with their named values", function()
  local lists = meshes.box_lists({ { 0, 0, 0 }, { 1, 2, 3 } })
  lists.values, lists.unit, lists.normals, lists.colors = files.ramp(0.5, 8), "mm", {}, {}
  for i = 1, 8 do
    lists.normals[i], lists.colors[i] = { i, 0, -i }, { i, 2 * i, 255 }
  end
  local m = vox.mesh(lists)
  local field = t.volume({ 2, 3, 4 }, "f32", function(x, y, z)
    return x + 10 * y + 100 * z + 0.5
  end):with({ unit = "mm" })
  local ids = vox.array({ dtype = "u16", data = files.ramp(1, 8) })
  local values = { [AWKWARD] = field, ids = ids, listed = files.ramp(0.1, 8) }
  m:write(t.path("a.vtp"), { name = "depth", values = values, unit = "um" })
  local ball = meshes.ball(8, 2.5)
  ball:write(t.path("ball.npy"))
  local streamed = vox.read(t.path("ball.npy"), { stream = true })
  streamed:isosurface({ level = 0 }):write(t.path("b.vtp"), { values = { level = streamed } })
  ball:isosurface({ level = 9 }):write(t.path("c.vtp"))

  local seen, round, empty = exchange.seen_by("vtk", t.path("a.vtp"), t.path("b.vtp"),
    t.path("c.vtp"))
  t.equal({ seen.faces, seen.points[8], seen.unit }, { lists.faces, { 1000, 2000, 3000 }, "um" })
  t.equal({ seen.scalars, seen.normals }, { "depth", "Normals" })
  local found = seen.arrays
  t.equal({ found.depth.data, found.listed.data }, { lists.values, values.listed })
  t.equal(found[AWKWARD].data, { 0.5, 1.5, 20.5, 21.5, 300.5, 301.5, 320.5, 321.5 })
  t.equal({ found.ids.dtype, found.ids.data }, { "uint16", ids })
  t.equal({ found.Normals.data, found.colors.data }, { m.normals, m.colors })
  local expected = ball:isosurface({ level = 0 }):totable()
  t.equal({ round.points, round.faces }, { expected.vertices, expected.faces })
  t.near(round.arrays.level.data, files.ramp(0, #round.points, 0), 1e-2)
  t.equal({ #empty.points, vox.read(t.path("c.vtp")).face_count }, { 0, 0 })
end)

t.once("meshes in every form that VTK writes", function()
  exchange.peer("vtk", "meshes", t.path())
  local forms = paths.matching(t.path("form_*.vtp"))
  t.equal(#forms, 32)
  for _, path in ipairs(forms) do
    local said, m = files.remarks(vox.read, path)
    t.contains(said, "left out: other")
    t.equal({ m:is_closed(), m:enclosed_volume(), m.unit }, { true, 6, "um" }, path)
    local lists = m:totable()
    t.equal({ lists.values, lists.normals[8], lists.colors[8] },
      { files.ramp(0, 8, 0.5), { 0, 1, 2 }, { 28, 29, 30 } }, path)
    t.equal(vox.read(path, { array = "other", channel = 1 }).values, files.ramp(1, 8, 2), path)
  end
  t.equal(quietly(forms[1], { unit = "nm" }):totable().vertices[8], { 1000, 2000, 3000 })
  t.contains(files.remarks(vox.read, t.path("extras.vtp")), "cell data", "region", "Lines")
  local whole, pieces = vox.read(t.path("whole.vtp")), vox.read(t.path("pieces.vtp"))
  assert(pieces.vertex_count > whole.vertex_count)
  t.near(pieces:area(), whole:area(), 1e-6)
end)

local TRIANGLE = [[
<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="3" NumberOfPolys="1">
<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">
0 0 0 2 0 0 0 3 0</DataArray></Points><Polys>
<DataArray type="Int32" Name="connectivity" format="ascii">0 1 2</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">3</DataArray>
</Polys></Piece></PolyData></VTKFile>
]]

t.once("meshes that cannot be read", function()
  t.equal(files.read("a.vtp", TRIANGLE):area(), 3)
  for _, case in ipairs({
    { "0 1 2<", "0 1 3<", "out of range" },
    { "0 3 0<", "0 nan 0<", "NaN" },
    { ">3<", ">-3<", "offsets" },
    { ">3<", ">2000000000<", "cannot hold" },
    { 'Points="3"', 'Points="4000000000"', "cannot hold" },
    { 'Polys="1"', 'Polys="0"', "point cloud" },
    { '"offsets"', '"ends"', "no array offsets" },
    { "</Polys></Piece></PolyData></VTKFile>", "", "cut short" },
  }) do
    files.refuses("a.vtp", edit(TRIANGLE, case[1], case[2]), case[3])
  end
end)

t.once("values that cannot be written leave the old file", function()
  local m, path = files.read("a.vtp", TRIANGLE), t.path("a.vtp")
  for _, case in ipairs({
    { { a = { 1, 2 } }, "has 2 numbers, but the mesh has 3" },
    { { a = { 1, "x", 3 } }, "item 2 of values.a" },
    { { a = true }, "values.a must be" },
    { { 1, 2, 3 }, "by name" },
    { { [""] = { 1, 2, 3 } }, "empty" },
  }) do
    t.fails(function()
      m:write(path, { values = case[1] })
    end, case[2])
  end
  t.fails(function()
    m:sample({ volume = t.row({ 0.5, 2 }) })
      :write(path, { name = "a", values = { a = { 1, 2, 3 } } })
  end, "two arrays")
  t.equal(t.read(path), TRIANGLE)
  t.contains(files.remarks(m.write, m, path, { name = "a" }), "name= is not used")
end)

engine.plain("the shell samples named volumes into a .vtp", function()
  local ramp = t.volume({ 4, 4, 4 }, "f32", function(x)
    return x
  end)
  ramp:write(t.path("ramp.nrrd"))
  engine.run_line(0, "isosurface ramp.nrrd a.vtp level=1.25 write.values.x=ramp.nrrd")
  engine.run_line(0, "convert a.vtp b.vtp values.again=ramp.nrrd")
  t.near(vox.read(t.path("b.vtp"), { array = "again" }).values:get(0), 1.25, 1e-6)
  t.contains(engine.run_line(2, "convert a.vtp b.vtp values=ramp.nrrd"), "values.NAME=ramp.nrrd")
end)
