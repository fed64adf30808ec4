local arguments = require("voxkiln.front.cli.arguments")

local USAGE = "view FILE... [NAME=VALUE...]"
local OWN = { "port", "window", "colormap", "wait" }

---@return table<string, Parameter>
local function own_options()
  local declared, options = assert(require("voxkiln.declare.registry").find("view")).options, {}
  for _, name in ipairs(OWN) do
    options[name] = declared[name]
  end
  return options
end

---@return table<string, Parameter>
local function all_options()
  local options = require("voxkiln.front.cli.files").options("read")
  for name, option in pairs(own_options()) do
    options[name] = option
  end
  return options
end

-- An option of read is for each of the files that can take it, and a mesh takes only its own.
---@param paths string[]
---@param named table<string, Given>
---@return table[]
local function layers_of(paths, named)
  local files, formats = require("voxkiln.front.cli.files"), require("voxkiln.io.formats")
  local layers, unused = {}, {}
  for name, given in pairs(named) do
    unused[name] = given
  end
  for i, path in ipairs(paths) do
    files.check_exists(path)
    local known, own = files.options("read", formats.of_input(path)), {}
    local is_mesh = files.class_in(path) == "mesh"
    for name, given in pairs(named) do
      local is_for_volumes = name ~= "unit" and require("voxkiln.io.source").options[name]
      if known[name] and not (is_mesh and is_for_volumes) then
        own[name], unused[name] = given, nil
      end
    end
    layers[i] = { data = path, read = files.prepare_options("read", path, own, "") }
  end
  if next(unused) then
    arguments.misuse("none of the files takes %s=", (next(unused)))
  end
  return layers
end

---@type Command
return {
  usage = { { USAGE, "look at volumes, labels and meshes in a browser" } },
  has_options = true,
  help = function()
    local usage = require("voxkiln.front.cli.usage")
    return usage.page("voxkiln view", {
      summary = assert(require("voxkiln.declare.registry").find("view")).summary,
      description = [[
        It prints the page's address, and over ssh the command that forwards its port. The options
        of read, which `voxkiln convert --help` explains, apply to the files.
      ]],
      inputs = { { name = "file...", type = "path", help = "the layers, from the bottom up" } },
      options = own_options(),
    })
  end,
  complete = function(words, typed)
    local candidates = require("voxkiln.front.cli.candidates")
    return candidates.of_options(all_options(), words, typed, #words + 1)
  end,
  run = function(words)
    local values = require("voxkiln.front.cli.values")
    local paths, named = require("voxkiln.front.cli.words").split(words, all_options())
    if not paths[1] then
      arguments.misuse("write it as: voxkiln %s", USAGE)
    end
    local own = {}
    for _, name in ipairs(OWN) do
      own[name], named[name] = named[name], nil
    end
    local options = values.load_all(values.prepare_all(own_options(), own, ""))
    require("voxkiln").view(layers_of(paths, named), options)
  end,
}
