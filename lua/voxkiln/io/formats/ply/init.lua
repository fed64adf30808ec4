-- Stanford PLY, with normals, values and colours at the vertices.
return require("voxkiln.io.meshes").format("ply", true)
