local kit = require("voxkiln.kit")
local preview = require("voxkiln.front.preview")
local terminal = require("voxkiln.front.terminal")
local vox = require("voxkiln")

local LARGEST = 640 -- pixels a side, unless `columns` asks for more

-- The options that mean something for each view, besides `columns`.
local USES = {
  slice = { "mode", "x", "y", "z", "window", "colormap", "overlay" },
  render = { "mode", "azimuth", "elevation", "up", "level", "window" },
  mesh = { "azimuth", "elevation", "up" },
}

---@param value any
---@param o table
---@return string
local function choose_view(value, o)
  local view = kit.class.of(value)
  if view == "volume" then
    local mode = o.mode or (o.azimuth or o.elevation or o.up or o.level) and "volume" or "slice"
    view = mode == "slice" and mode or "render"
  end
  local is_used = { columns = true }
  for _, name in ipairs(USES[view] or {}) do
    is_used[name] = true
  end
  for name in pairs(o) do
    if not is_used[name] then
      kit.fail("%s has no meaning for %s",
        name, view == "render" and "a view in 3D" or "a " .. view)
    end
  end
  return view
end

---@param type string
---@param help string
---@return Parameter
local function option(type, help)
  return { type = type, optional = true, help = help }
end

vox.operation({
  name = "show",
  summary = "Draws a volume, a mesh, a picture or a table in the terminal.",
  description = [[
    A volume shows its middle slice, with labels in colour, or with `mode` a view in 3D. A mesh
    keeps its colours. A table shows the spread of each column. For more control, show what
    `picture` or `render` gives.

    Pixels go by kitty's protocol, iTerm2's or sixel, where the terminal has one, and else as
    coloured half-blocks. A pipe gets plain text. VOXKILN_GRAPHICS chooses: kitty, iterm, sixel,
    blocks or text.
  ]],
  inputs = { "volume|mesh|picture|data table" },
  options = {
    mode = {
      choices = { "slice", "volume", "surface", "max", "xray" },
      optional = true,
      help = "a slice, or one of the modes of render",
    },
    x = option("integer", "the slice at this x"),
    y = option("integer", "the slice at this y"),
    z = option("integer", "the slice at this z"),
    window = option("interval", "the values of black and white"),
    colormap = {
      type = "choice|list",
      choices = preview.options_of("picture").colormap.choices,
      optional = true,
      help = "of a slice",
    },
    overlay = option("aligned", "a mask or labels over the slice"),
    level = option("finite", "of a surface"),
    azimuth = option("finite", "of the eye, in degrees; by default 30"),
    elevation = option("finite", "of the eye, in degrees; by default 20"),
    up = option("vector", "the direction that is up; by default z"),
    columns = {
      type = "integer",
      optional = true,
      range = { 1, 1000 },
      help = "the width in characters; by default what fits the window",
    },
  },
  results = {},
  stream = true,
  example = "vox.phantom{size={64, 64, 8}}:show{columns=40}",
  ---@param value any
  run = function(value, o)
    local view, screen = choose_view(value, o), terminal.screen(o.columns)
    local most = o.columns and math.maxinteger or LARGEST
    if view ~= "picture" then
      screen.width, screen.height = math.min(screen.width, most), math.min(screen.height, most)
    end
    local made <close>, caption = preview.picture(value, view, o, { screen.width, screen.height })
    if made or view == "picture" then
      io.write(require("voxkiln.front.terminal.draw")(made or value, screen))
    elseif view == "data table" then
      io.write(require("voxkiln.front.terminal.columns")(value, screen))
      caption = ("%d row%s"):format(#value, #value == 1 and "" or "s")
    end
    print(caption or value)
  end,
})
