local fitting = require("lib.fitting")
local frame = require("lib.frame")
local kit = require("voxkiln.kit")
local matrix = require("lib.matrix")
local pyramid = require("lib.pyramid")
local search = require("lib.search")
local vox = require("voxkiln")
local affine, vector = kit.affine, kit.vector

local POOR = 0.5 -- a correlation below which the match may be chance
local SLIVER = 0.1 -- and an overlap, of what the sizes of the two allow
local SURROUND = 4 -- voxels about a mask's box, for the blur

-- The box that holds a mask, and some more.
---@param mask Volume
---@return Vector from
---@return Vector size
local function box_about(mask)
  local from, size = vector.new(0, 0, 0), mask.size
  for axis, name in ipairs({ "x", "y", "z" }) do
    local first, last
    for i, mean in ipairs(mask:profile({ axis = name }):column("mean")) do
      if mean > 0 then
        first, last = first or i - 1, i - 1
      end
    end
    if not first then
      kit.fail("the mask is empty, so there is nothing to match")
    end
    from[axis] = math.max(first - SURROUND, 0)
    size[axis] = math.min(last + SURROUND + 1, size[axis]) - from[axis]
  end
  return from, size
end

-- The part of the fixed volume that counts, and its mask of 0 and 1.
---@param fixed Volume
---@param given Volume?
---@return Volume
---@return Volume?
local function region(fixed, given)
  if not given then
    return kit.volume.share(fixed)
  end
  kit.grid.check_same(fixed.grid, given.grid, "the fixed volume and the mask")
  local mask <close> = vox.map("a != 0 && a == a", { a = given }, { dtype = "u8" })
  local from, size = box_about(mask)
  return kit.volume.read_box(fixed, from, size), kit.volume.read_box(mask, from, size)
end

-- Brings an image into the plane of the fixed one, as two slices of a stack need.
---@param start Affine
---@param moving Grid
---@param f Frame
---@return Affine
local function in_plane(start, moving, f)
  local order, dimensions = frame.axes(moving)
  if dimensions ~= f.dimensions then
    kit.fail("the moving volume is %dD, but the fixed one %dD", dimensions, f.dimensions)
  end
  local own = matrix.move_grid(affine.compose(f.from_world, start), moving)
  local off = vector.new(0, 0, 0)
  for flat = dimensions + 1, 3 do
    off[flat] = -own.origin[flat]
    for i = 1, dimensions do
      if math.abs(own.direction[order[i]][flat]) > 1e-6 then
        kit.fail("the two images lie in planes that are not parallel; if their pixels correspond, "
          .. "give one the other's direction, by with{direction=}")
      end
    end
  end
  return matrix.shifted(start, affine.turn(f.to_world, off))
end

-- Whether the boxes overlap along each axis of `a`.
---@param a Grid
---@param b Grid
---@return boolean
local function reaches(a, b)
  for axis, row in ipairs(affine.compose(affine.to_voxels(a), affine.to_world(b))) do
    local middle, reach = row[4], a.size[axis] / 2
    for k, length in ipairs(b.size) do
      middle, reach = middle + row[k] * (length - 1) / 2, reach + math.abs(row[k]) * length / 2
    end
    if math.abs(middle - (a.size[axis] - 1) / 2) >= reach then
      return false
    end
  end
  return true
end

-- From the moving world to the fixed one.
---@param moving Grid
---@param part Grid what counts of the fixed volume
---@param f Frame
---@param o table
---@return Affine
local function first_guess(moving, part, f, o)
  local apart = vector.add(frame.center(o.to.grid), frame.center(moving), -1)
  local start = o.start == "centers" and matrix.shifted(matrix.IDENTITY, apart)
    or o.start and matrix.read(o.start, "start")
    or matrix.IDENTITY
  start = in_plane(start, moving, f)
  local placed = matrix.move_grid(start, moving)
  if not (reaches(part, placed) and reaches(placed, part)) then
    kit.fail("the moving volume does not overlap %s in the world: their centres are at %s and %s; "
      .. 'give start="centers", or a matrix', o.mask and "the mask" or "the fixed one",
      frame.center(placed), f.center)
  end
  return start
end

local PROBLEMS = {
  apart = "the volumes overlap in too few voxels that are not NaN, masked out or at a border; "
    .. 'give start="centers" or a matrix, if they lie apart',
  flat = "one of the volumes is constant where they overlap, so there is nothing to match",
}

---@param level Level
---@return number # the greatest overlap that there could be
local function possible_overlap(level)
  local function content(v)
    return math.abs(affine.determinant(affine.to_world(v.grid))) * v.voxels
  end
  return math.min(content(level.moving.voxels) / content(level.fixed.voxels), 1)
end

-- Why the fit is not to be trusted, if it is not.
---@param pose Pose
---@param level Level
---@param o table
---@return string?
local function doubt(pose, level, o)
  local advice = "give a nearer start=, or a mask"
  if math.abs(pose.correlation) < POOR then
    return ("the volumes correlate by only %.2f, so the match may be false; %s, or blur noisy ones")
      :format(pose.correlation, advice)
  elseif pose.overlap < SLIVER * possible_overlap(level) then
    return ("only %.2g%% of the fixed volume is covered, so the match may be false; %s")
      :format(100 * pose.overlap, advice)
  elseif not fitting.is_determined(pose) then
    return "some motion changes nothing, as in turning a ball or sliding a rod, so it is arbitrary"
  elseif pose.step > o.tolerance then
    return ("its step is still %.2g voxels after %d iterations, above the tolerance %g; allow more")
      :format(pose.step, o.iterations, o.tolerance)
  end
end

---@param pose Pose
---@param level Level
---@param o table
---@return table
local function report(pose, level, o)
  if pose.problem then
    kit.fail(PROBLEMS[pose.problem])
  end
  local reason, map = doubt(pose, level, o), matrix.inverse(pose.map)
  if reason then
    kit.warn("did not converge: %s", reason)
  end
  local fixed, moving = level.fixed.original, level.moving.original
  local gain = pose.gain * moving.scale / fixed.scale
  local center = frame.center(o.to.grid)
  return {
    matrix = matrix.rows(map),
    shift = vector.add(center, matrix.apply(pose.map, center), -1),
    angle = matrix.angle(map),
    correlation = pose.correlation,
    overlap = pose.overlap,
    gain = gain,
    offset = fixed.mean + pose.offset / fixed.scale - gain * moving.mean,
    converged = not reason,
  }
end

---@param moving Volume
---@param o table
---@return table
local function find_fit(moving, o)
  if o.to.voxels == 1 then
    kit.fail("the fixed volume is a single voxel, so there is nothing to match")
  end
  local part <close> = kit.memory.holding({ region(o.to, o.mask) })
  local fixed, mask = part[1], part[2]
  local f = frame.new(fixed.grid)
  local start = first_guess(moving.grid, fixed.grid, f, o)
  local levels <close> = pyramid.build(moving, fixed, mask, start)
  local how = {
    frame = f,
    model = o.model,
    samples = o.samples * (mask and mask.voxels / mask:count() or 1),
    iterations = o.iterations,
    tolerance = o.tolerance,
  }
  return report(search.best(levels, matrix.inverse(start), how, o.search), levels[1], o)
end

vox.operation({
  name = "register",
  summary = "Moves a volume onto another of the same object.",
  description = [[
    It finds the motion at which the two correlate best, so their brightness, contrast, types and
    grids may differ. Phase correlation finds the shift, and Gauss-Newton refines the fit from
    coarse to fine. It reaches tilts of about 20 degrees, and any turn about z. Images move within
    their plane. NaN and infinity are left out. A fit that is in doubt warns, and is not
    `converged`.

    `resample{like=fixed, matrix=fit.matrix}` moves another volume in the same way. Devices agree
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
      type = "choice|list|data table",
      choices = { "centers" },
      optional = true,
      help = "a first guess, as a matrix or a fit's file; by default as they lie in the world",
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
