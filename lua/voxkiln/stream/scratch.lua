-- The run's scratch folder and its files. A file is written once, by one rank, and removed when
-- nothing refers to it any more.
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local ranks = require("voxkiln.stream.ranks")
local settings = require("voxkiln.base.settings")

local scratch = {}

local ADVICE = "--scratch or VOXKILN_SCRATCH names the folder for streamed results"

---@class ScratchFile
---@field path string
---@field is_own? boolean
---@field is_shared? boolean other ranks know of it

local claim, folder, made = nil, nil, 0

---@type table<string, ScratchFile>
local known = setmetatable({}, { __mode = "v" })

-- Another rank may be a few lines behind, so these wait until all have met.
---@type string[]
local unused = {}

local File = { class = "scratch file" }

---@param self ScratchFile
function File.__gc(self)
  if self.is_own and self.is_shared then
    unused[#unused + 1] = self.path
  elseif self.is_own then
    os.remove(self.path)
  end
end

-- The name for a new file.
---@return ScratchFile
function scratch.file()
  if not claim then
    pcall(core.make_folders, settings.scratch()) -- the claim has the better message
    local ok, outcome, path = pcall(core.claim_folder, settings.scratch())
    if not ok then
      errors.reword(outcome, ("%s; %s"):format(outcome, ADVICE))
    end
    claim, folder = outcome, path
  end
  made = made + 1
  local file = setmetatable({ path = ("%s/%d"):format(folder, made), is_own = true }, File)
  known[file.path] = file
  return file
end

-- Voxels never travel between ranks, only the names of their files.
---@param self ScratchFile
function File.encode(self)
  self.is_shared = true
  return { self.path }
end

class.decoders[File.class] = function(parts)
  local path = parts[1]
  known[path] = known[path] or setmetatable({ path = path }, File)
  return known[path]
end

---@type Saver?
local saver

---@type ScratchFile[] keeps them while they are written
local saving = {}

-- Waits for what is being written.
function scratch.settle()
  local finishing <close> = saver
  saver = nil
  local problem = finishing and core.saver_finish(finishing)
  saving = {}
  if problem then
    errors.fail("%s; %s", problem, ADVICE)
  end
end

---@param file ScratchFile
---@return boolean
function scratch.is_saving(file)
  return saving[file] ~= nil
end

-- Starts to write `size` bytes of `elements` from `offset`, in files of `each` bytes. The elements
-- may be freed at once.
---@param elements Elements
---@param offset integer
---@param size integer
---@param each integer
---@return ScratchFile[]
function scratch.save(elements, offset, size, each)
  scratch.settle()
  local files, stretches = {}, {}
  for done = 0, size - 1, each do
    local file = scratch.file()
    files[#files + 1], saving[file] = file, file
    stretches[#files] = {
      path = file.path, offset = offset + done, size = math.min(each, size - done),
    }
  end
  saver = core.saver_start(elements, stretches)
  return files
end

local open_passes = 0

local PASS = setmetatable({}, {
  __close = function(_, problem)
    open_passes = open_passes - 1
    if problem == nil then
      return scratch.settle()
    end
    local _ <close> = saver
    saver, saving = nil, {}
  end,
})

-- Files are written within a pass. Closing it waits for them or, after an error, stops the writing.
---@return table
function scratch.pass()
  open_passes = open_passes + 1
  return PASS
end

-- Runs `work` in the pass that is under way, or else in one of its own on the first rank.
---@generic T
---@param label string
---@param work fun(): T
---@return T
function scratch.in_pass(label, work)
  return open_passes > 0 and work() or scratch.alone(label, work)
end

-- The first rank runs `work`, which may write to streamed volumes. Every rank gets its results.
---@param label string
---@param work function
---@param ... any
---@return any ...
function scratch.alone(label, work, ...)
  scratch.collect()
  return ranks.first(label, function(...)
    local _ <close> = scratch.pass()
    return work(...)
  end, ...)
end

-- Removes the files that are no longer used. Every rank must call it.
function scratch.collect()
  collectgarbage()
  if select(2, ranks.place()) > 1 then
    local paths = unused
    unused = {}
    ranks.meet("the start of a streamed operation")
    for _, path in ipairs(paths) do
      os.remove(path)
    end
  end
end

function ranks.before_leaving()
  local _ <close> = claim
  local _ <close> = saver
  claim, saver = nil, nil
end

return scratch
