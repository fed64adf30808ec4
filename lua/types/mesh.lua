---@meta
-- The functions that engine/bind/mesh.c adds to voxkiln.core.

---@class MeshLosses
---@field lines integer faces of fewer than three corners
---@field has_surplus boolean the file holds more than its header describes
---@field rounding number the most that f32 has moved a coordinate
---@field mean_edge number if there was any rounding

---@alias Numbers {bytes: string, dtype: string}

---@class Cells as VTK has them; a list of ends says where each cell stops in its list of corners
---@field points Numbers
---@field polygons? Numbers
---@field polygon_ends? Numbers
---@field strips? Numbers
---@field strip_ends? Numbers

---@class Core
---@field mesh_of_cells fun(path: string, cells: Cells, shift: number[]): MeshParts, MeshLosses
---@field mesh_of_3mf fun(path: string, inside: string, shift: number[]): MeshParts, MeshLosses
---@field mesh_read fun(path: string, format: string, shift: number[]): MeshParts, MeshLosses
---@field output_mesh fun(output: Output, parts: MeshParts, format: string)
---@field output_pieces fun(output: Output, pieces: MeshPiece[], format: string)
---@field output_runs fun(output: Output, mask: Elements) as binvox has them
-- Returns the voxels as stored; the sides along x, z and y; translate's x, y and z; and scale.
---@field binvox_read fun(path: string): Array, integer, integer, integer, number, number, number, number
