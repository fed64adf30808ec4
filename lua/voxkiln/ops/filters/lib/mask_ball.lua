-- Dilation and erosion of a mask by a ball, on bits: see templates/filters/mask_ball.cu.
local kit = require("voxkiln.kit")
local array, launch = kit.array, kit.launch

local PLANES = 8 -- of a block, as in the template
local LONGEST_STEP = 63
local WORDS_ANYWAY = 1 << 14 -- the margins of a small volume may outweigh it

-- The sizes of the mask with its margins, in words.
---@class Layout
---@field margin Vector in voxels
---@field pitch integer of a row
---@field plane integer without the margins along y
---@field padded_plane integer
---@field depth integer without the margins

-- Nil if the words would take more than 8 bytes a voxel, as in a volume with very short rows.
---@param v Volume
---@param radius Vector
---@return Layout?
local function lay_out(v, radius)
  local size = v.size
  local margin = kit.vector.build(function(axis)
    return math.min(radius[axis], size[axis])
  end)
  local pitch = launch.divide_up(size.x + 2 * margin.x, 64)
  local plane, padded_plane = pitch * size.y, pitch * (size.y + 2 * margin.y)
  if 2 * plane * size.z + padded_plane * (size.z + 2 * margin.z) > v.voxels + WORDS_ANYWAY then
    return nil
  end
  return {
    margin = margin,
    pitch = pitch,
    plane = plane,
    padded_plane = padded_plane,
    depth = size.z,
  }
end

-- The bits with their margins, and the value of the voxels that are set. Nil if those, with the
-- border's constant, have more than one value.
---@param v Volume
---@param layout Layout
---@param o Border
---@param is_inverted boolean
---@return Array? padded
---@return integer? value
local function pack(v, layout, o, is_inverted)
  local kernels, mode, constant = kit.kernels("filters/mask_ball"), kit.border.arguments(o, "u8")
  local bits <close> = array.empty("u64", launch.divide_up(v.voxels, 64))
  local notes <close> = array.zeros("u32", 1)
  kernels.pack:launch(launch.elements(4 * #bits), bits, notes, v, v.voxels, 4 * #bits)
  local any, lacking = string.unpack("BB", array.read(notes))
  if o.border == "constant" and constant ~= 0 then
    any, lacking = any | constant, lacking | ~constant
  end
  if any & lacking ~= 0 then
    return nil
  end
  local padded = array.empty("u64", layout.padded_plane * (layout.depth + 2 * layout.margin.z))
  kernels.pad:launch(launch.elements(#padded), padded, bits, v.size, layout.margin, layout.pitch,
    mode, constant ~= 0, is_inverted)
  return padded, any
end

---@param taps integer[] x, y and z of each row
---@param layout Layout
---@return Array
local function word_offsets(taps, layout)
  local offsets, margin = {}, layout.margin
  for i = 1, #taps, 3 do
    local y, z = taps[i + 1] + margin.y, taps[i + 2] + margin.z
    offsets[#offsets + 1] = y * layout.pitch + z * layout.padded_plane
  end
  return array.from_list("i64", offsets)
end

---@param padded Array
---@param layout Layout
---@param rows Chords
---@return Array
local function dilate(padded, layout, rows)
  local k, plane, depth = kit.kernels("filters/mask_ball").add_rows, layout.plane, layout.depth
  local shape = launch.tiles({ plane, 1, depth }, { launch.THREADS, 1, PLANES })
  local words <close> = kit.memory.holding({})
  words[1], words[2] = array.empty("u64", plane * depth), array.empty("u64", plane * depth)
  local longest = layout.margin.x
  local reached = longest
  for reach = longest, 0, -1 do
    if rows[reach] or reach == 0 or reached - reach == LONGEST_STEP then
      local offsets <close> = rows[reach] and word_offsets(rows[reach], layout) or false
      k:launch(shape, words[2], reach < longest and words[1], reached - reach, padded, offsets,
        offsets and #offsets or 0, plane, layout.padded_plane, depth)
      words[1], words[2], reached = words[2], words[1], reach
    end
  end
  return array.share(words[1], "u64")
end

-- Nil unless `v` is of u8, and has at most one value beside 0.
---@param v Volume
---@param op Combination
---@param radius Vector
---@param rows Chords
---@param o Border
---@return Volume?
return function(v, op, radius, rows, o)
  local layout, is_inverted = v.dtype == "u8" and lay_out(v, radius), op == "MIN"
  if not layout then
    return nil
  end
  local padded <close>, value = pack(v, layout, o, is_inverted)
  if not padded then
    return nil
  end
  local words <close> = dilate(padded, layout, rows)
  local out, k = kit.volume.empty(v.grid, "u8"), kit.kernels("filters/mask_ball").unpack
  k:launch(launch.elements(launch.divide_up(v.voxels, 16)), out, words, v.voxels, v.size.x,
    layout.margin.x, layout.pitch, value, is_inverted)
  return out
end
