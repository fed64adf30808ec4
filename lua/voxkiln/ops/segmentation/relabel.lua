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
    kernels().renumber:launch(launch.elements(out.voxels), out, labels, out.voxels, numbers, present,
      before)
    return out
  end

  return (kit.map_slabs(job))
end

---@param former Array
---@param count integer
---@return DataTable
local function changes(former, count)
  local bytes = array.read(former)
  return kit.table.new({ "label", "former" }, {
    label = kit.table.computed(function(row)
      return row
    end),
    former = kit.table.computed(function(row)
      return (string.unpack("<I4", bytes, 4 * row - 3))
    end),
  }, count)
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
    {
      name = "changes",
      type = "data table",
      optional = true,
      help = "a table of each label and its former one",
    },
  },
  stream = true,
  example = [[
    local labels, n, changes = vox.volume{size={4, 1, 1}, dtype="u32", data={70, 0, 9, 70}}:relabel{}
    assert(table.concat(labels:totable(), " ") == "2 0 1 2" and n == 2 and changes[2].former == 70)
  ]],
  ---@param o {by: string}
  run = function(v, o)
    local found <close> = regions.find(v)
    local former <close> = in_order(found, o.by)
    return renumber(found, former), found.count, changes(former, found.count)
  end,
})
