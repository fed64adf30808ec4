-- What each name after the token answers. Requests say all that they need, so tabs do not disturb
-- each other.
local c_module = require("voxkiln.base.c_module")
local camera = require("voxkiln.front.view.camera")
local core = require("voxkiln.core")
local describe = require("voxkiln.front.view.describe")
local json = require("voxkiln.io.formats.json")
local objects = require("voxkiln.front.view.objects")
local paths = require("voxkiln.base.paths")
local plane = require("voxkiln.front.view.plane")
local probe = require("voxkiln.front.view.probe")
local query = require("voxkiln.front.view.query")
local read_styles = require("voxkiln.front.view.styles")
local scenes = require("voxkiln.front.view.scene")
local slice = require("voxkiln.front.view.slice")
local space = require("voxkiln.front.view.space")

---@class Showing
---@field scene? ViewScene
---@field version integer counts the scenes
---@field is_waiting boolean for the page to let the program go on

local PAGE = paths.lua .. "/front/view/page"
local TYPES = {
  html = "text/html",
  css = "text/css",
  js = "text/javascript",
  svg = "image/svg+xml",
}
local QUALITY = 85 -- of a JPEG
local NEAR_OUTLINE = 4 -- pixels

-- Those that need a scene. They return a table for JSON, or pixels and their size.
---@type table<string, fun(scene: ViewScene, q: Query, pause: Pause): any, integer?, integer?>
local OF_SCENE = { objects = objects.page, locate = objects.locate }

function OF_SCENE.slice(scene, q, pause)
  local pixels = plane.read(q, scene.grid)
  local brush = { is_smooth = query.flag(q, "smooth"), line = query.integer(q, "line", 1, 8) }
  return slice.paint(pixels, read_styles(q, scene), brush, pause), pixels.width, pixels.height
end

function OF_SCENE.frame(scene, q, pause)
  local eye, styles = camera.read(q, scene), read_styles(q, scene)
  return space.draw(eye, styles, query.flag(q, "fine"), pause), query.size(q)
end

function OF_SCENE.bounds(scene, q, pause)
  return space.bounds(camera.read(q, scene), read_styles(q, scene), pause)
end

-- The values at the first pixel of a slice.
function OF_SCENE.probe(scene, q)
  local pixels = plane.read(q, scene.grid)
  return probe.at(scene, read_styles(q, scene), pixels.corner, function(style)
    return slice.mesh_value(assert(style.layer.mesh), pixels:around(0, 0, NEAR_OUTLINE))
  end)
end

-- The values at a pixel of the 3D view.
function OF_SCENE.pick(scene, q, pause)
  local eye, styles, pixel = camera.read(q, scene), read_styles(q, scene),
    query.numbers(q, "pixel", 2)
  query.within(pixel[1], "a column", 0, eye.width)
  query.within(pixel[2], "a row", 0, eye.height)
  local found = space.pick(eye, styles, pixel, pause)
  return found and probe.at(scene, styles, found.point, function(style)
    return style == found.style and found.value or nil
  end) or { values = {} }
end

---@type table<string, fun(showing: Showing, q: Query): table>
local OF_SESSION = {}

function OF_SESSION.state(showing)
  return { version = showing.scene and showing.version or 0, is_waiting = showing.is_waiting }
end

---@param showing Showing
---@param version? integer that the page has
---@return ViewScene
local function scene_of(showing, version)
  if not showing.scene or version and version ~= showing.version then
    query.refuse(409, "that view is no longer shown")
  end
  return showing.scene
end

---@param q Query
---@return integer
local function version_of(q)
  return query.integer(q, "version", 0, 1 << 40)
end

function OF_SESSION.scene(showing)
  local description = describe(scene_of(showing))
  description.version = showing.version
  return description
end

function OF_SESSION.resume(showing, q)
  scene_of(showing, version_of(q))
  showing.is_waiting = false
  return OF_SESSION.state(showing, q)
end

-- Takes a volume as another kind of layer.
function OF_SESSION.retype(showing, q)
  local layer = query.layer(q, scene_of(showing, version_of(q)))
  local kind = scenes.KINDS[1 + query.integer(q, "kind", 0, #scenes.KINDS - 1)]
  local changed = { voxels = layer.voxels or query.refuse(400, "a mesh stays a mesh"), kind = kind }
  scenes.examine(changed --[[@as ViewLayer]], true)
  layer.kind, layer.survey, showing.version = kind, changed.survey, showing.version + 1
  return OF_SESSION.state(showing, q)
end

-- Only a name that is listed among the page's files is opened.
---@param name string
---@return string type
---@return string body
local function file_of_page(name)
  local kind
  for _, file in ipairs(core.list_folder(PAGE) or {}) do
    kind = kind or file == name and TYPES[file:match("[^.]*$")]
  end
  kind = kind or query.refuse(404, "the viewer has nothing of that name")
  return kind .. "; charset=utf-8", paths.contents(PAGE .. "/" .. name)
end

-- The type and the body of the answer. It raises a refusal for a request that makes no sense.
---@param showing Showing
---@param name string
---@param q Query
---@param pause Pause
---@return string
---@return string
return function(showing, name, q, pause)
  if OF_SESSION[name] then
    return "application/json", json.encode(OF_SESSION[name](showing, q))
  elseif not OF_SCENE[name] then
    return file_of_page(name == "" and "index.html" or name)
  end
  local scene = scene_of(showing, version_of(q))
  local time, is_fine = query.integer(q, "time", 0, scene.times - 1), query.flag(q, "fine")
  local function go_to_time()
    for _, layer in ipairs(scene.layers) do
      if layer.voxels then
        layer.voxels:go_to(time)
      end
    end
  end
  go_to_time()
  local result, width, height = OF_SCENE[name](scene, q, function()
    pause()
    go_to_time() -- since another tab may have been served meanwhile
  end)
  if not width then
    return "application/json", json.encode(result)
  elseif is_fine then
    return "image/png", c_module("web").png(result, width, height)
  end
  return "image/jpeg", c_module("web").jpeg(result, width, height, QUALITY)
end
