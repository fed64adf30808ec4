---@meta
-- The functions that engine/bind/mesh.c adds to voxkiln.core.

---@class MeshLosses
---@field lines integer faces of fewer than three corners
---@field has_surplus boolean the file holds more than its header describes
---@field rounding number the most that f32 has moved a coordinate
---@field mean_edge number if there was any rounding

---@class Numbers
---@field bytes string
---@field dtype string
---@field big_endian boolean
---@field components integer for each point
---@field component integer the first of those that is wanted, from 0

---@class Cells as VTK has them; a list of ends says where each cell stops in its list of corners
---@field points? Numbers
---@field normals? Numbers
---@field values? Numbers
---@field colors? Numbers from 0 to 255
---@field polygons? Numbers
---@field polygon_ends? Numbers
---@field strips? Numbers
---@field strip_ends? Numbers

---@class Copies of a 3MF object
---@field text string of its model
---@field from integer how many bytes of that come before the contents of its <mesh>,
---@field to integer and before their end
---@field maps number[] three rows of four for each copy
---@field gaps integer[] the first and the last triangle of each run that is left out, in order

---@class Core
---@field mesh_of_cells fun(path: string, pieces: Cells[], shift: number[]): MeshParts, MeshLosses
---@field mesh_of_3mf fun(path: string, objects: Copies[], shift: number[]): MeshParts, MeshLosses
---@field mesh_read fun(path: string, format: string, shift: number[]): MeshParts, MeshLosses
---@field output_mesh fun(output: Output, parts: MeshParts, format: string)
---@field output_pieces fun(output: Output, pieces: MeshPiece[], format: string)
---@field output_runs fun(output: Output, mask: Elements) as binvox has them
-- Returns the voxels as stored; the sides along x, z and y; translate's x, y and z; and scale.
---@field binvox_read fun(path: string): Array, integer, integer, integer, number, number, number, number
