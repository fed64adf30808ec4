-- All that an operation needs beyond `vox`. These names are public and stay: docs/kit.md has each.
-- stream/init.lua adds `stream` and `ranks`.
local affine = require("voxkiln.values.affine")
local array = require("voxkiln.values.array")
local boxes = require("voxkiln.kit.boxes")
local class = require("voxkiln.base.class")
local core = require("voxkiln.core")
local datatable = require("voxkiln.values.datatable")
local elements = require("voxkiln.kit.elements")
local errors = require("voxkiln.base.errors")
local grid = require("voxkiln.values.grid")
local guess = require("voxkiln.kit.guess")
local memory = require("voxkiln.kit.memory")
local mesh = require("voxkiln.values.mesh")
local passes = require("voxkiln.kit.passes")
local progress = require("voxkiln.kit.progress")
local rearrange = require("voxkiln.kit.rearrange")
local scan = require("voxkiln.kit.scan")
local statistics = require("voxkiln.kit.statistics")
local volume = require("voxkiln.values.volume")

require("voxkiln.kit.arithmetic")

---@class Kit
local kit = {
  kernels = require("voxkiln.kit.kernel").of_caller,
  launch = require("voxkiln.kit.launch"),
  tuned = require("voxkiln.kit.tuning").choice,
  device = require("voxkiln.kit.kernel").device,

  prefix_sum = scan.exclusive,
  compact = scan.compact,
  sort = scan.sort,
  dot = statistics.dot,
  norm = statistics.norm,
  summarize = statistics.summarize,
  fft = require("voxkiln.kit.fft"),

  converge = require("voxkiln.kit.worklist"),
  solve = progress.solve,
  in_batches = progress.in_batches,
  progress = core.progress,
  map_slabs = passes.map,
  gather_slabs = passes.gather,

  cause = errors.cause,
  check = require("voxkiln.declare.types").check,
  check_limits = require("voxkiln.declare.limits").check,
  if_possible = guess.if_possible,
  warn_once = errors.warn_once,
  options = require("voxkiln.declare.options"),
  sorted_keys = errors.sorted_keys,
  hint = errors.hint,
  format_number = core.format_number,
  format_size = core.format_size,

  border = require("voxkiln.kit.border"),
  dtype = require("voxkiln.base.dtype"),
  vector = require("voxkiln.base.vector"),
  affine = affine,
  linear = require("voxkiln.kit.linear"),
  class = { of = class.of, describe = class.describe, define = class.define },
  picture = { empty = require("voxkiln.values.picture").empty },
  memory = {
    room = memory.room,
    need = memory.need,
    voxel_bytes = memory.voxel_bytes,
    holding = memory.holding,
    owner = memory.owner,
    fail_for_thinnest = memory.fail_for_thinnest,
  },
  array = {
    empty = array.empty,
    zeros = array.zeros,
    from_list = array.from_list,
    from_bytes = array.from_bytes,
    from_vectors = array.from_vectors,
    length = array.length,
    copy = array.copy,
    concat = array.concat,
    share = core.array_share,
    part = core.array_part,
    fill = elements.fill,
    get = core.array_get,
    to_list = core.array_to_list,
    read = array.read,
    write = core.array_write,
    copy_bytes = core.array_copy,
    encode = core.encode,
  },
  volume = {
    empty = volume.empty,
    zeros = volume.zeros,
    share = volume.share,
    wrap = volume.wrap,
    sized = volume.sized,
    plane_bytes = volume.plane_bytes,
    as_mask = elements.as_mask,
    is_mask_or_labels = statistics.is_mask_or_labels,
    looks_like = guess.looks_like,
    window = rearrange.window,
    permute = rearrange.permute,
    read_box = boxes.read,
    read_planes = boxes.planes,
    write_box = boxes.write,
    each_box = boxes.each,
  },
  grid = {
    LONGEST_SIDE = grid.LONGEST_SIDE,
    new = grid.new,
    bare = grid.bare,
    box = grid.box,
    convert = grid.convert,
    slice = grid.slice,
    to_world = grid.to_world,
    to_voxel = grid.to_voxel,
    edges = grid.edges,
    shear = grid.shear,
    spacings = grid.spacings,
    frame = grid.frame,
    common = grid.common,
    check_same = grid.check_same,
    check_units = grid.check_units,
  },
  mesh = {
    MOST = mesh.MOST,
    empty = mesh.empty,
    wrap = mesh.wrap,
    parts = mesh.parts,
    with = mesh.with,
    change = mesh.change,
    gather = mesh.gather,
    each_piece = mesh.each_piece,
    whole = mesh.whole,
  },
  table = {
    new = datatable.new,
    column = datatable.column,
    computed = datatable.computed,
    pick = datatable.pick,
  },
}

-- These two load at their first use, since most runs solve nothing.
---@param mask Volume
---@param o? table
---@return Nodes
function kit.nodes(mask, o)
  return require("voxkiln.kit.nodes")(mask, o)
end

---@param nodes Nodes
---@param network table
---@return Multigrid
function kit.multigrid(nodes, network)
  return require("voxkiln.kit.multigrid")(nodes, network)
end

-- For what runs from one face of a volume to the opposite one.
---@param g Grid
---@param axis string
function kit.grid.check_faces(g, axis)
  if axis == "z" and g.size.z == 1 then
    kit.fail('a single slice has no faces across z; give axis="x" or axis="y"')
  end
end

-- The message names the operation under way, and the line of the script that called it.
---@param format string
---@param ... any
---@return any # it never does, but may follow `or`
function kit.fail(format, ...)
  error(errors.locate(format:format(...), true), 0)
end

---@param format string
---@param ... any
function kit.warn(format, ...)
  core.warn(errors.locate(format:format(...), true))
end

return kit
