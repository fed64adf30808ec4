---@meta
-- The functions that engine/bind/mesh.c adds to voxkiln.core.

---@class Core
---@field mesh_read fun(path: string, format: string): MeshParts
---@field output_mesh fun(output: Output, parts: MeshParts, format: string)
---@field output_pieces fun(output: Output, pieces: MeshPiece[], format: string)
---@field output_runs fun(output: Output, mask: Elements) as binvox has them
-- Returns the voxels as stored; the sides along x, z and y; translate's x, y and z; and scale.
---@field binvox_read fun(path: string): Array, integer, integer, integer, number, number, number, number
