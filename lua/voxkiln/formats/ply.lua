-- Stanford PLY, with normals, values and colours at the vertices.
return require("voxkiln.mesh.files").format("ply", true)
