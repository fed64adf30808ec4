-- --profile: the time, bytes and compiles of each operation and kernel. It waits for the device
-- around each, so the run as a whole is slower.
local array = require("voxkiln.values.array")
local core = require("voxkiln.core")
local kernel = require("voxkiln.kit.kernel")
local kit = require("voxkiln.kit")

local profile = {}

-- An operation's figures include those of the operations within it.
---@class ProfileRow
---@field name string
---@field calls integer
---@field seconds number compiling left out
---@field bytes integer of the arrays that kernels were given
---@field compiles integer
---@field compiling number seconds
---@field peak integer the most device memory in use
---@field within table<string, ProfileRow>
---@field caller? ProfileRow

---@param name string
---@param caller? ProfileRow
---@return ProfileRow
local function new_row(name, caller)
  local row = { calls = 0, seconds = 0, bytes = 0, compiles = 0, compiling = 0, peak = 0 }
  row.name, row.caller, row.within = name, caller, {}
  return row
end

local operations, kernels = new_row(""), new_row("")
local current = operations

---@param caller ProfileRow
---@param name string
---@return ProfileRow
local function row_in(caller, name)
  caller.within[name] = caller.within[name] or new_row(name, caller)
  return caller.within[name]
end

---@param k Kernel
---@return ProfileRow
local function row_of(k)
  local origin = kernel.state(k).origin
  return row_in(kernels, ("%s: %s"):format(origin.builtin or origin.file or "source", k.entry))
end

-- Adds to a kernel's row and to those of the operations under way.
---@param own ProfileRow
---@param field string
---@param amount number
local function charge(own, field, amount)
  own[field] = own[field] + amount
  local row = current ---@type ProfileRow?
  while row do
    row[field], row = row[field] + amount, row.caller
  end
end

---@param row ProfileRow?
local function note_memory(row)
  local bytes = core.stats().bytes_in_use
  while row do
    row.peak, row = math.max(row.peak, bytes), row.caller
  end
end

-- An array that is passed twice counts once.
---@param ... any
---@return integer
local function bytes_of(...)
  local total, seen = 0, {}
  for _, value in pairs({ ... }) do
    local kind = kit.class.of(value)
    if kind == "picture" and not seen[value] then
      total, seen[value] = total + 3 * value.size[1] * value.size[2], true
    elseif (kind == "array" or kind == "volume") and not seen[value] then
      total, seen[value] = total + array.length(value) * kit.dtype.info[value.dtype].size, true
    end
  end
  return total
end

---@param k Kernel
---@param ... any
local function launch(k, ...)
  core.sync()
  local started = core.seconds()
  core.kernel_launch(k, ...)
  core.sync()
  local seconds, row = core.seconds() - started, row_of(k)
  row.calls, row.seconds = row.calls + 1, row.seconds + seconds
  charge(row, "bytes", bytes_of(...))
  note_memory(current)
end

---@param open function
---@return function
local function timed_open(open)
  return function(...)
    local started, before = core.seconds(), core.stats().compiles
    local k = open(...)
    local compiles = core.stats().compiles - before
    if compiles > 0 then
      charge(row_of(k), "compiles", compiles)
      charge(row_of(k), "compiling", core.seconds() - started)
    end
    return k
  end
end

---@param declaration Declaration
---@return any # to be closed when the call ends
local function enter(declaration)
  local caller, row = current, row_in(current, declaration.name)
  core.sync()
  local started, compiling = core.seconds(), row.compiling
  current = row
  return setmetatable({}, {
    __close = function()
      current = caller
      core.sync()
      row.seconds = row.seconds + core.seconds() - started - (row.compiling - compiling)
      row.calls = row.calls + 1
      note_memory(row)
    end,
  })
end

function profile.start()
  core.Kernel.methods.launch, kernel.open = launch, timed_open(kernel.open)
  table.insert(require("voxkiln.declare.operation").watchers, enter)
end

-- The costliest first.
---@param caller ProfileRow
---@return ProfileRow[]
local function sorted(caller)
  local rows = {}
  for _, row in pairs(caller.within) do
    rows[#rows + 1] = row
  end
  table.sort(rows, function(a, b)
    return a.seconds > b.seconds or (a.seconds == b.seconds and a.name < b.name)
  end)
  return rows
end

local LINE = "%10s %8s %10s %10s %8s %10s  %s\n"

---@param row ProfileRow
---@param fourth string
---@param name string
local function print_row(row, fourth, name)
  local has_compiled = row.compiles > 0
  io.stderr:write(
    LINE:format(("%.3f"):format(1e3 * row.seconds), row.calls,
      row.bytes > 0 and core.format_size(row.bytes) or "-", fourth,
      has_compiled and row.compiles or "-",
      has_compiled and ("%.0f"):format(1e3 * row.compiling) or "-", name)
  )
end

---@param caller ProfileRow
---@param indent string
local function print_operations(caller, indent)
  for _, row in ipairs(sorted(caller)) do
    print_row(row, core.format_size(row.peak), indent .. row.name)
    print_operations(row, indent .. "  ")
  end
end

-- Prints what ran since the last report, if anything did.
function profile.report()
  if not (next(operations.within) or next(kernels.within)) then
    return
  end
  io.stdout:flush()
  io.stderr:write(
    LINE:format("ms", "calls", "bytes", "memory", "compiles", "compile ms", "operation"))
  print_operations(operations, "")
  if next(kernels.within) then
    io.stderr:write("\n",
      LINE:format("ms", "launches", "bytes", "ms each", "compiles", "compile ms", "kernel"))
  end
  for _, row in ipairs(sorted(kernels)) do
    print_row(row, ("%.3f"):format(1e3 * row.seconds / math.max(row.calls, 1)), row.name)
  end
  local stats = core.stats()
  local totals = "\n%d compiled, %d from the cache, peak memory %s\n"
  io.stderr:write(
    totals:format(stats.compiles, stats.cache_hits, core.format_size(stats.peak_bytes)))
  operations, kernels = new_row(""), new_row("")
  current = operations
end

return profile
