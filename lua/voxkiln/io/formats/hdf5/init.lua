-- HDF5, and NeXus, which is kept in it.
local formats = require("voxkiln.io.formats")
local hdf5 = require("voxkiln.io.formats.hdf5.datasets")
local header = require("voxkiln.io.header")

local EXCHANGE = "/exchange/data" -- the projections, beside flats and darks

-- The volumes, or if there are none the images. One with several names counts once.
---@param list Dataset[]
---@return Dataset[]
local function candidates(list)
  local volumes, images, seen = {}, {}, {}
  for _, dataset in ipairs(list) do
    if dataset.lost_file or (#dataset > 1 and not seen[dataset.identity]) then
      table.insert(#dataset == 2 and images or volumes, dataset)
    end
    seen[dataset.identity] = true
  end
  return #volumes > 0 and volumes or images
end

---@param path string
---@param o table
---@return Header
local function open(path, o)
  if o.dataset or (not o.series and hdf5.module().find(path, EXCHANGE)) then
    return hdf5.header(path, hdf5.find(path, o.dataset or EXCHANGE))
  end
  local items, names = hdf5.items(path), {}
  hdf5.check_links(path, o.series and {} or items, EXCHANGE)
  local found = candidates(items)
  found = #found > 0 and found or candidates(hdf5.items(path, true))
  if #found == 0 then
    formats.fail(path, "it has no dataset of two axes or more; dataset= names one")
  end
  for i, dataset in ipairs(found) do
    names[i] = ("or dataset=%q, of shape (%s)"):format(dataset.name, table.concat(dataset, ", "))
  end
  local h = hdf5.header(path, found[1 + header.choose(path, "series", o.series, #found, names)])
  h.series = #found
  return h
end

---@type Format
return {
  name = "HDF5",
  extensions = { "h5", "hdf5", "hdf", "nxs", "nx" },
  open = open,
  write = {
    volume = function(...)
      return require("voxkiln.io.formats.hdf5.write")(...)
    end,
  },
  read_options = { dataset = { type = "path", optional = true, help = "its path in the file" } },
  write_options = {
    dataset = { type = "path", default = "/data", help = "its path in the file" },
    compress = { type = "boolean", default = false, help = "true for gzip" },
    append = { type = "boolean", default = false, help = "keeps what else the file holds" },
  },
}
