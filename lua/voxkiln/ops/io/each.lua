local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local fingerprint = require("lib.fingerprint")
local journal = require("lib.journal")
local ledger = require("voxkiln.base.ledger")
local ranks = require("voxkiln.stream.ranks")
local vox = require("voxkiln")
local wire = require("voxkiln.stream.ranks.wire")

---@class Outcome
---@field result any
---@field problem? string

---@param given string|any[]
---@return string[]
local function list_files(given)
  local files = type(given) == "string" and ranks.first("listing " .. given, vox.files, given)
    or given --[[@as any[] ]]
  for i, file in ipairs(files) do
    if type(file) ~= "string" then
      errors.fail("item %d of the list must be a path, not %s", i, class.describe(file))
    end
  end
  if #files == 0 and type(given) == "string" then
    errors.fail("no file matches %s", given)
  end
  return files
end

-- Where the function of each resumable batch is defined, by its folder.
---@type table<string, string>
local batches = {}

---@param folder string
---@param work function
local function claim(folder, work)
  core.make_folders(folder)
  core.sweep_folder(folder)
  local defined, key = debug.getinfo(work, "S"), assert(core.real_path(folder))
  local place = ("%s:%d"):format(defined.short_src, defined.linedefined)
  if (batches[key] or place) ~= place then
    errors.fail("%s has the results of the function at %s; give each its own", folder, batches[key])
  end
  batches[key] = place
  local _ <close> = core.output_open(folder .. "/record") -- before the work, not after it
end

-- The outcomes that earlier runs recorded, by the files' places in the list. A function is often
-- edited to get past a bad file, so other text is only a warning.
---@param folder string
---@param files string[]
---@param taken Fingerprint
---@return table<integer, Outcome>
local function recall(folder, files, taken)
  claim(folder, taken.work)
  local outcomes, count, edited, changed = {}, 0, 0, nil
  for i, file in ipairs(files) do
    local record = journal.find(folder, file)
    local variable = record and fingerprint.changed(taken, record)
    if record and not variable then
      outcomes[i], count = { result = record.result }, count + 1
      edited = edited + ((record.code or taken.code) ~= taken.code and 1 or 0)
    end
    changed = changed or variable
  end
  if count > 0 then
    core.note(("%d of %d files were done before, as %s records"):format(count, #files, folder))
  end
  if changed then
    core.note(("%s has results for another value of %s, so those files are done again"):format(
      folder, changed))
  end
  if edited > 0 then
    core.warn(("%d of the results in %s are from before the function was edited; delete that "
      .. "folder to compute them again"):format(edited, folder))
  end
  return outcomes
end

---@param work function
---@param file string
---@param index integer
---@param folder string?
---@param taken Fingerprint? with a folder
---@return Outcome
local function attempt(work, file, index, folder, taken)
  local stamp = folder and journal.stamp(file)
  local watch <close> = folder and ledger.watch()
  local ok, result = pcall(function()
    local value = work(file, index)
    core.sync() -- so that a kernel's failure counts against its own file
    return value
  end)
  collectgarbage() -- the next file gets all the memory and the scratch space
  if core.is_interrupted() then
    error(errors.mark(ok and errors.locate("interrupted") or result, "interrupted"), 0)
  elseif not ok then
    core.warn(("%s failed: %s"):format(file, tostring(result)))
    return { problem = tostring(result) }
  elseif folder and taken and watch then
    journal.add(folder, {
      path = file,
      stamp = stamp,
      result = result,
      settings = fingerprint.settings(taken),
      code = taken.code,
      reads = journal.stamp_reads(watch),
    })
  elseif ranks.count > 1 then
    wire.pack(result) -- one that cannot be sent is refused now, and not when all are done
  end
  return { result = result }
end

vox.operation({
  name = "each",
  summary = "Calls a function for each file of a batch, and goes on past those that fail.",
  description = [[
    The function gets the path and its place in the list. Each failure is reported at once. Under
    MPI the ranks take the files in turn, and all get the results. With resume=, a file that an
    earlier run finished is skipped, and its result is recalled; results must then be numbers, text,
    tables or lists of those. It is done again if it has changed, or another file that was read for
    it has, or a variable that the function uses from outside.
  ]],
  inputs = {
    {
      name = "files",
      type = "path|list",
      of = "path",
      help = "a list of paths, a folder or a pattern",
    },
    { name = "work", type = "function", help = "what to do with one" },
  },
  options = {
    resume = { type = "path", optional = true, help = "a folder for records of finished files" },
    depends = {
      type = "any",
      optional = true,
      help = "what resumed results depend on, in place of the function's variables",
    },
  },
  results = {
    { name = "results", type = "list", help = "a list of the results that are not nil" },
    { name = "failures", type = "list", of = "table", help = "a list of {file=, error=}" },
  },
  stream = true,
  example = [[
    vox.volume{size={2, 2, 2}, fill=3}:write("good.npy")
    local sums, failures = vox.each({"good.npy", "missing.npy"}, function(path)
      return vox.read(path):sum()
    end)
    assert(sums[1] == 24 and failures[1].file == "missing.npy")
  ]],
  ---@param given string|string[]
  ---@param work function
  ---@param o {resume: string?, depends: any}
  run = function(given, work, o)
    local files, waiting = list_files(given), {}
    local _ <close> = ranks.expect_alike({ files = files })
    ranks.meet("each")
    if o.depends ~= nil and not o.resume then
      errors.fail("depends= is for resume=, which is not given")
    end
    local taken = o.resume and fingerprint.of(work, files, o.depends)
    local outcomes = taken and ranks.first("resuming", recall, o.resume, files, taken) or {}
    for i = 1, #files do
      waiting[#waiting + 1] = not outcomes[i] and i or nil
    end
    local parts = ranks.gather("each", function(rank, count)
      local own = {}
      local progress <close> = core.progress("files", #waiting)
      for turn = rank + 1, #waiting, count do
        ranks.stop_if_another_failed(count)
        local i = waiting[turn]
        own[i] = attempt(work, files[i], i, o.resume, taken)
        progress:update(turn)
      end
      return own
    end)
    local results, failures = {}, {}
    for turn, i in ipairs(waiting) do
      outcomes[i] = parts[(turn - 1) % #parts + 1][i]
    end
    for i, file in ipairs(files) do
      results[#results + 1] = outcomes[i].result
      failures[#failures + 1] = outcomes[i].problem and { file = file, error = outcomes[i].problem }
    end
    if #failures > 0 and ranks.place() == 0 then
      core.warn(("%d of %d files failed"):format(#failures, #files))
    end
    return results, failures
  end,
})
