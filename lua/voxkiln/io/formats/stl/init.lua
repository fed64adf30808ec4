-- STL, binary and text. Corners at one position become one vertex.
return require("voxkiln.io.meshes").format("stl", true)
