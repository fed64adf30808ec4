-- Zarr 2 and 3, and OME-Zarr, which is kept in them. A store is a folder.
local hyperstack = require("voxkiln.io.hyperstack")
local node = require("voxkiln.io.formats.zarr.node")

---@param stack Hyperstack
---@param path string
---@param o table
local function write_hyperstack(stack, path, o)
  require("voxkiln.io.formats.zarr.write")(stack, path, o)
end

---@type Format
return {
  name = "Zarr",
  extensions = { "zarr" },
  is_store = node.exists,
  open = function(path, o)
    return require("voxkiln.io.formats.zarr.open")(path, o)
  end,
  check_output = function(path)
    require("voxkiln.io.formats.zarr.target").check(path)
  end,
  write = {
    volume = function(v, path, o)
      write_hyperstack(hyperstack.of(v, o), path, o)
    end,
  },
  write_hyperstack = write_hyperstack,
  read_options = {
    dataset = { type = "path", optional = true, help = "its path in the store" },
    level = {
      type = "integer",
      optional = true,
      range = { 0, math.huge },
      help = "which level of a pyramid; 0, the finest, by default",
    },
    labels = { type = "string", optional = true, help = "reads the image's labels of this name" },
  },
  write_options = {
    version = {
      choices = { 0.5, 0.4, 3, 2 },
      optional = true,
      help = "OME-Zarr 0.5 in Zarr 3, the default, or 0.4 in Zarr 2",
    },
    ome = { type = "boolean", default = true, help = "false writes a plain array" },
    compress = { type = "boolean", default = true, help = "false for none" },
    chunk = { type = "integers", optional = true, above = 0, help = "voxels of a chunk" },
    shard = {
      type = "boolean|integers",
      optional = true,
      above = 0,
      help = "voxels of a file, or false for a file for each chunk",
    },
    levels = {
      type = "integer",
      optional = true,
      range = { 1, 32 },
      help = "of the pyramid; by default, until no side is above 256",
    },
    downsample = {
      choices = { "mean", "mode" },
      optional = true,
      help = "how the levels are made; by default mean, but mode for labels and masks",
    },
    labels = {
      type = "volume|table",
      of = "volume",
      optional = true,
      help = "labels to keep with the image, or a table of them by name",
    },
    along = hyperstack.options.along,
    channel_names = hyperstack.options.channel_names,
    time_step = hyperstack.options.time_step,
  },
}
