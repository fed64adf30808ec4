-- PNG: one slice, with no geometry. A palette's indices are read, because they may be labels.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local raw = require("voxkiln.io.raw")

local START = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
local FIELDS = ">I4I4BB" -- width, height, bits, colour type
local CHANNELS = {
  [0] = { "grey" },
  [2] = { "red", "green", "blue" },
  [3] = { "index" },
  [4] = { "grey", "alpha" },
  [6] = { "red", "green", "blue", "alpha" },
}

local AFTER_HEADER, MOST_CHUNKS = 33, 64

-- Each chunk is its length, its name, its data and a checksum.
---@param path string
---@param file file*
local function check_chunks(path, file)
  file:seek("set", AFTER_HEADER)
  for _ = 1, MOST_CHUNKS do
    local start = file:read(8) or ""
    local name = start:sub(5)
    if #start < 8 or name == "IDAT" then
      return
    elseif name == "acTL" then
      formats.warn(path, "is animated, and only its first image is read")
    elseif name == "sCAL" then
      formats.warn_of_spacing(path, "has a pixel size, which is not read")
    end
    file:seek("cur", (">I4"):unpack(start) + 4)
  end
end

---@param path string
---@return Header
local function open(path)
  local file <close>, size = raw.open(path)
  local start, fields = file:read(#START, FIELDS:packsize())
  if start ~= START or #(fields or "") < FIELDS:packsize() then
    formats.fail(path, "it is not a PNG file")
  end
  local width, height, bits, colour = FIELDS:unpack(fields)
  local channels = CHANNELS[colour]
  if not channels or bits / 8 * #channels * width * height > size * raw.EXPANSION.deflate then
    local problem = "it is cut short or its header is wrong: it cannot hold %d x %d pixels"
    formats.fail(path, problem, width, height)
  end
  check_chunks(path, file)
  return {
    size = { width, height, 1 },
    dtype = bits == 16 and "u16" or "u8",
    channels = #channels,
    channel_names = channels,
    queue = function(loader, planes)
      core.queue_png(loader, path, planes.channel)
    end,
  }
end

---@param value Volume|Picture
---@param path string
local function save(value, path)
  local output <close> = core.output_open(path)
  core.output_png(output, value, value.size[1], value.size[2])
  core.output_commit(output)
end

---@param v Volume
---@param path string
local function check_volume(v, path)
  if v.size.z > 1 then
    local problem = "cannot write %s: a PNG holds one slice, not %d; write v:picture{} to see one, "
      .. "or use a name such as slice_%%04d.png for them all"
    errors.fail(problem, path, v.size.z)
  elseif v.dtype ~= "u8" and v.dtype ~= "u16" then
    local problem = "cannot write %s: a PNG holds u8 or u16, not %s; use astype, or v:picture{}"
    errors.fail(problem, path, v.dtype)
  end
end

---@param v Volume
---@param path string
local function write_volume(v, path)
  check_volume(v, path)
  save(v, path)
end

---@param slices Slice[]
local function write_slices(slices)
  local files = {}
  for i, slice in ipairs(slices) do
    local v = slice.volume
    check_volume(v, slice.path)
    files[i] = { path = slice.path, pixels = v, width = v.size.x, height = v.size.y }
  end
  core.write_pngs(files)
end

---@type Format
return {
  name = "PNG",
  extensions = { "png" },
  open = open,
  write = { volume = write_volume, picture = save },
  write_slices = write_slices,
}
