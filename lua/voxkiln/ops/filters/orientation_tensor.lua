local kit = require("voxkiln.kit")
local vox = require("voxkiln")
local vector = kit.vector

local NAMES = { "xx", "yy", "zz", "xy", "xz", "yz", "voxels", "negative" } -- as in the template

---@param _ Slab
---@param dx Volume
---@param dy Volume
---@param dz Volume
---@param mask Volume|false
---@param weight Volume|false
---@return number[]
local function sums_of_slab(_, dx, dy, dz, mask, weight)
  local real = kit.dtype.real(dx.dtype, dy.dtype, dz.dtype)
  local reals <close> = kit.memory.holding({})
  for i, v in ipairs({ dx, dy, dz, weight or nil }) do
    reals[i] = v.dtype == real and kit.volume.share(v) or v:astype({ dtype = real })
  end
  local inside <close> = kit.volume.as_mask(mask or nil)
  local k, shape = kit.kernels("filters/orientation_tensor", { REAL = real }),
    kit.launch.reduction(dx.voxels)
  local partial <close> = kit.array.empty("f64", #NAMES * shape.grid)
  k.sum_products:launch(shape, partial, reals[1], reals[2], reals[3], inside, reals[4] or false,
    dx.voxels)
  k.merge:launch({ grid = 1 }, partial, shape.grid)
  return { string.unpack(("d"):rep(#NAMES), kit.array.read(partial, 0, 8 * #NAMES)) }
end

---@param inputs (Volume|false)[]
---@return table<string, number>
local function sums_of(inputs)
  local sums = {}
  local job = { label = "orientation_tensor", inputs = inputs, memory = 8, run = sums_of_slab }
  for _, of_slab in ipairs(kit.gather_slabs(job)) do
    for i, name in ipairs(NAMES) do
      sums[name] = (sums[name] or 0) + of_slab[i]
    end
  end
  return sums
end

---@param t table<string, number>
---@return DataTable
local function principal(t)
  local matrix, rows = { { t.xx, t.xy, t.xz }, { t.xy, t.yy, t.yz }, { t.xz, t.yz, t.zz } }, {}
  local function form(a, b)
    return vector.dot(a, kit.affine.turn(matrix, b))
  end
  local basis = { vector.new(1, 0, 0), vector.new(0, 1, 0), vector.new(0, 0, 1) }
  for i, axis in ipairs(kit.linear.principal_axes(form, basis)) do
    rows[i] = { math.max(form(axis, axis), 0.0), table.unpack(axis) }
  end
  table.sort(rows, function(a, b)
    return a[1] > b[1]
  end)
  local names, columns = { "share", "dx", "dy", "dz" }, {}
  for k, name in ipairs(names) do
    columns[name] = { rows[1][k], rows[2][k], rows[3][k] }
  end
  return kit.table.new(names, columns, 3)
end

vox.operation({
  name = "orientation_tensor",
  summary = "The mean orientation tensor of a field of directions, and its principal axes.",
  description = [[
    It is the mean of d times its transpose, over the unit vectors d that `orientation` gives:
    Advani and Tucker's tensor of the second order. Its diagonal adds up to 1. It is 1, 0, 0 for
    fibres along x, and a third each for fibres that point every way. Vectors that are zero or NaN
    are left out, and it is an error if none remains. The sums are in f64, in a fixed order.
  ]],
  inputs = {
    { name = "dx", type = "volume", help = "the directions' x" },
    { name = "dy", type = "aligned", help = "their y" },
    { name = "dz", type = "aligned", help = "their z" },
  },
  options = {
    mask = kit.options.mask,
    weight = { type = "aligned", optional = true, help = "of each voxel, such as the coherence" },
  },
  results = {
    {
      name = "tensor",
      type = "table",
      fields = {
        xx = "number",
        yy = "number",
        zz = "number",
        xy = "number",
        xz = "number",
        yz = "number",
        voxels = "integer",
      },
      help = "xx, yy, zz, xy, xz and yz, and the number of voxels that counted",
    },
    {
      name = "axes",
      type = "data table",
      help =
      "a row for each principal axis, the main one first: its eigenvalue `share`, dx, dy and dz",
    },
  },
  stream = true,
  example = [[
    local function row(data) return vox.volume{size={4, 1, 1}, data=data} end
    local tensor, axes = vox.orientation_tensor(row{1, -1, 1, 0}, row{0, 0, 0, 1}, row{0, 0, 0, 0})
    assert(tensor.xx == 0.75 and tensor.yy == 0.25 and axes[1].dx == 1)
  ]],
  ---@param o {mask: Volume?, weight: Volume?}
  run = function(dx, dy, dz, o)
    local sums = sums_of({ dx, dy, dz, o.mask or false, o.weight or false })
    if sums.negative > 0 then
      kit.fail("weight is negative in %d voxels", sums.negative)
    elseif sums.voxels == 0 then
      kit.fail("no voxel counts: each is outside the mask, or its vector or weight is 0 or NaN")
    end
    local tensor = { voxels = math.tointeger(sums.voxels) }
    for i = 1, 6 do
      tensor[NAMES[i]] = sums[NAMES[i]] / (sums.xx + sums.yy + sums.zz)
    end
    return tensor, principal(tensor)
  end,
})
