local errors = require("voxkiln.base.errors")
local objects = require("voxkiln.ops.segmentation.lib.objects")
local vox = require("voxkiln")

vox.operation({
  name = "clear_border",
  summary = "Clears the objects that touch the volume's faces.",
  description = [[
    A mask's objects are its connected components. Labels keep their numbers, and go as a whole. A
    2D image has no faces across z.
  ]],
  options = objects.options({
    axes = { type = "string", default = "xyz", help = 'whose ends count; "xy" suits a thin stack' },
  }),
  returns = "a mask, or labels of u32",
  stream = true,
  example = [[
    local m = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 0, 1, 1, 0}}
    assert(table.concat(m:clear_border{axes="x"}:totable(), " ") == "0 0 1 1 0")
  ]],
  ---@param v Volume
  ---@param o ObjectOptions|{axes: string}
  ---@return Volume
  run = function(v, o)
    if not o.axes:find("^[xyz]+$") then
      errors.fail("axes must be letters from xyz, such as xy, not '%s'", o.axes)
    end
    local function touching(found)
      return found:touching(o.axes)
    end
    return objects.sift(v, o, touching, { most = 0 })
  end,
})
