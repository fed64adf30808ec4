local options = require("lib.shared_options")
local reconstruction = require("lib.reconstruction")
local vox = require("voxkiln")

vox.operation({
  name = "suppress_minima",
  summary = "Fills the bottom of every pit by h: the grey h-minima transform.",
  description = [[
    It is f + h, reconstructed by erosion above f, and saturated to f's type. For an integer type h
    is rounded. Voxels outside the mask keep their values.
  ]],
  options = options.with_h("how much each pit is filled"),
  results = { { type = "volume", help = "a volume of the same type" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={9, 4, 5, 0, 9}}
    assert(table.concat(v:suppress_minima{h=2}:totable(), " ") == "9 5 5 2 9")
  ]],
  run = reconstruction.h_transform("minima", "values"),
})
