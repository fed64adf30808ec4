local options = require("lib.shared_options")
local regional = require("lib.regional")
local vox = require("voxkiln")

vox.operation({
  name = "extended_minima",
  summary = "Marks each pit of more than h, as far as h above its bottom.",
  description = [[
    These are the regional minima of suppress_minima, as in MATLAB and MorphoLibJ. Equal pits with a
    shallow saddle between them make one region, so they suit a watershed's markers. A flat image
    is one region.
  ]],
  options = options.with_h("pits of this or less are ignored"),
  results = { { type = "volume", help = "a mask" } },
  stream = true,
  example = [[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={9, 0, 1, 0, 9}}
    assert(table.concat(v:extended_minima{h=3}:totable(), " ") == "0 1 1 1 0")
  ]],
  run = regional.extended("minima"),
})
