-- Keeps a command from writing over what it reads.
local arguments = require("voxkiln.front.cli.arguments")
local core = require("voxkiln.core")
local paths = require("voxkiln.base.paths")
local slices = require("voxkiln.io.slices")

local LONGEST_HEADER = 1 << 20

---@param path string
---@return boolean
local function has_data_beside(path)
  return path:lower():find("%.mhd$") ~= nil or path:lower():find("%.nhdr$") ~= nil
end

-- The files that reading `path` may open: slices, and the data that a header names.
---@param path string
---@return string[]
local function files_read(path)
  local kind = core.file_info(path)
  local found = kind == "file" and { path } or require("voxkiln").files(path)
  if kind == "file" and has_data_beside(path) then
    local header <close> = io.open(path, "rb")
    for line in (header and header:read(LONGEST_HEADER) or ""):gmatch("[^\r\n]+") do
      found[#found + 1] = paths.join(paths.folder(path), line:match("^[^=:]*[=:]%s*(.*)") or line)
    end
  end
  return found
end

-- The files that writing `path` may replace.
---@param path string
---@return string[]
local function files_written(path)
  local name_of = slices.namer(path)
  if name_of then
    local folder, found = paths.folder(name_of(0)), {}
    for _, name in ipairs(core.list_folder(folder) or {}) do
      for digits in name:gmatch("%d+") do
        local z = math.tointeger(tonumber(digits))
        found[#found + 1] = z and paths.name(name_of(z)) == name and name_of(z) or nil
      end
    end
    return found
  end
  local stem = path:gsub("%.%w+$", "")
  return has_data_beside(path) and { path, stem .. ".raw", stem .. ".zraw", stem .. ".raw.gz" }
    or { path }
end

-- Returns a function that refuses an output which would replace one of these inputs.
---@param inputs string[]
---@return fun(output: string)
return function(inputs)
  local read = {}
  for _, input in ipairs(inputs) do
    for _, file in ipairs(files_read(input)) do
      read[core.real_path(file) or ""] = input
    end
  end
  return function(output)
    for _, file in ipairs(files_written(output)) do
      local real = core.real_path(file)
      if real and read[real] then
        local part = real == core.real_path(read[real]) and "" or file .. ", a part of "
        local problem = "writing %s would replace %sthe input %s; use another name, or --overwrite"
        arguments.misuse(problem, output, part, read[real])
      end
    end
  end
end
