-- For a slab that is put together from more of a volume than fits at once: its boxes in turn, each
-- read while the one before is in use.
local store = require("voxkiln.stream.store")

local boxes = {}

-- An iterator over `list`, whose items have `from` and `size`. It gives each item and its voxels,
-- which are freed after that turn of the loop.
---@generic T
---@param v Volume
---@param list T[]
---@return fun(): T, Volume
---@return nil
---@return nil
---@return table
function boxes.each(v, list)
  local done, current, coming = 0, nil, nil
  local function request(box)
    return box and store.request(v, box.from, box.size)
  end
  local function next_box()
    done = done + 1
    if current then
      current:free()
    end
    local pending = coming or request(list[done])
    current = pending and pending.take()
    coming = request(list[done + 1])
    return list[done], current
  end
  local function close()
    local _ <close> = current
    local _ <close> = coming
  end
  return next_box, nil, nil, setmetatable({}, { __close = close })
end

return boxes
