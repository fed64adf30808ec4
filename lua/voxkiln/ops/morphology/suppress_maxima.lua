local options = require("lib.shared_options")
local reconstruction = require("lib.reconstruction")
local vox = require("voxkiln")

vox.operation({
  name = "suppress_maxima",
  summary = "Cuts h off the top of every peak: the grey h-maxima transform.",
  description = [[
    It is f - h, reconstructed by dilation under f, and saturated to f's type. For an integer type h
    is rounded. Voxels outside the mask keep their values.
  ]],
  options = options.with_h("how much each peak loses"),
  results = { { type = "volume", help = "a volume of the same type" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 5, 4, 9, 0}}
    assert(table.concat(v:suppress_maxima{h=2}:totable(), " ") == "0 4 4 7 0")
  ]],
  run = reconstruction.h_transform("maxima", "values"),
})
