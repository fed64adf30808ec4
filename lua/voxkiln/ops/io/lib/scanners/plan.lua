-- Finds which scanner made a file or a folder, and has its module here describe the scan.
local bruker_logs = require("lib.scanners.bruker_logs")
local core = require("voxkiln.core")
local described = require("lib.scanners.described")
local formats = require("voxkiln.io.formats")
local header = require("voxkiln.io.header")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

-- What a scanner's module says of a scan, before any image is read.
---@class ScanPlan
---@field scanner string
---@field projections Header
---@field flat? Header|number
---@field dark? Header
---@field geometry Geometry
---@field angles? number[] if the geometry does not have them
---@field flips? string[] the axes along which the images are stored backward
---@field hardening? number[]
---@field parts? integer
---@field position? number

-- Those of read_scan.
---@class ScanOptions: {[string]: any}
---@field is_whole? boolean the file stands for all the parts of its scan

local WANTED =
"an HDF5 file, a Zeiss .txrm, a Nikon .xtekct, a Waygate .pca or a Bruker .log"
local PLAIN = "for plain images, give angles=, arc= or step="
local BY_EXTENSION = { xtekct = "nikon", log = "bruker", pca = "waygate", txrm = "zeiss" }
local PREFERRED = { "nikon", "bruker", "synchrotron", "waygate", "zeiss" } -- within one folder

local DESCRIBING = {
  "sinograms",
  "angles",
  "arc",
  "inclusive",
  "step",
  "pixel",
  "unit",
  "source_to_axis",
  "source_to_detector",
}
local NAMING = { "data_path", "keys_path", "angles_path", "flat_path", "dark_path" }

---@param path string
---@return string?
local function kind_of(path)
  local format = formats.of(path)
  return format and format.name == "HDF5" and "synchrotron"
    or BY_EXTENSION[path:lower():match("%.(%w+)$")]
end

---@param folder string
---@return string[]
local function scans_in(folder)
  local found = {}
  for _, file in ipairs(vox.files(folder)) do
    local kind = kind_of(file)
    if kind and (kind ~= "bruker" or bruker_logs.is_of_scan(file)) then
      found[kind] = found[kind] or {}
      table.insert(found[kind], file)
    end
  end
  for _, kind in ipairs(PREFERRED) do
    if found[kind] then
      return found[kind]
    end
  end
  return {}
end

---@param path string
---@param o ScanOptions
---@param names string[]
---@param reason string
local function refuse_options(path, o, names, reason)
  for _, name in ipairs(names) do
    if o[name] then
      kit.fail("%s= does not apply to %s, %s", name, path, reason)
    end
  end
end

-- The file that describes the scan, or else the path of its images.
---@param path string
---@param o ScanOptions
---@param choose fun(names: string[]): string
---@return string path
---@return string kind
local function locate(path, o, choose)
  local is_pattern = not core.file_info(path) and path:find("[*?[{]")
  local is_folder = not is_pattern and formats.kind_of(path) == "folder"
  local files = is_folder and scans_in(path) or {}
  o.is_whole = not o.series and files[1] and kind_of(files[1]) == "bruker"
    and bruker_logs.are_one_scan(files)
  path = o.is_whole and files[1] or files[1] and choose(files) or path
  local kind = not is_pattern and (files[1] or not is_folder) and kind_of(path)
  if not (kind or described.has_angles(o)) then
    formats.fail(path, is_folder and "it does not hold %s; %s" or "a scan is %s, or its folder; %s",
      WANTED, PLAIN)
  end
  return path, kind or "images"
end

---@param given string
---@param o ScanOptions
---@return ScanPlan
return function(given, o)
  local function choose(names)
    local chosen = names[1 + header.choose(given, "series", o.series, #names, names)]
    o.series = nil
    return chosen
  end
  local path, kind = locate(given, o, choose)
  if kind ~= "synchrotron" then
    refuse_options(path, o, NAMING, "which is not an HDF5 file")
    refuse_options(path, o, kind == "images" and {} or DESCRIBING, "which states its own geometry")
  end
  local found = require("lib.scanners." .. kind)(path, o, choose)
  header.choose(path, "series", o.series, 1)
  if (o.part or 0) >= (found.parts or 1) then
    formats.fail(path, "it has one part, so part can only be 0")
  end
  return found
end
