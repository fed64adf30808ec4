local meshes = require("support.meshes")
local t = require("support.testing")
local vox = require("voxkiln")

local function read(name, text, options)
  return vox.read(t.write(name, text), options)
end

local function refuses(name, text, ...)
  t.fails(function()
    read(name, text)
  end, name, ...)
end

-- Triangles, area and volume, by trimesh.
local PUBLIC = {
  ["spot.obj"] = { 5856, 5.709519, 0.7182588 },
  ["bunny.obj"] = { 69451, 0.05712879 },
  ["sphere.obj"] = { 960, 48.6493, 31.77914 },
  ["sphere_with_holes.obj"] = { 898, 45.32254 },
  ["featuretype.STL"] = { 3476, 53.82739, 11.62773 },
  ["20mm-xyz-cube.stl"] = { 260, 2499.025, 7938.682 },
  ["unit_cube.STL"] = { 12, 6, 1 },
  ["cube.OBJ"] = { 12, 6, 1 },
  ["cube_blender_uv.ply"] = { 12, 6, 1 },
  ["multibody.stl"] = { 32, 0.367239, 0.01404047, has_flips = true },
  ["two_objects_mixed_case_names.stl"] = { 24, 12, 2 },
  ["negative_indices.obj"] = { 12, 24, 8 },
  ["polygonfaces.obj"] = { 3 },
  ["sphere.ply"] = { 1280, 12.50649, 4.15274 },
  ["tet.ply"] = { 4, 8.944272, 1.333333 },
  ["ballA.off"] = { 3796, 605.9094, 1401.105 },
  ["comments.off"] = { 12, 32, 12.31681 },
}

t.case("public files give the figures of another reader", function()
  for name, figures in pairs(PUBLIC) do
    local m, faces, area, volume = vox.read(t.data("meshes/" .. name)), table.unpack(figures)
    t.equal(
      { m.face_count, m:is_closed() },
      { faces, volume ~= nil and not figures.has_flips },
      name
    )
    if area then
      t.near(m:area() / area, 1, 1e-6, name)
    end
    if volume then
      t.near(m:enclosed_volume() / volume, 1, 1e-6, name)
    end
  end
  local chair = vox.read(t.data("meshes/chair_model.binvox"))
  t.equal({ chair.size, chair:count() }, { { 32, 32, 32 }, 1932 })
end)

local function painted_ball()
  local ball = meshes.ball(6, 2):with({ spacing = 0.37, origin = { -1e3, 0, 1e-3 }, unit = "mm" })
  local ramp = t.volume(ball.size, "f32", function(x)
    return x
  end):with({ like = ball })
  return ball:isosurface({ level = 0, normals = true }):sample({ volume = ramp }):color()
end

local FORMS = {
  { "m.stl" },
  { "m.stl", text = true },
  { "m.obj", "vertices", "faces", "normals", "colors" },
  { "m.ply", "vertices", "faces", "normals", "values", "colors" },
  { "m.ply", "vertices", "faces", "normals", "values", "colors", text = true },
  { "m.off", "vertices", "faces", "colors" },
}

t.case("each format gives back exactly what it holds", function()
  local m, empty = painted_ball(), vox.mesh({ vertices = {}, faces = {} })
  for _, form in ipairs(FORMS) do
    local path = t.path(form[1])
    m:write(path, { text = form.text })
    local back = vox.read(path)
    t.equal({ back.vertex_count, meshes.triangles(back) }, { m.vertex_count, meshes.triangles(m) })
    for i = 2, #form do
      t.equal(back[form[i]], m[form[i]], form[1] .. " " .. form[i])
    end
    empty:write(path, { text = form.text })
    t.equal(vox.read(path).face_count, 0)
  end
  m:write(t.path("m.ply"), { unit = "um" })
  local back = vox.read(t.path("m.ply"), { unit = "um" })
  t.equal(back.unit, "um")
  t.near(back:area() / m:area(), 1e6, 100)
end)

t.once("a file that is cut anywhere is refused, or is a smaller OBJ", function()
  local m = meshes.boxes({ { 0, 0, 0 }, { 1, 1, 1 } })
  for _, form in ipairs(FORMS) do
    m:write(t.path(form[1]), { text = form.text })
    local whole = t.read(t.path(form[1]))
    for size = 16, #whole - 8, 7 do
      local ok, result = pcall(read, "cut." .. form[1], whole:sub(1, size))
      assert(not ok or (form[1] == "m.obj" and result.face_count < 12), form[1] .. size)
    end
  end
end)

t.once("text is read as editors and exporters save it", function()
  local m = painted_ball()
  for _, form in ipairs(FORMS) do
    local path = t.path(form[1])
    m:write(path, { text = form.text })
    local clean = t.read(path)
    for _, text in
    ipairs(clean:find("\0") and {} or {
      "\u{feff}" .. clean:gsub("\n", "\r\n"),
      (clean:gsub("\n", "\r")),
      "\n" .. clean:upper():gsub(" ", " \t"):gsub("\n", "  \n\n  "),
      (clean:gsub("\n$", "")),
    })
    do
      t.equal(meshes.triangles(read(form[1], text)), meshes.triangles(m), form[1])
    end
  end
end)

local SQUARE = "0 0 0\n2 0 0\n2 2 0\n0 2 0\n"
local OBJ_SQUARE = SQUARE:gsub("[^\n]+", "v %0")

t.once("OBJ takes every form of corner, and cuts concave faces", function()
  for _, faces in ipairs({
    "f 1 2 3 4",
    "vt 0 0\nf 1/1 2/1 3/1 # one\ng b\nf -4/1/1 -2/1/1 -1/1/1",
    "vn 0 0 1\nf 1//1 2//1 \\\n 3//1 4//1\nl 1 2",
  }) do
    t.equal(read("a.obj", "mtllib gr\u{fc}n.mtl\n" .. OBJ_SQUARE .. faces):area(), 4)
  end
  t.equal(read("a.obj", "f 1 2 3\n" .. OBJ_SQUARE):area(), 2)
  local comb =
  { "0 0", "5 0", "5 3", "4 3", "4 1", "3 1", "3 3", "2 3", "2 1", "1 1", "1 3", "0 3" }
  local ring = { "0 0", "4 0", "4 4", "0 4", "0 0", "1 1", "1 3", "3 3", "3 1", "1 1" }
  for area, outline in pairs({ [11] = comb, [12] = ring }) do
    for start = 1, #outline do
      local text, face = "", "f"
      for i, point in ipairs(outline) do
        text = text .. (start % 2 == 0 and "v 7 %s\n" or "v %s 7\n"):format(point)
        face = face .. " " .. (start + (start % 3 == 0 and -i or i)) % #outline + 1
      end
      t.equal(read("a.obj", text .. face):area(), area)
    end
  end
end)

local function ply(format, lines)
  return ("ply\nformat %s 1.0\n%s\nend_header\n"):format(format, lines:gsub(";%s*", "\n"))
end
local PLY_VERTICES = "element vertex 4; property float x; property float y; property float z; "
local PLY_SQUARE =
  ply("ascii", PLY_VERTICES .. "element face 1; property list uchar int vertex_indices")

t.once("PLY takes any byte order, types, and order of properties and elements", function()
  local lines = [[element face 1; property list uint8 float32 texcoord; property short flags;
    property list ushort uint vertex_index; element edge 1; property int a; element vertex 4;
    property double z; property uchar blue; property short y; property uchar green;
    property float x; property uchar red]]
  for format, order in pairs({ binary_big_endian = ">", binary_little_endian = "<" }) do
    local data = (order .. "Bffh HI4I4I4I4 i4"):pack(2, 0.5, 0.5, -1, 4, 0, 1, 2, 3, 10)
    for x, y in SQUARE:gmatch("(%d) (%d) 0") do
      data = data .. (order .. "dBhBfB"):pack(1.5, 3, -y, 2, x, 1)
    end
    local m = read("a.ply", ply(format, lines) .. data)
    t.equal({ m:area(), m:totable().colors[4], (m:bounds()) }, { 4, { 1, 2, 3 }, { 0, -2, 1.5 } })
  end
  local strips =
    ply("ascii", PLY_VERTICES .. "element tristrips 1; property list int int vertex_indices")
  t.equal(read("a.ply", strips .. SQUARE .. "6 0 1 3 2 -1 0\n").faces, { 0, 1, 3, 2, 3, 1 })
end)

t.once("OFF takes its header in every form, and STL a binary title of solid", function()
  for _, head in ipairs({ "OFF 4 1 0\n", "OFF4 1 0\n", "4 1\n", "# a\nOFF\n\n4 1 4 # b\n" }) do
    t.equal(read("a.off", head .. SQUARE .. "4 0 1 2 3 255 0 0\n"):area(), 4)
  end
  local rich =
    read("a.off", "CNOFF\n4 1 0\n" .. SQUARE:gsub("\n", " 0 0 1 9 8 7 255\n") .. "3 0 1 2")
  t.equal({ rich:totable().normals[1], rich:totable().colors[1] }, { { 0, 0, 1 }, { 9, 8, 7 } })
  local record = ("<" .. ("f"):rep(12) .. "H"):pack(0 / 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0)
  t.equal(read("a.stl", ("%-80s\1\0\0\0"):format("solid a") .. record):area(), 2)
end)

t.once("STL welds across noise near zero, and a wild vertex harms no other", function()
  local lists = meshes.box_lists({ { 0, 0, 0 }, { 1, 1, 1 } })
  table.move({ { 3e-16, 0, -1e-17 }, { 1e30, 0, 0 } }, 1, 2, 9, lists.vertices)
  lists.faces[1][1], lists.faces[13] = 8, { 9, 9, 9 }
  vox.mesh(lists):write(t.path("a.stl"))
  local m = vox.read(t.path("a.stl"))
  t.equal({ m.vertex_count, m:area(), m:is_closed() }, { 9, 6, true })
end)

t.once("a bad file's message has the cause, and the line of a text", function()
  refuses("a.obj", OBJ_SQUARE .. "f 1 2 3\nf 1 2 5\n", "line 6", "number 5 is out of range")
  refuses("a.obj", OBJ_SQUARE .. "f 0 1 2\n", "line 5", "counted from 1")
  refuses("a.obj", OBJ_SQUARE .. "f -5 1 2\n", "line 5", "out of range")
  refuses("a.obj", "v 0 0 0\r\nv 1 nan 0\r\n", "line 2", "NaN")
  refuses("a.obj", "v 1e39 0 0\n", "line 1", "infinite")
  refuses("a.obj", "v 0,5 0 0\n", "line 1", "no comma", "'0,5'")
  refuses("a.obj", OBJ_SQUARE .. "v 1 2", "line 5", "cut short")
  refuses("a.obj", OBJ_SQUARE, "no faces")
  refuses("a.obj", "v\0 \0", "line 1", "no ASCII text")
  refuses("a.obj", "", "empty")
  refuses("a.off", "OFF\n4 1 0\n" .. SQUARE .. "3 0 1 4\n", "line 7", "out of range")
  refuses("a.off", "OFF\n2000000000 1 0\n" .. SQUARE, "line 6", "cut short")
  refuses("a.ply", PLY_SQUARE .. SQUARE .. "3 0 1 -1\n", "line 14", "face 1 of 1", "out of range")
  refuses("a.ply", PLY_SQUARE .. "0 0 0\n0 0 nan\n", "line 11", "NaN")
  refuses(
    "a.ply",
    PLY_SQUARE:gsub("ascii", "binary_big_endian") .. "abcdefghijklm",
    "vertex 2 of 4",
    "cut short"
  )
  refuses("a.stl", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n", "line 4", "cut short")
  local title = ("%-80s"):format("solid a")
  refuses("a.stl", title .. "\2\0\0\0" .. ("\0"):rep(70), "cut short", "2 triangles has 184 bytes")
  refuses("a.stl", title .. "\1\0\0\0" .. ("\xff"):rep(50), "triangle 1", "NaN")
  refuses("a.binvox", "#binvox 1\ndim 9999 9999 9999\ndata\n\1\8", "cut short", "holds 8")
  refuses("a.binvox", "#binvox 1\ndim 2 2 2\nscale 0\ndata\n\1\8", "line 3", "scale")
end)

t.case("binvox has y fastest, and keeps position and scale", function()
  local v =
    read("a.binvox", "#binvox 1\ndim 2 2 2\ntranslate 1 2 3\nscale 4\ndata\n\0\1\1\1\0\2\1\1\0\3")
  t.equal({ v, v.origin, v.spacing.x }, { { 0, 1, 1, 0, 0, 0, 0, 0 }, { 2, 3, 4 }, 2 })
  local m =
    meshes.boxes({ { 100.1, -7, 3 }, { 103, -5, 4 } }):transform({ rotate = { 10, 20, 30 } })
  v = m:voxelize({ resolution = 20, margin = 1 })
  v:write(t.path("a.binvox"))
  assert(vox.read(t.path("a.binvox")):equals(v))
  v:write(t.path("a.binvox"), { cube = true })
  local cube = vox.read(t.path("a.binvox"))
  assert(cube.voxels == 22 ^ 3 and cube:crop({ size = v.size }):equals(v))
  t.fails(function()
    v:with({ spacing = { 1, 1, 2 } }):write(t.path("a.binvox"))
  end, "cubic voxels")
end)

t.case("GLB is in metres with y up, and its lengths add up", function()
  local lists = meshes.box_lists({ { 0, 0, 0 }, { 1000, 2000, 3000 } })
  lists.unit, lists.values = "mm", { 1, 2, 3, 4, 5, 6, 7, 8 }
  vox.mesh(lists):color():write(t.path("a.glb"))
  local bytes = t.read(t.path("a.glb"))
  local magic, version, total, json_size, _, at = ("<c4I4I4I4c4"):unpack(bytes)
  local binary_size, tag, start = ("<I4c4"):unpack(bytes, at + json_size)
  t.equal({ magic, version, total, json_size % 4, tag }, { "glTF", 2, #bytes, 0, "BIN\0" })
  t.equal({ binary_size, #bytes - start + 1 }, { 8 * (12 + 4 + 8) + 12 * 12, binary_size })
  t.contains(bytes:sub(at, at + json_size), '"min":[0,0,-2],"max":[1,3,0]', '"COLOR_0":3')
  t.equal({ ("<fff"):unpack(bytes, start + 7 * 12) }, { 1, 3, -2, start + 8 * 12 })
end)
