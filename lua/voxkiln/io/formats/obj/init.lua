-- Wavefront OBJ, with normals and colours at the vertices.
return require("voxkiln.io.meshes").format("obj")
