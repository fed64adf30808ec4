---@meta
-- The functions that engine/bind adds to voxkiln.core for streaming, and the MPI module.

---@class Claim a folder that is removed when this is closed, or by a later run
---@class Saver writes files in the background; closing it leaves them unfinished
---@class Feed lets the output functions take a volume that has it as its `_feed`

---@class Stretch
---@field path string
---@field offset integer
---@field size integer

---@class Core
---@field claim_folder fun(parent: string): Claim, string
---@field sweep_folder fun(folder: string) removes what killed runs left in it
---@field file_stamp fun(path: string): string? changes when the file does
---@field hash_text fun(text: string): string
---@field is_interrupted fun(): boolean
---@field saver_start fun(array: Elements, stretches: Stretch[]): Saver
---@field saver_finish fun(saver: Saver): string? what went wrong
---@field feed_open fun(dtype: string, length: integer, next: fun(): Elements): Feed
---@field loader_start fun(loader: Loader)
---@field loader_wait fun(loader: Loader)
---@field loader_paths fun(loader: Loader): table<string, true>
---@field output_decoded fun(output: Output, data: RawData, size: integer, dtype: string)

---@class MpiModule
---@field start fun(): integer, integer, integer the rank, the count, and the place on this machine
---@field exchange fun(text: string, patience?: number): string[]? every rank's, if they all came
---@field alert fun() tells the other ranks that this one has failed
---@field is_alerted fun(): boolean
---@field take_alert fun(from: integer)
---@field finish fun()
