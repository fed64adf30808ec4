-- A quick picture of a volume or a mesh that fits a given room, for terminals and notebooks.
local registry = require("voxkiln.declare.registry")

local preview = {}

---@param name string
---@return table<string, Checked>
function preview.options_of(name)
  return assert(registry.find(name)).options
end

---@param v Volume
---@param o table
---@param room integer[]
---@return Picture
---@return string caption
local function slice(v, o, room)
  local axis = o.x and "x" or o.y and "y" or "z"
  local right, down = ("xyz"):gsub(axis, ""):match("(.)(.)")
  local size, spacing = v.size, v.spacing
  local pixel =
    math.max(size[right] * spacing[right] / room[1], size[down] * spacing[down] / room[2])
  local zoom = math.min(spacing[right], spacing[down]) / pixel
  local is_labels = v.dtype == "u32" and not (o.overlay or o.window or o.colormap)
  local shown = v:picture({
    x = o.x,
    y = o.y,
    z = o.z,
    zoom = zoom >= 1 and zoom or math.min(4 * zoom, 1), -- and then averaged, against aliasing
    window = o.window,
    colormap = o.colormap,
    overlay = o.overlay or is_labels and v or nil,
    opacity = is_labels and 1 or nil,
  })
  return shown, ("%s=%d of %s"):format(axis, o[axis] or size[axis] // 2, v)
end

---@param v Volume
---@param o table
---@param room integer[]
---@return Picture
local function render(v, o, room)
  local side = math.min(room[1], room[2])
  return v:render({
    mode = o.mode ~= "volume" and o.mode or nil, -- so that masks and labels get their surfaces
    azimuth = o.azimuth,
    elevation = o.elevation,
    up = o.up,
    level = o.level,
    window = o.window,
    size = { math.min(room[1], 4 * side // 3), side },
    background = { 0, 0, 0 },
  })
end

-- Nil for a value that has nothing to see.
---@param value any
---@param view string slice, render or mesh
---@param o table the options of show
---@param room integer[]
---@return Picture?
---@return string? caption
function preview.picture(value, view, o, room)
  if view == "slice" then
    return slice(value, o, room)
  elseif view == "render" then
    return render(value, o, room)
  elseif view == "mesh" and value.face_count > 0 then
    local eye, declared = {}, preview.options_of("render")
    for _, name in ipairs({ "azimuth", "elevation", "up" }) do
      eye[name] = o[name] or declared[name].check(declared[name].default)
    end
    return require("voxkiln.front.terminal.mesh_view")(value, room[1], room[2], eye)
  end
end

return preview
