-- File names.
local core = require("voxkiln.core")

local paths = {}

---@param path string
---@return string
function paths.folder(path)
  return path:match("^(.+)/[^/]*$") or (path:sub(1, 1) == "/" and "/" or ".")
end

---@param path string
---@return string
function paths.name(path)
  return path:match("([^/]*)/*$")
end

---@param folder string
---@param path string
---@return string
function paths.join(folder, path)
  if path:sub(1, 1) == "/" or folder == "." then
    return path
  end
  return folder:gsub("/+$", "") .. "/" .. path
end

-- As one word for the shell.
---@param path string
---@return string
function paths.quote(path)
  return "'" .. path:gsub("'", "'\\''") .. "'"
end

-- All of a file, or nothing if it cannot be read.
---@param path string
---@return string
function paths.contents(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a") or ""
end

-- Runs of digits compare as numbers, and letters without regard to case.
---@param name string
---@return string
local function natural_key(name)
  return (
    name:lower():gsub("%d+", function(digits)
      digits = digits:gsub("^0+", "")
      return ("0%03d%s"):format(#digits, digits)
    end)
  )
end

-- Sorts in place, so that slice_2 comes before slice_10.
---@param names string[]
---@return string[]
function paths.sort_naturally(names)
  local keys = {}
  for _, name in ipairs(names) do
    keys[name] = natural_key(name)
  end
  table.sort(names, function(a, b)
    return keys[a] < keys[b] or (keys[a] == keys[b] and a < b)
  end)
  return names
end

-- What matches a pattern of the shell's, or all that is in a folder, in natural order.
---@param pattern string
---@return string[]
function paths.matching(pattern)
  -- The part that exists is taken as it stands, so that a folder may be called "run [2]".
  local known = pattern
  while known ~= "" and not core.file_info(known) do
    known = known:match("^(.*/)[^/]+/*$") or ""
  end
  local rest = pattern:sub(#known + 1)
  if rest == "" and core.file_info(known) == "folder" then
    rest = known:find("/$") and "*" or "/*"
  end
  return paths.sort_naturally(core.glob(known:gsub("[][*?{}~\\]", "\\%0") .. rest))
end

-- An XDG base folder, such as XDG_CACHE_HOME or else ~/.cache. Nil for a user without a home.
---@param variable string
---@param under_home string
---@return string?
function paths.xdg(variable, under_home)
  local chosen, home = os.getenv(variable), os.getenv("HOME")
  if chosen and chosen:sub(1, 1) == "/" then
    return chosen .. "/voxkiln"
  end
  return home and home ~= "" and ("%s/%s/voxkiln"):format(home, under_home) or nil
end

-- The folders of lua/voxkiln and of the built-in templates.
paths.lua = paths.folder(paths.folder(debug.getinfo(1, "S").source:sub(2)))
paths.templates = paths.folder(paths.folder(paths.lua)) .. "/templates"
-- The variants that most work needs, and the cache of them that a package or a build brings.
paths.usual_variants = paths.templates .. "/usual.variants"
paths.shipped_kernels = core.libraries .. "/voxkiln-kernels"

-- The file of one of the Lua C modules that load on first use, such as hdf5.
---@param name string
---@return string
function paths.module(name)
  return ("%s/voxkiln-%s.so"):format(core.libraries, name)
end

return paths
