local color_bar = require("lib.color_bar")
local colormaps = require("lib.colormaps")
local kit = require("voxkiln.kit")
local render = require("lib.render")
local scene = require("lib.scene")
local vox = require("voxkiln")

---@param help string
---@param default number
---@return Parameter
local function angle(help, default)
  return { type = "finite", default = default, help = help .. ", in degrees" }
end

vox.operation({
  name = "render",
  summary = "A picture of a volume or a mesh in 3D.",
  description = [[
    With no options it finds the object by Otsu's level, frames it and lights it. Masks (u8 of 0 and
    1) and labels (u32) are drawn as smooth surfaces, each label in a colour of its own.

    `volume` composites a transfer function, shaded by the gradient. `surface` shows where values
    rise above a level. `max` is the highest value along each ray, and `xray` its integral above a
    level. At azimuth 0 the eye is at -y, in front of a patient, with +x to the right. Devices agree
    to a level or two, but for single pixels at edges.

    A mesh is shown in its own colours, or else by its values, with NaN in grey.
  ]],
  inputs = { "volume|mesh" },
  options = {
    mode = {
      choices = { "volume", "surface", "max", "xray" },
      optional = true,
      help = "by default volume, or surface for a level, a mask or labels",
    },
    transfer = {
      type = "transfer",
      optional = true,
      help = "for volume; for surface it gives the colour",
    },
    level = {
      type = "finite",
      optional = true,
      help = "for surface, by default Otsu's; for xray, by default the minimum",
    },
    occlusion = {
      type = "aligned|boolean",
      optional = true,
      help = "from ambient_occlusion, or true to compute it as finely as the picture needs",
    },
    size = {
      type = "size",
      default = { 800, 800 },
      range = { 1, 16384 },
      help = "the picture's width and height",
    },
    azimuth = angle("counter-clockwise as seen from above", 30),
    elevation = angle("above the horizon", 20),
    up = { type = "vector", default = { 0, 0, 1 }, help = "the world's direction that is up" },
    zoom = { type = "finite", default = 1, range = { 1e-3, 1e3 }, help = "magnification" },
    projection = {
      choices = { "perspective", "orthographic" },
      default = "perspective",
      help = "of the camera",
    },
    frame = {
      choices = { "tight", "steady" },
      default = "tight",
      help = "steady keeps the scale as the view turns, for films",
    },
    look_at = {
      type = "vector",
      optional = true,
      help = "the point of the world in the picture's middle; it makes the frame steady",
    },
    radius = {
      type = "finite",
      optional = true,
      above = 0,
      help = "of the ball that fills a steady frame at zoom 1; by default it holds what is shown",
    },
    clip = {
      type = "table",
      optional = true,
      help = "{normal=, point=} cuts away where the normal points, by default from the middle",
    },
    antialias = {
      type = "integer",
      default = 2,
      range = { 1, 8 },
      help = "pixels at edges get this many rays squared",
    },
    background = {
      type = "vector",
      default = { 1, 1, 1 },
      range = { 0, 1 },
      help = "red, green and blue, except for max and xray",
    },
    window = {
      type = "interval",
      optional = true,
      help = "the values of black and white, for max and xray; of the colormap's ends, for a mesh",
    },
    colormap = {
      type = "choice|list",
      choices = colormaps.NAMES,
      optional = true,
      help = "for a mesh's values; by default diverging if they cross zero, and else ocean",
    },
    color_bar = color_bar.option,
  },
  results = { "picture" },
  stream = true,
  example = [[
    local grid = vox.grid{size={33, 33, 33}}
    local ball = vox.map("12 - hypot(hypot(x - 16, y - 16), z - 16)", {}, {like=grid})
    local view = ball:render{level=0, size={64, 64}}
    assert(view:get(0, 0) == 255 and view:get(32, 32) < 255)
    view:write("ball.png")
  ]],
  run = function(v, o)
    if o.size.z ~= 1 then
      kit.fail("size is the picture's {width, height}, not %s", o.size)
    elseif o.window and o.window[1] == o.window[2] then
      kit.fail("window must have its low below its high")
    elseif kit.class.of(v) == "mesh" then
      return require("lib.mesh")(v --[[@as Mesh]], o)
    end
    local chosen, given = scene.choose(v, o), o.occlusion ~= true and o.occlusion
    if given then
      kit.grid.check_same(v.grid, given.grid, "the volume and occlusion")
    end
    local is_streamed = v.streamed or given and given.streamed
    local result = (is_streamed and require("streamed.render") or render)(v, chosen, o)
    if not o.color_bar then
      return result
    end
    local scale = scene.scale(chosen)
    local _ <close> = scale.map
    return color_bar.beside(result, o, scale)
  end,
})
