-- OFF, with colours at the vertices.
return require("voxkiln.mesh.files").format("off")
