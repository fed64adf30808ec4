-- Voxels in other files than their header, as NRRD, MetaImage and scanners have them.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local ledger = require("voxkiln.base.ledger")
local packed = require("voxkiln.io.packed")
local paths = require("voxkiln.base.paths")
local slices = require("voxkiln.io.slices")
local texts = require("voxkiln.io.text")

local detached = {}

-- The names of the data files, if they are listed or given as "slice%03d.raw FIRST LAST STEP".
---@param path string
---@param name string
---@param listed string[]
---@param count integer
---@return (fun(i: integer): string)?
local function slice_namer(path, name, listed, count)
  local before, digits, after, first, last, step =
    name:match("^([^%%]*)(%%0?%d?d)(%S*) +(%-?%d+) +(%-?%d+) *(%-?%d*) *%d*$")
  first, last, step = math.tointeger(first), math.tointeger(last), math.tointeger(step) or 1
  local is_pattern = first and last
  local given = is_pattern and (last - first) // (step + 0.0) + 1 or #listed
  if not is_pattern and given == 0 then
    return nil
  elseif given ~= count then
    formats.fail(path, "it names %.0f data files, but must have one, or one a slice", given)
  end
  return function(i)
    return listed[i] or before .. digits:format(first + (i - 1) * step) .. after
  end
end

-- `name` is what the header at `path` says of its data file, and `listed` the lines after LIST.
---@param path string
---@param name string
---@param listed string[]
---@param axes RawAxis[] which lose z if there is a file for each slice
---@param open fun(file: string): Header
---@return Header
function detached.header(path, name, listed, axes, open)
  local folder, slowest = paths.folder(formats.origin(path)), axes[#axes]
  local has_slices = slowest and slowest.name == "z"
  local name_of = slice_namer(path, name, listed, has_slices and slowest.length or 1)
  local function open_one(file)
    local kind, problem = core.file_info(file)
    if not kind and not core.file_info(file .. ".gz") then
      formats.fail(path, "its data file %s", problem)
    end
    return kind and open(file) or packed.open(file .. ".gz", open)
  end
  if not name_of then
    return open_one(paths.join(folder, name))
  end
  local files = {}
  for i = 1, has_slices and table.remove(axes).length or 1 do
    files[i] = paths.join(folder, name_of(i))
    if not core.file_info(files[i]) then
      open_one(files[i]) -- fails at once, where a header names far more files than there are
    end
  end
  return slices.header(files, open_one)
end

---@param folder string
---@param name string
---@return string? # as it is spelled there, if it is there or is packed
local function in_any_case(folder, name)
  local path = paths.join(folder, name)
  if core.file_info(path) == "file" or core.file_info(path .. ".gz") then
    return name
  end
  for _, other in ipairs(not name:find("/") and core.list_folder(folder) or {}) do
    if other:lower() == name:lower() then
      return other
    end
  end
end

-- The name, from the header's folder, of a data file that was named on another machine, which most
-- likely ran Windows. A file beside the header comes before one at an absolute path, since a copy
-- of both still names the original.
---@param path string
---@param stated string
---@param may_be_renamed boolean along with the header
---@return string
function detached.locate(path, stated, may_be_renamed)
  path, stated = formats.origin(path), stated:gsub("\\", "/")
  local folder, name = paths.folder(path), paths.name(stated)
  local relative = stated:find("^/") and name or stated
  for _, candidate in ipairs({ relative, name, stated }) do
    local found = in_any_case(folder, candidate) or in_any_case(folder, texts.as_utf8(candidate))
    if found then
      return found
    end
  end
  local own = paths.name((formats.inner(path))):gsub("%.%w*$", "") .. (name:match("%.%w+$") or "")
  local found = may_be_renamed and in_any_case(folder, own)
  if found then
    formats.warn(path, "names the data file %s, which is missing, so %s is read", name, found)
  end
  return found or name
end

local LONGEST_HEADER = 1 << 20

-- Whether the header at `path`, if there is one, has that data file.
---@param path string
---@param data_path string
---@return boolean
local function names(path, data_path)
  local file <close> = core.file_info(path) == "file" and io.open(path, "rb") or nil
  local wanted = ledger.identity(data_path)
  for line in (file and file:read(LONGEST_HEADER) or ""):gmatch("[^\r\n]+") do
    local key, value = line:match("^([%a ]*)[=:]%s*(.*%S)")
    if key and key:lower():find("data ?file") then
      return ledger.identity(paths.join(paths.folder(path), value)) == wanted
    end
  end
  return false
end

-- The usual data file of a header, as scan.raw for scan.mhd, and the one that it gets. That differs
-- where the usual one exists and is not this header's alone.
---@param path string
---@param extension string
---@return string usual
---@return string chosen
function detached.data_file(path, extension)
  local stem, own = path:match("^(.*)%.(%a+)$")
  local sibling = stem .. (own:lower() == "mhd" and ".nhdr" or ".mhd")
  local usual = stem .. "." .. extension
  local function is_own(file)
    return names(path, file) and not names(sibling, file)
  end
  local chosen, tries = usual, 0
  while core.file_info(chosen) and not is_own(chosen) do
    tries = tries + 1
    chosen = ("%s%s.%s"):format(path, tries > 1 and "." .. tries or "", extension)
  end
  return usual, chosen
end

-- Writes a header, and the voxels after it or in a file of their own, which appears first.
---@param v Volume
---@param path string
---@param text string
---@param data_path? string|false
---@param gzip? boolean
function detached.write(v, path, text, data_path, gzip)
  if data_path and paths.name(data_path):find("%c") then
    errors.fail("cannot write %q: a header cannot name a file with a control character", path)
  end
  local output <close> = core.output_open(path)
  local data <close> = data_path and core.output_open(data_path)
  core.output_write(output, text)
  core.output_array(data or output, v, gzip)
  if data then
    core.output_commit(data)
  end
  core.output_commit(output)
end

return detached
