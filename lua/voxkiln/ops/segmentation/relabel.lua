local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")
local array, launch = kit.array, kit.launch

---@return table<string, Kernel>
local function kernels()
  return kit.kernels("segmentation/relabel")
end

-- The labels that are present, in their new order.
---@param found Regions
---@param by string
---@return Array
local function in_order(found, by)
  local former, words = array.zeros("u32", math.max(found.count, 1)), #found.present
  kernels().list_labels:launch(launch.elements(words), former, found.present, found.before, words)
  if by == "size" then
    local sizes <close> = found:sizes()
    kernels().invert:launch(launch.elements(#sizes), sizes, #sizes)
    kit.sort(sizes, { values = former })
  end
  return former
end

---@param found Regions
---@param former Array
---@return Volume
local function renumber(found, former)
  local present, before = found.present, found.before
  local numbers <close> = array.empty("u32", #former)
  kernels().number_rows:launch(launch.elements(#former), numbers, former, found.count, present,
    before)
  local job = { label = "relabel", inputs = { found.labels }, memory = 8 }
  function job.run(_, part)
    local labels <close> = part:astype({ dtype = "u32" })
    local out = kit.volume.empty(part.grid, "u32")
    local shape = launch.elements(out.voxels)
    kernels().renumber:launch(shape, out, labels, out.voxels, numbers, present, before)
    return out
  end

  return (kit.map_slabs(job))
end

vox.operation({
  name = "relabel",
  summary = "Numbers the labels that are present from 1, without gaps.",
  description = "The background stays 0. Objects of equal size keep the order of their labels.",
  options = {
    by = {
      choices = { "label", "size" },
      default = "label",
      help = "keeps their order, or puts the largest first",
    },
  },
  results = {
    { name = "labels", type = "volume", help = "labels of u32" },
    { name = "count", type = "integer", help = "their count" },
  },
  stream = true,
  example = [[
    local labels, n = vox.volume{size={4, 1, 1}, dtype="u32", data={70, 0, 9, 70}}:relabel{}
    assert(table.concat(labels:totable(), " ") == "2 0 1 2" and n == 2)
  ]],
  ---@param o {by: string}
  run = function(v, o)
    local found <close> = regions.find(v)
    local former <close> = in_order(found, o.by)
    return renumber(found, former), found.count
  end,
})
