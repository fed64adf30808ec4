-- Volumes that stay on disk. Such a volume has a store in place of an array: the file that it was
-- read from, or runs of planes in scratch files.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local grid = require("voxkiln.values.grid")
local header = require("voxkiln.io.header")
local scratch = require("voxkiln.stream.scratch")
local volume = require("voxkiln.values.volume")

local store = {}

local FILE_BYTES = 1 << 24 -- small enough for a slab to be several, which are written side by side

---@class Run
---@field file ScratchFile
---@field z integer of the file's first plane

-- Volumes share stores, so only the maker of a blank or a fork may put planes into it.
---@class Store
---@field dtype string
---@field runs? table<integer, Run> for each z
---@field input? fun(from: integer[], size: integer[]): Loading
---@field is_freed? boolean

-- A box of voxels that is being read in the background. Close it if it is not taken.
---@class Request
---@field take fun(): Volume

---@param v Volume|Grid
---@param name? string a type, if not the volume's own
---@return integer
function store.plane_bytes(v, name)
  ---@cast v Volume
  return v.voxels // v.size.z * dtype.info[name or v.dtype].size
end

-- A volume whose planes are still to be put.
---@param g Grid
---@param name string
---@return Volume
function store.blank(g, name)
  return volume.on_disk({ dtype = name, runs = {} }, g)
end

-- A streamed volume with the planes of `v`, to be replaced by put.
---@param v Volume
---@return Volume
function store.fork(v)
  if not (v._store and v._store.runs) then
    return require("voxkiln.stream.slabs").spill(v)
  end
  local fork = store.blank(v.grid, v.dtype)
  store.merge(fork, v)
  return fork
end

-- Gives `v` the planes that `part` has.
---@param v Volume
---@param part Volume
function store.merge(v, part)
  for z, run in pairs(part._store.runs) do
    v._store.runs[z] = run
  end
end

-- Starts to write `depth` planes of `slab`, after its first `skip`, as those of `v` from `z`. The
-- slab may be freed at once. A pass that puts must hold scratch.pass.
---@param v Volume
---@param z integer
---@param slab Volume
---@param skip? integer
---@param depth? integer
function store.put(v, z, slab, skip, depth)
  skip = skip or 0
  depth = depth or slab.size.z - skip
  local plane = store.plane_bytes(v)
  assert(slab.dtype == v.dtype and store.plane_bytes(slab) == plane and z + depth <= v.size.z)
  local each = math.max(1, FILE_BYTES // plane)
  for i, file in ipairs(scratch.save(slab, skip * plane, depth * plane, each * plane)) do
    local run = { file = file, z = z + (i - 1) * each }
    for at = run.z, math.min(run.z + each, z + depth) - 1 do
      v._store.runs[at] = run
    end
  end
end

---@param v Volume
---@param from integer[]
---@param size integer[]
---@return Loading
local function queue_runs(v, from, size)
  local runs, bytes, plane = assert(v._store.runs), dtype.info[v.dtype].size, store.plane_bytes(v)
  local strides = { x = bytes, y = bytes * v.size.x, z = plane }
  local window = { x = from[1], y = from[2], width = size[1], height = size[2] }
  window.step_x, window.step_y = 1, 1
  local stored = volume.empty(grid.new({ size = size }), v.dtype)
  local loader, z, stop = core.loader_open(stored, window), from[3], from[3] + size[3]
  while z < stop do
    local run, first = runs[z], z
    while z < stop and runs[z] == run do
      z = z + 1
    end
    if scratch.is_saving(run.file) then
      scratch.settle()
    end
    local data = { path = run.file.path, offset = 0, dtype = v.dtype, axes = {} }
    core.queue_raw(loader, data, (z - run.z) * plane, (first - run.z) * plane, strides, z - first)
  end
  return { stored = stored, loader = loader }
end

-- `v` may be in memory too. The box must lie within it, and keeps its place in the world.
---@param v Volume
---@param from integer[]
---@param size integer[]
---@return Request
function store.request(v, from, size)
  local own, request = v._store, {}
  if not own then
    function request.take()
      return require("voxkiln.kit.rearrange").box(v, from, size, 0)
    end
    return setmetatable(request, { __close = function() end })
  end
  volume.check_alive(v)
  local loading = own.input and own.input(from, size) or queue_runs(v, from, size)
  local function close()
    local _ <close> = loading.stored
    local _ <close> = loading.loader
  end
  core.loader_start(loading.loader)
  function request.take()
    local _ <close> = request
    core.loader_wait(loading.loader)
    return header.finish(loading, grid.box(v.grid, from, size))
  end
  return setmetatable(request, { __close = close, files = own }) -- which must outlast the reading
end

---@param v Volume
---@param from integer[]
---@param size integer[]
---@return Volume
function store.box(v, from, size)
  return store.request(v, from, size).take()
end

---@param v Volume
---@param z integer
---@param depth integer
---@return Volume
function store.planes(v, z, depth)
  return store.box(v, { 0, 0, z }, { v.size.x, v.size.y, depth })
end

-- All of `v`, in memory.
---@param v Volume
---@return Volume
function store.load(v)
  local whole <close> = v._store and store.planes(v, 0, v.size.z)
  return volume.share(whole or v, v.grid)
end

-- What another rank needs to use the store.
---@param v Volume
---@return table
function store.describe(v)
  volume.check_alive(v)
  local own = assert(v._store)
  if own.input and not own.runs then
    own.runs = require("voxkiln.stream.slabs").spill(v)._store.runs
  end
  local runs, spans, last = assert(own.runs), {}, nil
  for z = 0, v.size.z - 1 do
    if runs[z] and runs[z] ~= last then
      spans[#spans + 1] = { path = scratch.share(runs[z].file), z = runs[z].z, first = z }
    end
    last = runs[z]
    if last then
      spans[#spans].last = z
    end
  end
  return { dtype = v.dtype, spans = spans }
end

---@param g Grid
---@param described table
---@return Volume
function store.adopt(g, described)
  local v = store.blank(g, described.dtype)
  for _, span in ipairs(described.spans) do
    local run = { file = scratch.adopt(span.path), z = span.z }
    for z = span.first, span.last do
      v._store.runs[z] = run
    end
  end
  return v
end

return store
