local options = require("lib.shared_options")
local regional = require("lib.regional")
local vox = require("voxkiln")

vox.operation({
  name = "extended_maxima",
  summary = "Marks each peak of more than h, as far as h below its top.",
  description = [[
    These are the regional maxima of suppress_maxima, as in MATLAB and MorphoLibJ. Equal peaks with
    a shallow saddle between them make one region, so they suit a watershed's markers. A flat image
    is one region.
  ]],
  options = options.with_h("peaks of this or less are ignored"),
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 9, 8, 9, 0}}
    assert(table.concat(v:extended_maxima{h=3}:totable(), " ") == "0 1 1 1 0")
  ]],
  run = regional.extended("maxima"),
})
