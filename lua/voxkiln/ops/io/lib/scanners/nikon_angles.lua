-- The angles of a Nikon scan. Its AngularStep is only nominal where the scanner has left a list.
local core = require("voxkiln.core")
local formats = require("voxkiln.io.formats")
local ini = require("lib.scanners.ini")
local paths = require("voxkiln.base.paths")
local text = require("voxkiln.io.text")

local LONGEST = 64 << 20
local STRAY = 0.1 -- of a step, which allows for rounding and for the stage's jitter

-- How each list is named, and the sign that makes its angles ours, which is TIGRE's.
local LISTS = {
  { name = "%s_ctdata.txt", sign = -1 },
  { name = "%s.ang", sign = 1 },
  { name = "_ctdata.txt", sign = -1 },
}

---@param settings Ini
---@return string? path
---@return integer sign
local function find_list(settings)
  local folder, by_name = paths.folder(settings.path), {}
  for _, name in ipairs(core.list_folder(folder) or {}) do
    by_name[name:lower()] = paths.join(folder, name)
  end
  local own = paths.name(settings.path):gsub("%.%w+$", "")
  for _, list in ipairs(LISTS) do
    for _, stem in ipairs({ ini.text(settings, "Name") or own, own }) do
      local path = by_name[list.name:format(stem):lower()]
      if path then
        return path, list.sign
      end
    end
  end
  return nil, 1
end

-- Under its headings, which may have numbers of their own, each line has the number of a
-- projection and then its angle.
---@param path string
---@return number[]
local function read_list(path)
  local angles, first = {}, nil
  for line in text.read(path, LONGEST):gmatch("[^\r\n]+") do
    local number, word = line:match("^%s*(%d+)[%s:;]+([^%s;]+)")
    if number and (#angles > 0 or tonumber(number) <= 1) then
      local angle = tonumber(text.with_point(word) or word)
      first = #angles > 0 and first or tonumber(number)
      if not (angle and math.abs(angle) < math.huge) or tonumber(number) ~= first + #angles then
        formats.fail(path, "it has %q where the next projection and its angle should be",
          line:sub(1, 40))
      end
      angles[#angles + 1] = angle
    elseif line:find("^%s*%a") and #angles <= 1 then
      angles = {}
    end
  end
  return angles
end

---@param listed number[]
---@param count integer
---@param step number
---@return boolean
local function follows(listed, count, step)
  for i = 2, count do
    local stray = (listed[i] - listed[1] - (i - 1) * step + 180) % 360 - 180
    if math.abs(stray) > STRAY * math.abs(step) then
      return false
    end
  end
  return true
end

-- The list, if there is one that says more than the step does. Versions of the scanner's software
-- count its angles in either sense, so even steps are left to AngularStep.
---@param settings Ini
---@param count integer
---@param step number
---@return number[]? angles
---@return integer sign
local function uneven_list(settings, count, step)
  local path, sign = find_list(settings)
  local listed = path and read_list(path) or {}
  if path and #listed < count then
    formats.warn(path, "has angles for %d of %d projections, so AngularStep is used instead",
      #listed, count)
  elseif path and not (follows(listed, count, step) or follows(listed, count, -step)) then
    formats.note(path, "gives the angles, which are not those of AngularStep")
    return listed, sign
  end
  return nil, 1
end

-- In degrees. The first is at InitialAngle.
---@param settings Ini
---@param count integer
---@return number[]
return function(settings, count)
  local initial, step = ini.number(settings, "InitialAngle", 0), ini.number(settings, "AngularStep")
  local angles, listed, sign = {}, uneven_list(settings, count, step)
  for i = 1, count do
    angles[i] = 0 - initial + (listed and sign * (listed[i] - listed[1]) or -(i - 1) * step)
  end
  return angles
end
