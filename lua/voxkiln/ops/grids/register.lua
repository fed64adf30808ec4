local fitting = require("lib.fitting")
local frame = require("lib.frame")
local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local placing = require("lib.placing")
local pyramid = require("lib.pyramid")
local search = require("lib.search")
local vox = require("voxkiln")
local vector = kit.vector

local POOR = 0.5 -- a correlation below which the match may be chance
local SLIVER = 0.1 -- and likewise an overlap

local PROBLEMS = {
  apart = "the volumes overlap in too few voxels that are not NaN, masked out or at a border; "
    .. 'give start="centers" or a matrix, if they lie apart',
  flat = "one of the volumes is constant where they overlap, so there is nothing to match",
}

-- The share of the fixed volume that the moving one could cover.
---@param moving Grid
---@param fixed Grid
---@return number
local function possible_overlap(moving, fixed)
  local function content(g)
    local product = 1
    for axis, length in ipairs(g.size) do
      product = product * (length > 1 and length * g.spacing[axis] or 1)
    end
    return product
  end
  return math.min(content(moving) / content(fixed), 1)
end

-- Why the fit is not to be trusted, if it is not.
---@param pose FitPose
---@param overlap number
---@param o table
---@return string?
local function doubt(pose, overlap, o)
  local advice = "give a nearer start=, or a mask"
  if math.abs(pose.correlation) < POOR then
    return ("the volumes correlate by only %.2f, so the match may be false; %s, or blur noisy ones")
      :format(pose.correlation, advice)
  elseif overlap < SLIVER then
    return ("the volumes overlap by only %.2g%%, so the match may be false; %s")
      :format(100 * overlap, advice)
  elseif not fitting.is_determined(pose) then
    return "some motion changes nothing, as in turning a ball or sliding a rod, so it is arbitrary"
  elseif pose.step > o.tolerance then
    return ("its step is still %.2g voxels after %d iterations, above the tolerance %g; allow more")
      :format(pose.step, o.iterations, o.tolerance)
  end
end

---@param pose FitPose
---@param level Level
---@param moving_grid Grid
---@param o table
---@return table
local function report(pose, level, moving_grid, o)
  if pose.problem then
    kit.fail(PROBLEMS[pose.problem])
  end
  local overlap = math.min(pose.overlap / possible_overlap(level.moving.grid, level.fixed.grid), 1)
  local reason, map = doubt(pose, overlap, o), matrix.inverse(pose.map)
  if reason then
    kit.warn("did not converge: %s", reason)
  end
  local fixed, moving = level.fixed.original, level.moving.original
  local gain = pose.gain * moving.scale / fixed.scale
  local center = frame.center(moving_grid)
  return {
    matrix = matrix.rows(map),
    shift = vector.add(matrix.apply(map, center), center, -1),
    angle = matrix.angle(map),
    correlation = pose.correlation,
    overlap = overlap,
    gain = gain,
    offset = fixed.mean + pose.offset / fixed.scale - gain * moving.mean,
    converged = not reason,
  }
end

---@param v Volume
---@param box Block
---@return Volume
local function part_of(v, box)
  if v.size == vector.copy(box.size) then
    return kit.volume.share(v)
  end
  return kit.volume.read_box(v, box.from, box.size)
end

-- The first guess, and the parts that count of the fixed volume and of its mask, as 0 and 1.
---@param moving Grid
---@param o table
---@return Affine start
---@return Volume[] parts to be closed
local function prepare(moving, o)
  if o.to.voxels == 1 then
    kit.fail("the fixed volume is a single voxel, so there is nothing to match")
  elseif o.mask then
    kit.grid.check_same(o.to.grid, o.mask.grid, "the fixed volume and the mask")
  end
  local mask <close> = o.mask and vox.map("a != 0 && a == a", { a = o.mask }, { dtype = "u8" })
  local box = mask and placing.box_about(mask) or { from = { 0, 0, 0 }, size = o.to.size }
  local start = placing.start(moving, box, o)
  box = placing.within_range(o.to.grid, box, matrix.move_grid(start, moving))
  return start, kit.memory.holding({ part_of(o.to, box), mask and part_of(mask, box) })
end

---@param moving Volume
---@param o table
---@return table
local function find_fit(moving, o)
  local start, made = prepare(moving.grid, o)
  local parts <close> = made
  local fixed, mask = parts[1], parts[2]
  local share = mask and mask:count() / mask.voxels or 1 -- of the samples that will count
  if share == 0 then
    kit.fail("the moving volume does not overlap the mask")
  end
  local how = {
    frame = frame.new(fixed.grid),
    model = o.model,
    samples = o.samples / (share * possible_overlap(moving.grid, fixed.grid)),
    iterations = o.iterations,
    tolerance = o.tolerance,
  }
  local levels <close> = pyramid.build(moving, fixed, mask, start, pyramid.doubling)
  local pose = search.best(levels, matrix.inverse(start), how, o.search)
  local found = matrix.inverse(pose.map)
  if not pose.problem and pyramid.is_skewed(levels[1], found) then
    pyramid.free(levels)
    local round <close> = pyramid.build(moving, fixed, mask, found, pyramid.round)
    pose.map = search.corrected(round[1], pose, how)
  end
  return report(pose, levels[1], moving.grid, o)
end

vox.operation({
  name = "register",
  summary = "Moves a volume onto another of the same object.",
  description = [[
    It finds the motion at which the two correlate best, so their brightness, contrast, types and
    grids may differ. Phase correlation finds the shift, and Gauss-Newton refines the fit from
    coarse to fine. It reaches tilts of about 20 degrees, and any turn about z. Images move within
    their plane. NaN and infinity are left out, and voxels that differ far more than the rest
    count less. A fit that is in doubt warns, and is not `converged`.

    `resample{like=fixed, fit=fit}` moves another volume in the same way. Devices agree
    to about the tolerance.
  ]],
  inputs = { { name = "moving", type = "volume" } },
  options = {
    to = { type = "volume", help = "the fixed volume" },
    model = {
      choices = { "rigid", "translation", "affine" },
      default = "rigid",
      help = "rigid turns and shifts; affine also stretches and shears",
    },
    mask = { type = "volume", optional = true, help = "the voxels of the fixed volume to match" },
    start = {
      type = "choice|list",
      choices = { "centers" },
      optional = true,
      help = "a first guess, as a matrix; by default as they lie in the world",
    },
    search = {
      type = "boolean",
      default = true,
      help = "false takes the match nearest to the start, as a lattice needs",
    },
    tolerance = { type = "finite", above = 0, default = 0.005, help = "the last step, in voxels" },
    iterations = { type = "integer", range = { 1 }, default = 50, help = "the most at one scale" },
    samples = {
      type = "number",
      range = { 1e4 },
      default = 2e6,
      help = "about how many voxels to compare; more help with noise",
    },
    method = {
      choices = { "cubic", "linear", "nearest" },
      optional = true,
      help = "for the moved volume; by default cubic, but nearest for labels and masks",
    },
    outside = {
      type = "value",
      optional = true,
      help = "beyond the moving volume; by default its minimum",
    },
  },
  results = {
    { name = "moved", type = "volume", help = "the moving volume on the fixed one's grid" },
    {
      name = "fit",
      type = "table",
      fields = {
        matrix = "list",
        shift = "vector",
        angle = "number",
        correlation = "number",
        overlap = "number",
        gain = "number",
        offset = "number",
        converged = "boolean",
      },
      help = "the fit, whose matrix has four rows and maps the moving world to the fixed one",
    },
  },
  cannot = { mixed_units = "refuse" },
  memory = 24,
  example = [[
    local spots = "sin(x / 3) * sin(y / 4) + sin(x * y / 150)"
    local fixed = vox.map(spots, {}, {like=vox.grid{size={40, 40}}})
    local _, fit = fixed:with{origin={1.5, 0, 0}}:register{to=fixed, model="translation"}
    assert(math.abs(fit.shift.x + 1.5) < 0.05)
  ]],
  ---@param moving Volume
  run = function(moving, o)
    local fit = find_fit(moving, o)
    local method = o.method or kit.volume.is_mask_or_labels(moving) and "nearest" or "cubic"
    local moved =
      moving:resample({ like = o.to, matrix = fit.matrix, method = method, outside = o.outside })
    return moved, fit
  end,
})
