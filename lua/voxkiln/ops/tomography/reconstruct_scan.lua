local Job = require("lib.scan.job")
local kit = require("voxkiln.kit")
local options = require("lib.scan.options")
local parts = require("lib.scan.parts")
local single = require("lib.scan.single")
local vox = require("voxkiln")

---@param o table
local function check(o)
  if o.bin & (o.bin - 1) ~= 0 then
    kit.fail("bin must be 1, 2, 4, 8 or 16, not %d", o.bin)
  elseif (o.energy or o.distance) and not o.delta_beta then
    kit.fail("energy and distance are for phase retrieval, which also needs delta_beta")
  elseif o.delta_beta and not o.energy then
    kit.fail("phase retrieval needs the energy, in keV")
  elseif o.normalize == false and (o.flat or o.dark) then
    kit.fail("flat and dark do not apply with normalize=false")
  end
end

-- Only the headers are read here.
---@param path string
---@param o table
---@param part integer
---@return table
local function open(path, o, part)
  local reading = { stream = true }
  for name in pairs(options.reading) do
    reading[name] = o[name]
  end
  reading.part = part
  local scan = vox.read_scan(path, reading)
  local angles = table.move(scan.angles, 1, #scan.angles, 1, {})
  table.sort(angles)
  local which = scan.parts > 1 and (", part %d of 0 to %d"):format(part, scan.parts - 1) or ""
  Job.tell(o, "scan", "%s%s: %s, from %.4g to %.4g degrees", scan.scanner, which,
    tostring(scan.geometry):gsub("^geometry of ", ""), angles[1], angles[#angles])
  return scan
end

-- The estimate of memory is no promise, since the device may be shared.
---@param scan table
---@param o table
---@return Volume
---@return table
local function reconstruct(scan, o)
  local is_done, volume, found = pcall(single, scan, o)
  if is_done then
    return volume, found
  elseif o.stream ~= nil or kit.cause(volume) ~= "out_of_memory" then
    error(volume, 0)
  end
  Job.tell(o, "memory", "it ran out, so the scan is begun again, streamed")
  o.stream = true
  return single(scan, o)
end

-- The later parts take the grid of the first.
---@param path string
---@param first table
---@param o table
---@return Volume
---@return table
local function reconstruct_parts(path, first, o)
  if o.like then
    kit.fail("like= applies to one part of the scan; part= chooses it")
  end
  local volumes <close>, list, all = kit.memory.holding({}), {}, {}
  for i = 1, first.parts do
    local scan = i == 1 and first or open(path, o, i - 1)
    volumes[i], all[i] = reconstruct(scan, o)
    o.like, o.stream = volumes[i].grid, all[i].stream or o.stream
    local level = (o.like.size.z - 1) / 2 + all[i].offset[2] / o.bin
    list[i] = { volume = volumes[i], position = scan.position, level = level }
  end
  local volume, order = parts.join(list, o)
  return volume, { parts = all, order = order }
end

vox.operation({
  name = "reconstruct_scan",
  summary = "Reconstructs a CT scan from a scanner's files, with the corrections that it needs.",
  description = [[
    It takes what read_scan takes. In order, it removes zingers, normalises, removes rings, finds
    the axis and the detector's roll, retrieves the phase if asked, corrects beam hardening by the
    header's coefficients, and reconstructs. It prints what each step found and did, and each has
    an option that sets it or turns it off. A scan that does not fit in memory is streamed, and the
    parts of a tall one are joined.

    `found` has the axis's `column` and the corrected `geometry`. Its other fields are the options
    that were chosen, such as `offset`, `tilt` and `method`. For a scan in parts it has `order`, and
    in `parts` such a table for each.
  ]],
  inputs = { { name = "scan", type = "path", help = "a scanner's folder or file, or images" } },
  options = options.all,
  results = {
    { name = "volume", type = "volume", help = "an f32 volume of attenuation per unit length" },
    { name = "found", type = "table", help = "what it found and chose" },
  },
  stream = true,
  example = [[
    local g = vox.parallel{views=40, arc=360, detector={40, 1}, offset=2}
    local lines = (vox.phantom{size={32, 32, 1}} * 0.1):project{geometry=g}
    vox.map("5000 * exp(-p)", {p=lines}):write("counts.tif")
    local volume, found = vox.reconstruct_scan("counts.tif", {arc=360, flat=5000, quiet=true})
    assert(math.abs(found.offset[1] - 2) < 0.2 and volume.size.z == 1)
  ]],
  ---@param path string
  ---@param o table
  run = function(path, o)
    check(o)
    local scan = open(path, o, o.part or 0)
    local is_whole = scan.parts > 1 and not (o.part or o.preview)
    local volume, found
    if is_whole then
      volume, found = reconstruct_parts(path, scan, o)
    else
      volume, found = reconstruct(scan, o)
    end
    Job.tell(o, "result", "%s", tostring(volume))
    return volume, found
  end,
})
