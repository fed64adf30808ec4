-- TIFF: plain, ImageJ's and OME's. We write ImageJ's, or OME's if the name says so.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local formats = require("voxkiln.io.formats")
local hyperstack = require("voxkiln.io.hyperstack")
local imagej = require("voxkiln.io.formats.tiff.imagej")
local ome = require("voxkiln.io.formats.tiff.ome")
local output = require("voxkiln.io.output")
local paths = require("voxkiln.base.paths")
local plain = require("voxkiln.io.formats.tiff.plain")
local ranks = require("voxkiln.stream.ranks")
local stack = require("voxkiln.io.formats.tiff.stack")

local MOST_PAGES = 1 << 20 -- libtiff reads no more

---@param page Page
---@param h Header
local function check_tags(page, h)
  if page.orientation > 1 then
    formats.warn(page.path, "has the Orientation %d, but is read as it is stored",
      page.orientation)
  end
  if page.has_loose_predictor then
    formats.warn(page.path, "has a Predictor that its compression does not define; it is applied, "
      .. "though some programs ignore it")
  end
  if page.maker and not (h.unit == "um" or h.unit == "nm") then
    formats.warn_of_spacing(page.path, "has a voxel size in %s tags, which are not read",
      page.maker)
  end
end

---@param path string
---@param o table
---@return Header
local function open(path, o)
  local pages = stack.pages(path)
  local description = pages[1].description or ""
  local kind = imagej.recognises(description) and imagej or ome.recognises(description) and ome
  local h = (kind or plain).open(path, pages, o.series)
  check_tags(pages[1], h)
  return h
end

---@param value Volume|Picture
---@param path string
---@param layout table
local function save(value, path, layout)
  local file <close> = core.output_open(path)
  core.output_tiff(file, value, layout)
  core.output_commit(file)
end

---@param path string
---@return boolean
local function is_ome(path)
  return path:lower():find("%.ome%.%w+$") ~= nil
end

---@param s Hyperstack
---@param path string
---@param o table
---@return table
local function layout_of(s, path, o)
  local g, pages = s.grid, s.grid.size.z * #s.volumes
  if pages > MOST_PAGES then
    errors.fail("cannot write %s: a TIFF holds at most %d slices; use .nrrd or .zarr", path,
      MOST_PAGES)
  elseif s.channel_names and not is_ome(path) then
    errors.fail("cannot write %s: for channel_names=, the name must end in .ome.tif", path)
  end
  return {
    width = g.size.x,
    height = g.size.y,
    pages = pages,
    compress = o.compress,
    x_resolution = 1 / g.spacing.x,
    y_resolution = 1 / g.spacing.y,
    description = is_ome(path) and ome.describe(s) or imagej.describe(s.volumes[1]),
  }
end

---@param s Hyperstack
---@param path string
---@param o table
local function write_hyperstack(s, path, o)
  ranks.first("writing " .. path, function()
    local layout = layout_of(s, path, o)
    core.sweep_folder(paths.folder(path))
    output.feed_all(s.volumes, function(fed)
      save(fed, path, layout)
    end)
  end)
end

---@param v Volume
---@param path string
---@param o table
local function write_volume(v, path, o)
  save(v, path, layout_of(hyperstack.of(v, o), path, o))
end

---@param slices Slice[]
---@param o table
local function write_slices(slices, o)
  local files = {}
  for i, slice in ipairs(slices) do
    files[i] = layout_of(hyperstack.of(slice.volume, o), slice.path, o)
    files[i].path, files[i].pixels = slice.path, slice.volume
  end
  core.write_tiffs(files)
end

---@param p Picture
---@param path string
---@param o table
local function write_picture(p, path, o)
  local width, height = p.size[1], p.size[2]
  save(p, path, { width = width, height = height, pages = 1, is_rgb = true, compress = o.compress })
end

---@type Format
return {
  name = "TIFF",
  extensions = { "tif", "tiff", "btf", "tf8" },
  open = open,
  write = { volume = write_volume, picture = write_picture },
  write_slices = write_slices,
  write_hyperstack = write_hyperstack,
  holds_several = is_ome,
  write_options = {
    compress = { type = "boolean", default = false, help = "true for deflate" },
    along = hyperstack.options.along,
    channel_names = hyperstack.options.channel_names,
    time_step = hyperstack.options.time_step,
  },
}
