-- Reconstructs a CT scan from its raw counts.
--
--   voxkiln run examples/reconstruct.lua [COUNTS FLAT DARK [NAME=VALUE...]]
--   voxkiln run examples/reconstruct.lua SCAN [method= iterations= output= offset=0]
--
-- Each path is a volume file or a folder of images; without them, the script scans a phantom.
-- SCAN is a scanner's folder or file, as vox.read_scan takes. offset=0 trusts its axis.
--
--   angles=PATH                 degrees, as .npy or as text; or else arc= or step=
--   pixel= unit=                the detector's pixel size; by default 1
--   source_to_axis=             these two make it a cone beam
--   source_to_detector=
--   offset=                     columns from the axis to the detector's middle; found, unless said
--   method=fbp|sirt|cgls        the last two take iterations=, by default 50
--   output=PATH                 by default reconstruction.tif, with its middle slice as a PNG
local vox = require("voxkiln")

local OF_THE_RESULT = { method = true, iterations = true, output = true }
local TEXTS = { angles = true, unit = true, method = true, output = true }

---@param format string
---@param ... any
local function fail(format, ...)
  error(format:format(...), 0)
end

---@param words string[]
---@return table<string, any>
local function read_settings(words)
  local settings = {}
  for _, word in ipairs(words) do
    local name, value = word:match("^([%a_]+)=(.+)$")
    if not name then
      fail("expected NAME=VALUE after the paths, not '%s'", word)
    end
    settings[name] = TEXTS[name] and value
      or tonumber(value)
      or fail("%s must be a number, not '%s'", name, value)
  end
  return settings
end

-- Text has one angle on each line.
---@param path string
---@return Volume|number[]
local function read_angles(path)
  if path:lower():find("%.npy$") then
    return vox.read(path)
  end
  local file <close> = assert(io.open(path, "rb"))
  local angles = {}
  for line in file:read("a"):gsub("^\u{feff}", ""):gmatch("[^\r\n]+") do
    if not (line:find("^%s*$") or line:find("^%s*#")) then
      angles[#angles + 1] = tonumber(line)
        or fail(
          "%s must be UTF-8 text with one angle on each line, but has %q",
          path,
          line:sub(1, 40)
        )
    end
  end
  return angles
end

-- A scan with the faults of a real one: noise, uneven pixels, a dead column and an axis off centre.
---@return Volume counts
---@return Volume flat
---@return number dark
---@return table settings
local function simulate()
  local scan = { pixel = 0.2, unit = "mm", source_to_axis = 60, source_to_detector = 120 }
  local actual = { views = 150, detector = { 112, 8 }, offset = 4.5 }
  for name, value in pairs(scan) do
    actual[name] = value
  end
  local head = vox.phantom({ size = { 96, 96, 48 }, spacing = { 0.1, 0.1, 0.2 }, unit = "mm" })
    * 0.3
  local photons =
    head:project({ geometry = vox.cone(actual) }):add_noise({ photons = 5e4, counts = true })
  local gain = "(x != 70) * (1 + 0.05 * sin(x * x))"
  local counts = vox.map(("100 + n * %s * (1 + 0.02 * (x == 40))"):format(gain), { n = photons })
  local flat = vox.map("100 + 5e4 * " .. gain, {}, { like = vox.grid({ size = { 112, 8, 1 } }) })
  return counts, flat, 100, scan
end

local counts, flat, dark, scan, nominal
if #arg == 0 then
  counts, flat, dark, scan = simulate()
elseif #arg == 1 or arg[2]:find("^[%a_]+=") then
  scan = read_settings({ select(2, ...) })
  for name, value in pairs(scan) do
    if not (OF_THE_RESULT[name] or (name == "offset" and value == 0)) then
      fail("%s=%s does not apply to a scanner's own files", name, value)
    end
  end
  local is_scan, found = pcall(vox.read_scan, arg[1])
  if not is_scan then
    fail("%s\nA plain volume needs three paths: the counts, the flat and the dark", found)
  end
  counts, flat, dark, nominal = found.projections, found.flat, found.dark, found.geometry
elseif #arg < 3 then
  fail("needs three paths: the counts, the flat and the dark")
else
  scan = read_settings({ select(4, ...) })
  counts, flat, dark = vox.read(arg[1]), vox.read(arg[2]), vox.read(arg[3])
end
local method, iterations = scan.method or "fbp", scan.iterations or 50
local output = scan.output or "reconstruction.tif"
if method ~= "fbp" and method ~= "sirt" and method ~= "cgls" then
  fail("method must be fbp, sirt or cgls, not '%s'", method)
end

-- The other settings describe the scan.
scan.method, scan.iterations, scan.output = nil, nil, nil
scan.angles = scan.angles and read_angles(scan.angles)
scan.views, scan.detector = counts.size.z, { counts.size.x, counts.size.y }
nominal = nominal
  or (scan.source_to_axis or scan.source_to_detector) and vox.cone(scan)
  or vox.parallel(scan)

local projections = counts:normalize({ flat = flat, dark = dark }):remove_rings()
print(nominal)
local geometry = nominal
if not scan.offset then
  local column
  geometry, column = projections:find_center({ geometry = nominal })
  print(("the axis is at column %.2f"):format(column))
end

local volume
if method == "fbp" then
  volume = projections:fbp({ geometry = geometry, filter = "shepp-logan" })
else
  volume = vox[method](projections, { geometry = geometry, iterations = iterations })
end
print(volume)

local picture = output:gsub("%.[^/]*$", "") .. "_slice.png"
volume:write(output)
volume:picture({ zoom = math.max(1, 600 // volume.size.x) }):write(picture)
print(("wrote %s and %s"):format(output, picture))
