-- OFF, with colours at the vertices.
return require("voxkiln.io.meshes").format("off")
