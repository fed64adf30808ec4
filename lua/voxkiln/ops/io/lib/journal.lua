-- The records that let vox.each resume: in one folder, a file for each input that is done. It is
-- named by the hash of the input's path, and holds HEADER, the hash of the rest, and a packed
-- Record. Those of release 0.1 have only its path, stamp and result.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local paths = require("voxkiln.base.paths")
local source = require("voxkiln.io.source")
local vox = require("voxkiln")
local wire = require("voxkiln.stream.ranks.wire")

local journal = {}

local VERSION = 1
local HEADER = "voxkiln each %d\n"
local DEEPEST = 16 -- folders in a store; a link may lead in a circle
local IS_DETACHED = { mhd = true, nhdr = true, hdr = true } -- headers whose voxels lie elsewhere

---@class Record
---@field path string
---@field stamp? string of the input, before it was read
---@field result any
---@field settings? table<string, string|false> these two as fingerprint.lua has them
---@field code? string
---@field reads? table<string, string> the stamp of each file that the work read

---@param folder string
---@param path string
---@return string
local function file_of(folder, path)
  return paths.join(folder, core.hash_text(path) .. ".done")
end

-- The files in a store, or in one of its arrays. The work may add labels to its own input, so those
-- count only if they are read.
---@param folder string
---@param found string[]
---@param depth integer
---@return string[] found
local function files_below(folder, found, depth)
  for _, name in ipairs(depth < DEEPEST and core.list_folder(folder) or {}) do
    local path = folder .. "/" .. name
    if core.file_info(path) ~= "folder" then
      table.insert(found, path)
    elseif name ~= "labels" and not name:find("^%.") then
      files_below(path, found, depth + 1)
    end
  end
  return found
end

-- The files of a folder or a pattern, or those that a header points to.
---@param path string
---@return string[]
local function parts_of(path)
  if core.file_info(path) == "folder" and formats.of_store(path) then
    local files = files_below(path, {}, 0)
    table.sort(files)
    return files
  elseif core.file_info(path) ~= "file" then
    return vox.files(path)
  elseif not IS_DETACHED[path:lower():match("%.(%a+)$")] then
    return {}
  end
  local h = assert(source.open(path, {}))
  return errors.sorted_keys(header.files(header.region(path, h, {})))
end

-- What an input is like now, with all its files.
---@param path string
---@return string?
function journal.stamp(path)
  local is_sound, parts = pcall(parts_of, path) -- the work reports one that is not
  if not is_sound or #parts == 0 then
    return core.file_stamp(path)
  end
  local lines = { core.file_info(path) == "file" and core.file_stamp(path) or "" }
  for i, part in ipairs(parts) do
    lines[i + 1] = ("%s %s"):format(part, core.file_stamp(part))
  end
  return core.hash_text(table.concat(lines, "\n"))
end

-- A folder that was read is an array in a store.
---@param path string
---@return string?
local function stamp_read(path)
  return core.file_info(path) == "folder" and journal.stamp(path) or core.file_stamp(path)
end

-- The stamps of the files that were read, unless they were written too, as temporary ones are.
---@param watch Watch
---@return table<string, string>
function journal.stamp_reads(watch)
  local stamps = {}
  for identity, name in pairs(watch.read) do
    stamps[name] = not watch.written[identity] and stamp_read(name) or nil
  end
  return stamps
end

---@param folder string
---@param record Record
function journal.add(folder, record)
  local bytes = wire.pack(record, true)
  core.write_file(file_of(folder, record.path),
    HEADER:format(VERSION) .. core.hash_text(bytes) .. bytes)
end

-- Nil if the input has still to be done: it has no sound record, or it has changed since, or a
-- file that was read for it has.
---@param folder string
---@param path string
---@return Record?
function journal.find(folder, path)
  local name = file_of(folder, path)
  if not core.file_info(name) then
    return nil
  end
  local version, rest = paths.contents(name):match("^voxkiln each (%d+)\n(.*)$")
  if version and tonumber(version) > VERSION then
    errors.fail("%s is from a later Voxkiln; upgrade, or give resume= another folder", name)
  elseif not version or rest:sub(1, 32) ~= core.hash_text(rest:sub(33)) then
    core.warn(("%s is damaged, so %s is done again"):format(name, path))
    return nil
  end
  local record = wire.unpack(rest, 33)
  for read, stamp in pairs(record.reads or {}) do
    if stamp_read(read) ~= stamp then
      return nil
    end
  end
  return record.stamp == journal.stamp(path) and record or nil
end

return journal
