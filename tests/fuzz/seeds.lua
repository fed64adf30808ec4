-- voxkiln run seeds.lua FOLDER: a few small files of each format, in a folder for each.
local vox = require("voxkiln")

local folder = ...
local mask = vox.volume({ size = { 2, 1, 2 }, data = { 1, 0, 0, 0 } })
local m =
  mask:isosurface({ level = 0.5, closed = true, normals = true }):sample({ volume = mask }):color()
for _, format in ipairs({ "stl", "obj", "ply", "off" }) do
  m:write(("%s/%s/plain.%s"):format(folder, format, format))
end
m:write(folder .. "/stl/text.stl", { text = true })
m:write(folder .. "/ply/text.ply", { text = true })
mask:write(folder .. "/binvox/plain.binvox")

local DART = "4 0 0\n1 1 0\n0 4 0\n0 0 0\n2 -1 0\n"
for name, text in pairs({
  ["3mf/face.xml"] = DART:gsub("(%S+) (%S+) (%S+)", '<vertex x="%1" y="%2" z="%3"/>')
    .. ('<triangle v1="0" v2="1" v3="2"/>'):rep(4),
  ["vtp/cells.bin"] = ("xxs1"):rep(8)
    :pack("\4\0\0\1\1\0\0\4\0\0\0\0", "", "\1\2\3\4", "", "\0\1\2\3", "\4", "\0\1\2\3", "\4"),
  ["guard/page.txt"] = ("GET\n/%s/a.js\nlocalhost:80\nhttp://localhost:80")
    :format(("0123456789abcdef"):rep(2)),
  ["obj/concave.obj"] = DART:gsub("[^\n]+", "v %0") .. "f 1/1/1 2//2 \\\n 3 -2 -1\n",
  ["off/concave.off"] = "OFF 5 1 0 # a dart\n" .. DART .. "5 0 1 2 3 4\n",
  ["ply/strips.ply"] = "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\n"
    .. "property short y\nproperty double z\nelement face 1\nproperty list uchar int vertex_index\n"
    .. "element tristrips 1\nproperty list int int vertex_indices\nend_header\n"
    .. DART
    .. "5 0 1 2 3 4\n6 0 1 2 3 -1 4\n",
}) do
  require("voxkiln.core").write_file(folder .. "/" .. name, text)
end
