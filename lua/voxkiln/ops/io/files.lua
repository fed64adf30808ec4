local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")

vox.operation({
  name = "files",
  summary = "The paths that match a pattern, in natural order: 2 before 10.",
  description = "The pattern is the shell's: * ? [a-z] {a,b} and ~. A folder means all in it.",
  inputs = { { name = "pattern", type = "path" } },
  returns = "a list of paths, which may be empty",
  example = 'assert(#vox.files("no such folder/*.tif") == 0)',
  ---@param pattern string
  ---@return string[]
  run = function(pattern)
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
  end,
})
