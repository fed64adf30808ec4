-- A store holds a streamed volume's voxels, in place of an array. It never changes, so volumes
-- share it.
local core = require("voxkiln.core")

local store = {}

---@class Store
---@field dtype string
---@field read_box fun(self: Store, from: integer[], g: Grid): Request for the box that has grid `g`
---@field write_box fun(self: Store, from: integer[], part: Volume, planes: Span): Store another,
--- which has those planes of `part` at `from`
---@field chunk_depth? integer planes that cost as much to read as one of them
---@field is_freed? boolean

-- A run of planes, rows or views, counted from 0.
---@class Span
---@field first integer
---@field count integer

-- A box of voxels that is being read in the background. Close it if it is not taken.
---@class Request
---@field take fun(): Volume

-- Starts a loader that fills `stored`. Both are closed once `finish` has made the box of them.
---@param loader Loader
---@param stored Volume
---@param finish fun(): Volume
---@param files? any what must outlast the reading
---@return Request
function store.request(loader, stored, finish, files)
  local request = {}
  local function close()
    local _ <close> = stored
    local _ <close> = loader
  end
  core.loader_start(loader)
  function request.take()
    local _ <close> = request
    core.loader_wait(loader)
    return finish()
  end
  return setmetatable(request, { __close = close, files = files })
end

return store
