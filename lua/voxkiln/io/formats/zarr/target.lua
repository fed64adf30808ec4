-- Where a store goes. It is made in a hidden folder and then takes the old one's place in one step.
-- Nothing but a Zarr store is ever replaced.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local image = require("voxkiln.io.formats.zarr.image")
local node = require("voxkiln.io.formats.zarr.node")
local paths = require("voxkiln.base.paths")
local ranks = require("voxkiln.stream.ranks")

local target = {}

local DEEPEST = 8
local CHUNK_NAME = "^c?[%d.]*$"
-- The metadata, bioformats2raw's description, and what we and file managers leave behind.
local OWN_NAMES = {
  "^zarr%.json$",
  "^%.z%a+$",
  "^OME$",
  "^METADATA%.ome%.xml$",
  "^%.voxkiln%-",
  "^%.DS_Store$",
  "^%._",
  "^Thumbs%.db$",
}

---@class ZarrTarget
---@field path string
---@field image? string the image whose labels it is, if it is labels
---@field name string

---@param name string
---@return boolean
local function is_own(name)
  for _, pattern in ipairs(OWN_NAMES) do
    if name:find(pattern) then
      return true
    end
  end
  return false
end

-- Something in a store's groups or beside an array's chunks that is no part of it.
---@param path string
---@param depth integer
---@return string?
local function find_stray(path, depth)
  local is_readable, n = pcall(node.read, path)
  local has_chunks = not (is_readable and n) or n.is_array
  for _, name in ipairs(depth < DEEPEST and core.list_folder(path) or {}) do
    local child = path .. "/" .. name
    local is_chunk = has_chunks and name:find(CHUNK_NAME)
    if not is_chunk and node.exists(child) then
      local stray = find_stray(child, depth + 1)
      if stray then
        return stray
      end
    elseif not (is_chunk or is_own(name)) then
      return child
    end
  end
end

---@param path string
local function check_replaceable(path)
  local kind = core.file_info(path)
  if not kind or kind == "folder" and #(core.list_folder(path) or { "" }) == 0 then
    return
  elseif kind ~= "folder" or not node.exists(path) then
    errors.fail("cannot write %s: it is a %s that is not a Zarr store; remove it, or use another "
      .. "name", path, kind == "folder" and "folder" or "file")
  end
  local stray = find_stray(path, 0)
  if stray then
    errors.fail("cannot write %s: that would remove %s, which is not a part of the store; move it, "
      .. "or use another name", path, stray)
  end
end

-- A name of labels becomes a folder's.
---@param name any
function target.check_name(name)
  local is_sound = type(name) == "string" and utf8.len(name) and name:find("^[^./%c][^/%c]*$")
  if not is_sound or name == "zarr.json" or name:find("^__") then
    errors.fail("labels need a name that can be a folder's, not '%s'", name)
  end
end

-- Refuses a path that could not be written.
---@param given string
---@return ZarrTarget
function target.check(given)
  local path = given:match("^(.-)/*$")
  local found = { path = path, name = paths.name(path) }
  local owner = path:match("^(.+)/labels/[^/]+$")
  local group = owner and node.read(owner)
  if group and image.all_in(group)[1] then
    target.check_name(found.name)
    found.image = owner
  elseif not path:lower():find("%.zarr$") then
    errors.fail("cannot write %s: within a store, only IMAGE/labels/NAME can be written, where "
      .. "IMAGE is an OME-Zarr image that exists", path)
  elseif path:find("%%0[1-9]d") then
    errors.fail("cannot write %s: a Zarr store holds a whole volume, not one slice", path)
  elseif core.file_info(paths.folder(path)) ~= "folder" then
    errors.fail("cannot write %s: the folder %s does not exist", path, paths.folder(path))
  end
  check_replaceable(path)
  return found
end

-- The arrays and labels of the store at `path`, but for those of its own image.
---@param path string
---@return string[]
local function extras_in(path)
  local group, found = node.read(path), {}
  if group and image.all_in(group)[1] then
    for i, name in ipairs(image.labels(path)) do
      found[i] = "labels/" .. name
    end
  elseif group and not group.is_array then
    for _, name in ipairs(core.list_folder(path) or {}) do
      found[#found + 1] = node.exists(path .. "/" .. name) and name or nil
    end
  end
  return found
end

---@param path string
---@param made string
local function warn_of_losses(path, made)
  local is_readable, extras = pcall(extras_in, path) -- a damaged store may be replaced too
  local lost = {}
  for _, name in ipairs(is_readable and extras or {}) do
    lost[#lost + 1] = not node.exists(made .. "/" .. name) and name or nil
  end
  if lost[1] then
    core.warn(("%s is replaced whole, so it no longer has %s"):format(path,
      table.concat(paths.sort_naturally(lost), ", ")))
  end
end

-- Every rank calls `fill` with the same new folder, which then moves to the target.
---@param to ZarrTarget
---@param fill fun(folder: string)
function target.make(to, fill)
  local real, claims = core.real_path(to.path) or to.path, {}
  local _ <close> = setmetatable({}, {
    __close = function()
      local _ <close> = claims[1]
    end,
  })
  local made = ranks.first("starting " .. to.path, function()
    local claim, hidden = core.claim_folder(to.image or paths.folder(real))
    claims[1] = claim
    return hidden .. "/store"
  end)
  local ok, problem = pcall(fill, made)
  if not ok then
    errors.reword(problem, (tostring(problem):gsub(made:gsub("%p", "%%%0"), { [made] = to.path })))
  end
  ranks.first("finishing " .. to.path, function()
    check_replaceable(to.path) -- again, as much time may have passed
    warn_of_losses(to.path, made)
    core.make_folders(paths.folder(real))
    core.replace_folder(made, real)
  end)
end

return target
