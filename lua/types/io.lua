---@meta
-- The functions that engine/bind adds to voxkiln.core for the file formats.

---@class Output a file that appears when committed; closing it before that leaves nothing
---@class Loader fills an array, plane after plane; close it when done

---@class Core
---@field output_open fun(path: string): Output
---@field output_write fun(output: Output, bytes: string)
---@field output_array fun(output: Output, array: Elements, gzip?: boolean)
---@field output_commit fun(output: Output)
---@field loader_open fun(array: Elements, x: integer, y: integer, nx: integer, ny: integer): Loader
---@field load_raw fun(loader: Loader, data: RawData, size: integer, start: integer, ...: any)
