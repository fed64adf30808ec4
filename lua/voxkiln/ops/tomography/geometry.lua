local geometry = require("lib.geometry")
local kit = require("voxkiln.kit")
local options = require("lib.options")
local vox = require("voxkiln")

-- The rows of an array of shape (views, 12), as vox.read gives it.
---@param v Volume
---@return number[][]
local function rows_of(v)
  if v.size.x ~= 12 or v.voxels > 12 * geometry.MOST_VIEWS then
    kit.fail("vectors must be 12 wide, with at most %d rows, but the volume is %s",
      geometry.MOST_VIEWS, kit.vector.join(v.size, " x "))
  end
  local rows, numbers = {}, v:totable()
  for first = 1, #numbers, 12 do
    rows[#rows + 1] = table.move(numbers, first, first + 11, 1, {})
  end
  return rows
end

vox.operation({
  name = "geometry",
  summary = "Describes a scan along any path, by ASTRA's 12 numbers for each view.",
  description = [[
    They are the source (for a parallel beam, the direction of the rays), the detector's centre,
    the step from one column to the next and the step from one row to the next, each as x, y, z from
    the isocenter. Every geometry has the fields beam, views, detector, pixel, vectors, unit and
    isocenter; those of vox.cone and vox.parallel also have angles, offset and tilt.
    g:with{offset=, tilt=} gives any geometry with its detector moved, as vox.cone describes.
  ]],
  inputs = {},
  options = options.scan({
    beam = { choices = { "cone", "parallel" }, default = "cone", help = "the shape of the beam" },
    vectors = { type = "list|volume", help = "12 numbers for each view" },
  }),
  results = { "geometry" },
  example = [[
    local from_above = vox.geometry{beam="parallel", detector={4, 4},
                                    vectors={{0, 0, 1,  0, 0, 0,  1, 0, 0,  0, 1, 0}}}
    assert(vox.volume{size={4, 4, 9}, fill=1}:project{geometry=from_above}:get(1, 1, 0) == 9)
  ]],
  ---@param o table
  run = function(o)
    local rows = kit.class.of(o.vectors) == "volume" and rows_of(o.vectors) or o.vectors
    if #rows < 1 or #rows > geometry.MOST_VIEWS then
      kit.fail("takes from 1 to %d views, not %d", geometry.MOST_VIEWS, #rows)
    end
    local views = {}
    for i = 1, #rows do
      local row = rows[i]
      if not options.is_numbers(row, 12) then
        kit.fail("view %d must be a list of 12 finite numbers, not %s", i, kit.class.describe(row))
      end
      local function part(first)
        return kit.vector.new(row[first] + 0.0, row[first + 1] + 0.0, row[first + 2] + 0.0)
      end
      views[i] = { source = part(1), centre = part(4), u = part(7), v = part(10) }
    end
    return geometry.new({
      beam = o.beam,
      detector = options.detector(o.detector),
      views = views,
      unit = o.unit,
      isocenter = o.isocenter,
    })
  end,
})
