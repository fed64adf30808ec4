-- Paints a slice of all the layers: see templates/view/slice.cu.
local colors = require("voxkiln.front.view.colors")
local kit = require("voxkiln.kit")
local array, launch = kit.array, kit.launch

local slice = {}

local THRESHOLD_COLOR, THRESHOLD_OPACITY = { 1, 0.25, 0.2 }, 0.55
local PLAIN_MESH = { 1, 0.85, 0.3 }

---@class Brush
---@field is_smooth boolean images are interpolated
---@field line integer the width of outlines, in pixels

-- The template's Voxels.
---@param v Volume
---@return table
function slice.voxels(v)
  local info = kit.dtype.info[v.dtype]
  return { v, info.size, info.is_float or false, info.is_signed or false, v.size }
end

-- The marks of the template's cut_mesh. Close them.
---@param m Mesh
---@param plane Plane
---@param line integer
---@return Array
local function cut(m, plane, line)
  local marks, parts = array.zeros("u64", plane.width * plane.height), kit.mesh.parts(m)
  if m.face_count > 0 then
    kit.kernels("view/slice").cut_mesh:launch(launch.elements(m.face_count), marks,
      { plane.width, plane.height, 1 }, kit.affine.fields(plane:from_world()), parts.vertices,
      parts.faces, m.face_count, parts.values or false, line)
  end
  return marks
end

---@param rgb Array
---@param plane Plane
---@param style Style
---@param brush Brush
local function paint_mesh(rgb, plane, style, brush)
  local m = assert(style.layer.mesh)
  local marks <close>, parts = cut(m, plane, brush.line), kit.mesh.parts(m)
  local scale = colors.scale(parts.values and style.colormap or nil, style.low, style.high)
  kit.kernels("view/slice").paint_cut:launch(launch.elements(#marks), rgb, #marks, marks,
    parts.faces, not style.colormap and parts.colors or false, scale,
    style.colormap and colors.last(style.colormap) or PLAIN_MESH)
end

---@param rgb Array
---@param plane Plane
---@param v Volume
---@param style Style
---@param brush Brush
local function paint_volume(rgb, plane, v, style, brush)
  local kernels, shape = kit.kernels("view/slice"), launch.elements(plane.width * plane.height)
  local place, voxels, kind = plane:within(v.grid), slice.voxels(v), style.layer.kind
  if kind == "image" then
    kernels.paint_image:launch(shape, rgb, place, voxels,
      colors.scale(style.colormap, style.low, style.high), style.opacity, style.is_alternate,
      brush.is_smooth)
    if style.band then
      kernels.paint_threshold:launch(shape, rgb, place, voxels, style.band[1], style.band[2],
        THRESHOLD_COLOR, THRESHOLD_OPACITY)
    end
    return
  end
  kernels.paint_labels:launch(shape, rgb, place, voxels, {
    has_one_color = kind == "mask",
    color = colors.last(assert(style.colormap)),
    opacity = style.opacity,
    chosen = style.chosen,
    only_chosen = style.only_chosen,
    only_rims = style.is_alternate,
    rim = brush.line,
  })
end

-- Rows of red, green and blue.
---@param plane Plane
---@param styles Style[]
---@param brush Brush
---@param pause Pause
---@return string
function slice.paint(plane, styles, brush, pause)
  local rgb <close> = array.zeros("u8", 3 * plane.width * plane.height)
  for _, style in ipairs(styles) do
    local v = style.layer.voxels and style.layer.voxels:under(plane, pause)
    if v then
      paint_volume(rgb, plane, v, style, brush)
    elseif style.layer.mesh then
      paint_mesh(rgb, plane, style, brush)
    end
  end
  return array.read(rgb)
end

-- The value of a mesh where its outline is nearest to the middle of a small plane, if it is there.
---@param m Mesh
---@param plane Plane
---@return number?
function slice.mesh_value(m, plane)
  local marks <close> = cut(m, plane, 1)
  local bytes, least, found = array.read(marks), math.huge, nil
  for i = 0, #marks - 1 do
    local value, face = string.unpack("<fI4", bytes, 8 * i + 1)
    local distance = (i % plane.width - plane.width // 2) ^ 2 +
      (i // plane.width - plane.height // 2) ^ 2
    if face > 0 and distance < least then
      least, found = distance, value
    end
  end
  return found
end

return slice
