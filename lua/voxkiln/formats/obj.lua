-- Wavefront OBJ, with normals and colours at the vertices.
return require("voxkiln.mesh.files").format("obj")
