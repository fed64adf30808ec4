-- Which scans suit the transpose in templates/tomography/gaps.cuh. It copies all that a block needs
-- of a view into shared memory, and has no other way, so these bounds must hold everywhere.
local gaps = {}

-- A block's gaps, slices and planes, and its floats of shared memory, as the templates have them.
gaps.GAPS, gaps.SLICES = 16, 16
local DEPTH, FLOATS = 32, 11200
local LEAST_STEP = 0.35 -- rows to a voxel; with fewer it is quicker to go ray by ray
local MOST_STEP = 16 -- so that a Cursor's pitch fits in a byte
local MOST_DEPTHS = 4 -- the farthest voxel's depth over the nearest's, or a weight could overflow
local FINEST_STEP = 1.5

---@class GapBox the voxels that blocks cover, in a camera's coordinates
---@field middle number[]
---@field half number[]

-- The least and the greatest magnitude of f - factor * w in the box, for two rows of a camera. The
-- least is negative if it passes through zero.
---@param box GapBox
---@param f number[]
---@param w number[]
---@param factor number
---@return number
---@return number
local function magnitudes(box, f, w, factor)
  local middle, stray = f[4] - factor * w[4], 0
  for axis = 1, 3 do
    local slope = f[axis] - factor * w[axis]
    middle, stray = middle + slope * box.middle[axis], stray + math.abs(slope) * box.half[axis]
  end
  return math.abs(middle) - stray, math.abs(middle) + stray
end

-- How far f / w moves across a block where its value is `pixel`, times w. That is greatest at one
-- end of any range of pixels.
---@param f number[]
---@param w number[]
---@param pixel number
---@return number
local function across_block(f, w, pixel)
  return gaps.SLICES * math.abs(f[1] - pixel * w[1]) + gaps.GAPS * math.abs(f[2] - pixel * w[2])
end

---@param camera Camera
---@param box GapBox
---@param detector integer[]
---@return boolean
local function is_tame(camera, box, detector)
  local u, v, w = camera.u, camera.v, camera.w
  local near, far = magnitudes(box, w, w, 0)
  local rows = math.abs(v[3])
  if far > MOST_DEPTHS * near or rows < LEAST_STEP * far or rows > MOST_STEP * near then
    return false
  end
  local step, slack = rows / near, 0.1 + 2e-6 * (detector[1] + detector[2]) -- over Image::slack
  -- A copy ends with the detector's columns, but has rows beyond it.
  local middle = (detector[2] - 1) / 2
  local reach = select(2, magnitudes(box, v, w, middle)) / near
  local width = math.max(across_block(u, w, -4), across_block(u, w, detector[1] + 4)) / near
  local height = math.max(across_block(v, w, middle - reach), across_block(v, w, middle + reach))
  height = height / near + (DEPTH - 1) * step + 3 * math.ceil(1.02 * step / FINEST_STEP)
  -- Columns are padded to quads on both sides, and rows by up to 3.
  return (width + 2 * slack + 7) * (height + 2 * slack + 4) <= FLOATS
end

---@type table<March, boolean>
local known = setmetatable({}, { __mode = "k" })

---@param march March
---@param shape integer[] of the whole volume, in the order slice, u, v
---@param detector integer[]
---@return boolean
function gaps.suit(march, shape, detector)
  if known[march] == nil then
    local box = {
      middle = { 0, (shape[2] - 1) / 2, (shape[3] + DEPTH) / 2 },
      half = { shape[1] / 2, (shape[2] + 1) / 2, (shape[3] + DEPTH) / 2 },
    }
    local suits = march.is_upright
    for _, camera in ipairs(march.cameras) do
      suits = suits and is_tame(camera, box, detector)
    end
    known[march] = suits
  end
  return known[march]
end

return gaps
