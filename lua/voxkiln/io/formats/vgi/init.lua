-- Volume Graphics' .vgi, which VGStudio and many scanners write beside a raw .vol.

---@type Format
return {
  name = "VGI",
  extensions = { "vgi" },
  yields = true,
  open = function(path, o)
    return require("voxkiln.io.formats.vgi.scene")(path, o)
  end,
}
