-- voxkiln run docs/generate/main.lua [--check]
--
-- Writes the files of docs/ that come from declarations, or with --check fails if any is stale.
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")

local GENERATORS = {
  { "reference.md", "reference" },
  { "voxkiln.1", "man_page" },
  { "annotations/voxkiln.lua", "annotations" },
}

local docs, stale = paths.folder(paths.folder(arg[0])), {}
for _, generator in ipairs(GENERATORS) do
  local path, text = paths.join(docs, generator[1]), require(generator[2])()
  local file <close> = io.open(path, "rb")
  local is_current = file and file:read("a") == text
  if not is_current and arg[1] == "--check" then
    stale[#stale + 1] = path
  elseif not is_current then
    core.make_folders(paths.folder(path))
    core.write_file(path, text)
    print("wrote " .. path)
  end
end
if #stale > 0 then
  error(("out of date: %s; run ./dev docs"):format(table.concat(stale, ", ")), 0)
end
