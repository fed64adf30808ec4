local Variation = require("lib.total_variation")
local kit = require("voxkiln.kit")
local vox = require("voxkiln")

local TOLERANCE, MOST_ITERATIONS = 1e-4, 5000
local ROUND = 10 -- iterations between two looks at the gap, which costs about as much as one

-- Takes the dual field out of `state`, so that only one is in memory.
---@param state table?
---@param v Volume
---@return Volume?
local function take_field(state, v)
  if not (state and state.field) then
    return nil
  end
  local field = state.field
  if kit.class.of(field) ~= "volume" or field.dtype ~= "u64" or field.size ~= v.size
    or field.streamed ~= v.streamed then
    kit.fail("state must be an empty table, or one that a call on a volume like this one filled")
  end
  state.field = nil
  local taken <close> = field
  return kit.volume.share(taken, v.grid)
end

---@param solver Variation
---@param most integer
---@param tolerance number?
---@return number? gap
---@return integer iterations
local function solve(solver, most, tolerance)
  local bar <close>, done = kit.progress("tv_denoise", most), 0
  local gap
  repeat
    local count = math.min(ROUND, most - done)
    solver:iterate(count)
    done, gap = done + count, tolerance and solver:gap()
    bar:update(done)
  until done == most or gap and gap <= tolerance
  if gap and (gap > tolerance or gap ~= gap) then
    kit.warn("it did not converge: the duality gap is %.3g after %d iterations, above the "
      .. "tolerance %g; allow more iterations, or lower the weight", gap, done, tolerance)
  end
  return gap, done
end

vox.operation({
  name = "tv_denoise",
  summary = "Total variation denoising, which flattens regions and keeps their edges.",
  description = [[
    The result u minimises sum((u - v)^2) / 2 + weight * sum(|gradient of u|), where the gradient is
    taken per voxel of the finest axis. It stops when the duality gap proves that this objective is
    within `tolerance` of its least, and warns if it never does. With `iterations` alone it runs
    exactly that many. NaN and infinity stay as they are, and their neighbours ignore them. A
    streamed result is the one in memory. Devices agree to about 1e-4 of the weight.
  ]],
  options = {
    weight = {
      type = "finite",
      range = { 0, 1e30 },
      help = "the strength, in grey values; start at the noise level",
    },
    tolerance = {
      type = "finite",
      above = 0,
      optional = true,
      help = "the duality gap to stop at, over the objective; by default 1e-4",
    },
    iterations = {
      type = "integer",
      range = { 1, 1000000 },
      optional = true,
      help = "how many to run; with a tolerance the most, by default 5000",
    },
    min = { type = "number", default = -math.huge, help = "the lower bound on the result" },
    max = { type = "number", default = math.huge, help = "the upper bound" },
    state = {
      type = "table",
      optional = true,
      help = "for solvers in Lua: a table, empty at first, through which each call starts where "
        .. "the last one ended",
    },
  },
  results = {
    {
      name = "volume",
      type = "volume",
      help = "a volume of f32, or of f64 from f64 and integers of 32 bits or more",
    },
    {
      name = "gap",
      type = "number",
      optional = true,
      help = "the relative duality gap, unless only iterations is given",
    },
    { name = "iterations", type = "integer", optional = true, help = "and how many were run" },
  },
  cannot = { shear = "warn" },
  stream = true,
  example = [[
    local step = vox.map("x >= 20", {}, {like=vox.grid{size={60, 1, 1}}})
    local flat = step:tv_denoise{weight=0.5, tolerance=1e-6}
    assert(math.abs(flat:get(0) - 0.5 / 20) < 1e-4)
  ]],
  run = function(v, o)
    if o.min > o.max then
      kit.fail("min is %g, which is above max, %g", o.min, o.max)
    end
    local tolerance = o.tolerance or not o.iterations and TOLERANCE or nil
    ---@type number?, integer
    local gap, done = 0, 0
    local result
    if o.weight < 1e-30 then -- whose inverse an f32 could not hold
      result = vox.map("a < low ? low : a > high ? high : a", { a = v, low = o.min, high = o.max },
        { dtype = kit.dtype.real(v.dtype) })
    else
      local solver <close> = Variation.new(v, o, take_field(o.state, v))
      gap, done = solve(solver, o.iterations or MOST_ITERATIONS, tolerance)
      result = solver:estimate()
      if o.state then
        o.state.field = kit.volume.share(solver.field)
      end
    end
    if tolerance then
      return result, gap, done
    end
    return result
  end,
})
