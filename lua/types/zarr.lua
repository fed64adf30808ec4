---@meta
-- The module in engine/modules/zarr.

---@alias ZarrCompressor "none"|"blosc"|"zstd"|"gzip"|"zlib"|"bz2"

---@class ZarrAxis
---@field name? "x"|"y"|"z"
---@field at integer the index that is read, if it has no name; else 0
---@field chunk integer elements in a chunk
---@field shard integer chunks in a file
---@field stride integer elements from one to the next within a decoded chunk

---@class ZarrArray: Coding
---@field path string its folder
---@field axes ZarrAxis[] in the order of its shape; at most 8
---@field prefix string of a file's name, which goes on with the indices
---@field separator string between those
---@field fill string one element of the volume's type, for the chunks that are missing
---@field compressor ZarrCompressor
---@field has_checksum? boolean a CRC-32C follows each chunk
---@field is_sharded? boolean
---@field is_index_first? boolean
---@field has_index_checksum? boolean

-- Blosc is zstd on shuffled bytes; zstd has its own checksum.
---@class ZarrCodec
---@field compressor "none"|"blosc"|"zstd"
---@field level integer
---@field has_checksum? boolean

-- What is beyond `size` is 0. A shard leaves out the chunks that are all 0, and ends with its
-- index and that index's CRC-32C.
---@class ZarrFile: ZarrCodec
---@field path string in a folder that exists
---@field pixels Elements
---@field size integer[] x, y and z of those
---@field chunk integer[]
---@field shard? integer[] chunks along x, y and z; without it the file is one chunk

---@class ZarrModule
---@field null lightuserdata JSON's
---@field list table the metatable of a decoded list; it marks an empty table as one
---@field decode_json fun(text: string): any, string? or nil and why; whole numbers are integers
---@field encode_json fun(value: any): string
---@field queue fun(loader: Loader, array: ZarrArray, planes: table) with first, count and step
---@field write fun(files: ZarrFile[]) at once
