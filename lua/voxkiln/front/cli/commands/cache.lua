local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local settings = require("voxkiln.base.settings")

---@param entries CacheEntry[]
---@return string
local function totals(entries)
  local bytes = 0
  for _, entry in ipairs(entries) do
    bytes = bytes + entry.bytes
  end
  return ("%d entr%s, %s"):format(#entries, #entries == 1 and "y" or "ies", core.format_size(bytes))
end

-- Reports on what `change` removes.
---@param change fun(entries: CacheEntry[])
local function removing(change)
  local before, removed = core.cache_entries(), {}
  change(before)
  for _, entry in ipairs(before) do
    removed[#removed + 1] = not core.file_info(entry.path) and entry or nil
  end
  print("removed " .. totals(removed))
end

---@type table<string, fun(): integer?>
local actions = {}

function actions.list()
  local entries = core.cache_entries()
  for _, entry in ipairs(entries) do
    local used, size = os.date("%Y-%m-%d %H:%M", entry.used), core.format_size(entry.bytes)
    local label = entry.label or ("damaged: " .. entry.path)
    print(
      ("%s %10s  %-7s  %-14s  %s"):format(used, size, entry.target or "", entry.compiler or "",
        label)
    )
  end
  local cap = core.format_size(settings.cache_size())
  print(("%s in %s; the cap is %s"):format(totals(entries), settings.cache(), cap))
end

function actions.verify()
  local entries, damaged = core.cache_entries(), 0
  for _, entry in ipairs(entries) do
    if not entry.label then
      damaged = damaged + 1
      print("damaged: " .. entry.path)
    end
  end
  local advice = damaged > 0
    and "; they are rebuilt when needed, and `voxkiln cache prune` removes them"
    or ""
  print(("%s, %d damaged%s"):format(totals(entries), damaged, advice))
  return damaged > 0 and 1 or 0
end

function actions.prune()
  removing(function(entries)
    for _, entry in ipairs(entries) do
      if entry.writable and not entry.label then
        os.remove(entry.path)
      end
    end
    core.cache_trim(settings.cache_size())
  end)
end

function actions.clear()
  removing(function()
    core.cache_trim(0)
  end)
end

---@type Command
return {
  usage = { { "cache list|verify|prune|clear", "look after the cache of kernels and tunings" } },
  run = function(words)
    local action = actions[words[1]]
    if not action or words[2] then
      arguments.misuse("cache takes one action; %s",
        errors.hint(words[1] or "", errors.sorted_keys(actions)))
    end
    return action()
  end,
}
