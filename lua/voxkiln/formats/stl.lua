-- STL, binary and text. Corners at one position become one vertex.
return require("voxkiln.mesh.files").format("stl", true)
