-- AmiraMesh, of Amira and Avizo: images and label fields on a uniform lattice.

---@type Format
return {
  name = "Amira",
  extensions = { "am", "amiramesh" },
  yields = true,
  open = function(path, o)
    return require("voxkiln.io.formats.amira.lattice")(path, o)
  end,
}
