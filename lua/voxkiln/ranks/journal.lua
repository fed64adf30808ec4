-- The records that let vox.each resume: in one folder, a file for each input that is done. It is
-- named by the hash of the input's path, and holds HEADER, the hash of the rest, and a packed
-- {path, stamp, result}.
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local paths = require("voxkiln.paths")
local wire = require("voxkiln.ranks.wire")

local journal = {}

local VERSION = 1
local HEADER = "voxkiln each %d\n"

---@class Record
---@field path string
---@field stamp? string of the input, before it was read
---@field result any

---@param folder string
---@param path string
---@return string
local function file_of(folder, path)
  return paths.join(folder, core.hash_text(path) .. ".done")
end

---@param folder string
---@param record Record
function journal.add(folder, record)
  local bytes = wire.pack(record, true)
  core.write_file(
    file_of(folder, record.path),
    HEADER:format(VERSION) .. core.hash_text(bytes) .. bytes
  )
end

-- Nil if the input has still to be done: it has no sound record, or has changed since.
---@param folder string
---@param path string
---@return Record?
function journal.find(folder, path)
  local name = file_of(folder, path)
  local file <close> = io.open(name, "rb")
  if not file then
    return nil
  end
  local version, rest = (file:read("a") or ""):match("^voxkiln each (%d+)\n(.*)$")
  if version and tonumber(version) > VERSION then
    errors.fail("%s is from a later Voxkiln; upgrade, or give resume= another folder", name)
  elseif not version or rest:sub(1, 32) ~= core.hash_text(rest:sub(33)) then
    core.warn(("%s is damaged, so %s is done again"):format(name, path))
    return nil
  end
  local record = wire.unpack(rest, 33)
  return record.stamp == core.file_stamp(path) and record or nil
end

return journal
