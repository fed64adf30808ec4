local kit = require("voxkiln.kit")
local objects = require("lib.objects")
local vox = require("voxkiln")

vox.operation({
  name = "clear_border",
  summary = "Clears the objects that touch the volume's faces.",
  description = [[
    A mask's objects are its connected components. Labels keep their numbers, and go as a whole. A
    2D image has no faces across z. With `mask`, the border is wherever that is 0, as in
    scikit-image, which suits a round sample.
  ]],
  options = objects.options({
    axes = { type = "string", default = "xyz", help = 'whose faces count; "xy" for thin stacks' },
    mask = { type = "aligned", optional = true, help = "objects that reach beyond it go" },
  }),
  results = { { type = "volume", help = "a mask, or labels of u32" } },
  stream = true,
  example = [[
    local m = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 0, 1, 1, 0}}
    assert(table.concat(m:clear_border{axes="x"}:totable(), " ") == "0 0 1 1 0")
  ]],
  ---@param o ObjectOptions|{axes: string, mask: Volume?}
  run = function(v, o)
    if not o.axes:find("^[xyz]+$") then
      kit.fail("axes must be letters from xyz, such as xy, not '%s'", o.axes)
    elseif o.mask and o.axes ~= "xyz" then
      kit.fail("takes axes or mask, not both")
    end
    local function touching(found, mask)
      return mask and found:outside(mask) or found:touching(o.axes)
    end
    return objects.sift(v, o, touching, { most = 0 }, o.mask)
  end,
})
