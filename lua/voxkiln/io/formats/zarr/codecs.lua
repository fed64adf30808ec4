-- How an array's chunks are encoded, by its metadata.
local formats = require("voxkiln.io.formats")
local node = require("voxkiln.io.formats.zarr.node")

local codecs = {}

local COMPRESSORS = { blosc = true, zstd = true, gzip = true, zlib = true, bz2 = true }

---@class ZarrEncoding
---@field order integer[] the axes within a chunk, from 1, slowest first
---@field compressor ZarrCompressor
---@field big_endian? boolean
---@field has_checksum? boolean
---@field is_sharded? boolean
---@field inner_shape? any of the chunks in a shard
---@field is_index_first? boolean
---@field has_index_checksum? boolean

---@param path string
---@param name any
---@param place? string
local function refuse(path, name, place)
  formats.fail(path, "its codec %s%s is not supported; save it with blosc, zstd, gzip, zlib or bz2",
    name, place or "")
end

-- A codec or the like, which may be only its name.
---@param item any
---@return string name
---@return table configuration
function codecs.named(item)
  local name = node.get("string", item) or node.get("string", item, "name") or "without a name"
  return (name:gsub("^numcodecs%.", "")), node.list(item, "configuration")
end

---@param path string
---@param order integer[]
---@param permutation any
---@return integer[]
local function transposed(path, order, permutation)
  local result, seen = {}, {}
  for i = 1, #order do
    local axis = order[(node.numbers(permutation, #order) and permutation[i] or -1) + 1]
    if not axis or seen[axis] then
      formats.fail(path, "the order of its transpose codec does not name each axis once")
    end
    result[i], seen[axis or 0] = axis, true
  end
  return result
end

-- Transposes, then bytes, then at most one compressor, then at most one checksum.
---@param path string
---@param list any[]
---@param e ZarrEncoding
local function take_chain(path, list, e)
  local previous
  for _, item in ipairs(list) do
    local name, settings = codecs.named(item)
    local is_checksum = name == "crc32c" and settings.location ~= "start"
    if name == "transpose" and not previous then
      e.order = transposed(path, e.order, settings.order)
    elseif name == "bytes" and not previous then
      e.big_endian, previous = settings.endian == "big", name
    elseif COMPRESSORS[name] and previous == "bytes" then
      e.compressor, previous = name, name
    elseif is_checksum and previous and previous ~= name then
      e.has_checksum, previous = true, name
    else
      refuse(path, name, previous and previous ~= "bytes" and ", after " .. previous .. "," or nil)
    end
  end
  if not previous then
    formats.fail(path, "its codecs lack bytes")
  end
end

---@param path string
---@param settings table
---@param e ZarrEncoding
local function take_sharding(path, settings, e)
  local index = { order = {}, compressor = "none" }
  take_chain(path, node.list(settings, "index_codecs"), index)
  if index.compressor ~= "none" or index.big_endian then
    refuse(path, index.big_endian and "bytes, big-endian" or index.compressor, ", in the index,")
  end
  e.is_sharded, e.inner_shape = true, settings.chunk_shape
  e.is_index_first, e.has_index_checksum = settings.index_location == "start", index.has_checksum
  take_chain(path, node.list(settings, "codecs"), e)
end

---@param n ZarrNode
---@param e ZarrEncoding
local function take_version_3(n, e)
  local list, transformer = node.list(n.fields, "codecs"),
    node.list(n.fields, "storage_transformers")
  if transformer[1] then
    formats.fail(n.path, "its storage transformer %s is not supported",
      (codecs.named(transformer[1])))
  end
  for i, item in ipairs(list) do
    local name, settings = codecs.named(item)
    if name == "sharding_indexed" and #list > 1 then
      refuse(n.path, codecs.named(list[i == 1 and 2 or 1]), ", applied to whole shards,")
    elseif name == "sharding_indexed" then
      return take_sharding(n.path, settings, e)
    end
  end
  take_chain(n.path, list, e)
end

---@param n ZarrNode
---@param e ZarrEncoding
local function take_version_2(n, e)
  local compressor, filter = node.get("table", n.fields.compressor), node.list(n.fields.filters)[1]
  if filter then
    refuse(n.path, node.get("string", filter, "id"), ", a filter,")
  elseif compressor and not COMPRESSORS[compressor.id] then
    refuse(n.path, compressor.id)
  end
  e.compressor = compressor and compressor.id or "none"
  e.big_endian = tostring(n.fields.dtype):find("^>") ~= nil
  if n.fields.order == "F" then
    table.sort(e.order, function(a, b)
      return a > b
    end)
  end
end

---@param n ZarrNode
---@param axis_count integer
---@return ZarrEncoding
function codecs.of(n, axis_count)
  local e, take = { order = {}, compressor = "none" }, n.version == 3 and take_version_3
  for axis = 1, axis_count do
    e.order[axis] = axis
  end
  (take or take_version_2)(n, e)
  return e
end

return codecs
