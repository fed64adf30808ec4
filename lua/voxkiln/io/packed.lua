-- A file of any format that gzip or bzip2 has packed, such as emd_3197.map.gz. Most formats are not
-- read from front to back, so it is unpacked into a temporary file, which lasts as long as the
-- header that refers to it.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local paths = require("voxkiln.base.paths")
local settings = require("voxkiln.base.settings")

local packed = {}

local COLLECT_AFTER = 1 << 28 -- bytes of copies, which Lua's collector does not see

---@class UnpackedFile
---@field path string

local Copy = {
  __gc = function(self)
    formats.origins[self.path] = nil
    os.remove(self.path)
  end,
}

---@type table<string, UnpackedFile>
local copies = setmetatable({}, { __mode = "v" })
local place, made, uncollected = {}, 0, 0

-- Not the working folder, which is scratch by default: reading must work where writing does not.
---@param name string
---@return string
local function new_path(name)
  if not place.claim then
    local parent = settings.scratch() ~= "." and settings.scratch() or os.getenv("TMPDIR") or "/tmp"
    pcall(core.make_folders, parent) -- the claim has the better message
    core.sweep_folder(parent)
    place.claim, place.folder = core.claim_folder(parent)
  end
  if uncollected > COLLECT_AFTER then
    uncollected = 0
    collectgarbage()
  end
  made = made + 1
  return ("%s/%d-%s"):format(place.folder, made, name)
end

-- What a stream holds that runs from `offset` to the end of its file.
---@param path string
---@param codec "deflate"|"bzip2"
---@param offset integer
---@return UnpackedFile
function packed.unpack(path, codec, offset)
  local key = ("%s %s %d"):format(core.real_path(path), core.file_stamp(path), offset)
  local copy = copies[key]
  if not copy then
    copy = setmetatable({ path = new_path(paths.name(formats.inner(path))) }, Copy)
    local output <close> = core.output_open(copy.path)
    core.output_unpacked(output, { path = path, codec = codec, offset = offset })
    core.output_commit(output)
    copies[key], uncollected = copy, uncollected + select(2, core.file_info(copy.path))
  end
  formats.origins[copy.path] = path
  return copy
end

-- Makes the header, whose `queue` is all that some callers keep, hold on to the copies.
---@param h Header
---@param held UnpackedFile[]
---@return Header
function packed.keep(h, held)
  local queue = h.queue
  function h.queue(loader, planes)
    local _ = held
    queue(loader, planes)
  end
  return h
end

-- Returns use(files), with copies in the place of those that are packed. Its errors name the
-- originals.
---@param files string[]
---@param use fun(files: string[]): any
---@return any
---@return UnpackedFile[]? held
local function with_copies(files, use)
  local plain, held = {}, {}
  for i, path in ipairs(files) do
    local _, codec = formats.inner(path)
    local copy = codec and packed.unpack(path, codec, 0)
    plain[i], held[#held + 1] = copy and copy.path or path, copy
  end
  if #held == 0 then
    return use(files)
  end
  local ok, result = pcall(use, plain)
  for _, copy in ipairs(ok and {} or held) do
    result = tostring(result):gsub(copy.path:gsub("%p", "%%%0"), formats.origins)
  end
  return ok and result or errors.reword(result, result), held
end

-- What `read` makes of the file.
---@param path string
---@param read fun(path: string): any
---@return any value
---@return UnpackedFile[]? held
function packed.read(path, read)
  return with_copies({ path }, function(plain)
    return read(plain[1])
  end)
end

---@param files string[]
---@param open fun(files: string[]): Header
---@return Header
function packed.open_all(files, open)
  local h, held = with_copies(files, open)
  return held and packed.keep(h, held) or h
end

---@param path string
---@param open fun(path: string): Header
---@return Header
function packed.open(path, open)
  local h, held = packed.read(path, open)
  return held and packed.keep(h, held) or h
end

return packed
