-- The record of the files that are read, for whoever watches: the shell, so that no output replaces
-- one, and a batch, to know what its results came from. Whatever opens a user's file notes it here.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")

local ledger = {}

-- Close it to stop watching.
---@class Watch
---@field read table<string, string> by each file's identity, the name that it was read by
---@field written table<string, string> likewise
local Watch = {}

---@type table<Watch, true>
local watches = {}

function Watch:__close()
  watches[self] = nil
end

---@return Watch
function ledger.watch()
  local watch = setmetatable({ read = {}, written = {} }, Watch)
  watches[watch] = true
  return watch
end

-- The same for all the names of one file, which need not exist yet.
---@param path string
---@return string
function ledger.identity(path)
  local real, folder, name = core.real_path(path), paths.folder(path), paths.name(path)
  if real or folder == path then
    return real or path
  elseif name == "." or name == "" then
    return ledger.identity(folder)
  end
  return paths.join(ledger.identity(folder), name)
end

---@param field "read"|"written"
---@return fun(path: string)
local function noting(field)
  return function(path)
    for watch in pairs(watches) do
      local files, identity = watch[field], ledger.identity(path)
      files[identity] = files[identity] or path
    end
  end
end

ledger.note_read, ledger.note_written = noting("read"), noting("written")

return ledger
