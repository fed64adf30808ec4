-- The store of a streamed result: runs of planes in scratch files.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local kit = require("voxkiln.kit")
local rearrange = require("voxkiln.kit.rearrange")
local requests = require("voxkiln.values.store")
local scratch = require("voxkiln.stream.scratch")
local volume = require("voxkiln.values.volume")

local store = {}

local FILE_BYTES = 1 << 24 -- small enough for a slab to be several, which are written side by side

---@class Run
---@field file ScratchFile
---@field z integer of the file's first plane

---@class ScratchStore: Store
---@field size Vector
---@field runs table<integer, Run> for each z
local ScratchStore = { class = "store" }
ScratchStore.__index = ScratchStore

---@param size Vector
---@param name string
---@return ScratchStore
local function new(size, name)
  return setmetatable({ size = size, dtype = name, runs = {} }, ScratchStore)
end

-- Starts to write planes of `slab` as its own from `z`. Nothing else may share this store yet.
---@param z integer
---@param slab Volume
---@param planes Span
function ScratchStore:put(z, slab, planes)
  local plane, depth = volume.plane_bytes(slab), planes.count
  if slab.size.x ~= self.size.x or slab.size.y ~= self.size.y or depth > slab.size.z then
    kit.fail("%s is no slab of %d planes of a volume of %s", slab, depth, self.size)
  end
  local each = math.max(1, FILE_BYTES // plane)
  for i, file in ipairs(scratch.save(slab, planes.first * plane, depth * plane, each * plane)) do
    local run = { file = file, z = z + (i - 1) * each }
    for at = run.z, math.min(run.z + each, z + depth) - 1 do
      self.runs[at] = run
    end
  end
end

---@param from integer[]
---@param g Grid
---@return Request
function ScratchStore:read_box(from, g)
  local size, runs, bytes = g.size, self.runs, kit.dtype.info[self.dtype].size
  local strides = { x = bytes, y = bytes * self.size.x, z = bytes * self.size.x * self.size.y }
  local window = { x = from[1], y = from[2], width = size[1], height = size[2] }
  window.step_x, window.step_y = 1, 1
  local stored, plane = volume.empty(g, self.dtype), strides.z
  local loader, z, stop = core.loader_open(stored, window), from[3], from[3] + size[3]
  while z < stop do
    local run, first = runs[z] or kit.fail("plane %d has not been written yet", z), z
    while z < stop and runs[z] == run do
      z = z + 1
    end
    if scratch.is_saving(run.file) then
      scratch.settle()
    end
    local data = { path = run.file.path, offset = 0, dtype = self.dtype, axes = {} }
    core.queue_raw(loader, data, (z - run.z) * plane, (first - run.z) * plane, strides, z - first)
  end
  local function finish()
    return volume.share(stored)
  end
  return requests.request(loader, stored, finish, self)
end

-- A file is written once, so the planes that the box lies in are written anew.
---@param from integer[]
---@param part Volume
---@param planes Span
---@return Store
function ScratchStore:write_box(from, part, planes)
  return scratch.in_pass("writing a box", function()
    local x, y = table.unpack(self.size)
    local changed, size = new(self.size, self.dtype), { part.size.x, part.size.y, planes.count }
    table.move(self.runs, 0, self.size.z - 1, 0, changed.runs)
    local whole <close> = size[1] * size[2] < x * y
      and self:read_box({ 0, 0, from[3] }, kit.grid.bare(x, y, planes.count)).take()
    if whole then
      rearrange.copy_box(whole, { from[1], from[2], 0 }, part, { 0, 0, planes.first }, size)
    end
    changed:put(from[3], whole or part, whole and { first = 0, count = planes.count } or planes)
    return changed
  end)
end

-- Each run once, with the first and the last plane that it serves.
---@return table
function ScratchStore:encode()
  local spans, last = {}, nil
  for z = 0, self.size.z - 1 do
    if self.runs[z] and self.runs[z] ~= last then
      spans[#spans + 1] = { run = self.runs[z], first = z }
    end
    last = self.runs[z]
    if last then
      spans[#spans].last = z
    end
  end
  return { self.size, self.dtype, spans }
end

function class.decoders.store(parts)
  local own = new(parts[1], parts[2])
  for _, span in ipairs(parts[3]) do
    for z = span.first, span.last do
      own.runs[z] = span.run
    end
  end
  return own
end

-- A streamed volume whose planes are still to be written.
---@param g Grid
---@param name string
---@return Volume
function store.blank(g, name)
  return volume.on_disk(new(g.size, name), g)
end

---@param v Volume
---@return ScratchStore
function store.of(v)
  return volume.store(v) --[[@as ScratchStore]]
end

return store
