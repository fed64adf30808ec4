-- The picture of a mesh: see templates/light/mesh.cu.
local camera = require("lib.camera")
local color_bar = require("lib.color_bar")
local colormaps = require("lib.colormaps")
local kit = require("voxkiln.kit")
local array, launch, vector = kit.array, kit.launch, kit.vector

local FOR_VOLUMES = { "mode", "transfer", "level", "occlusion" }
local BUSY, MOST_BANDS = 1 << 17, 256 -- threads that fill a GPU; those for one face

-- Calls `run` with each Piece of the template that has faces.
---@param m Mesh
---@param run fun(piece: table)
local function each_piece(m, run)
  kit.mesh.each_piece(m, function(piece, first)
    local parts = kit.mesh.parts(piece)
    if piece.face_count > 0 then
      run({
        vertices = parts.vertices,
        faces = parts.faces,
        count = piece.face_count,
        first = first,
        normals = parts.normals or false,
        values = parts.values or false,
        colors = parts.colors or false,
      })
    end
  end)
end

-- How far the mesh goes along each direction.
---@param m Mesh
---@param directions number[][]
---@return number[]
local function reaches(m, directions)
  local keys <close>, found = array.zeros("u64", #directions), {}
  each_piece(m, function(piece)
    kit.kernels("light/mesh").reach:launch(launch.threads(piece.count), keys, directions,
      #directions, piece)
  end)
  for i = 1, #directions do
    local key = string.unpack("<i8", array.read(keys, 8 * (i - 1), 8))
    found[i] = key == 0 and 0 or kit.dtype.from_key("f64", key)
  end
  return found
end

---@param m Mesh
---@param o table
---@return table # the View of the template
local function view_of(m, o)
  local placed = camera.place(kit.grid.bare(1, 1, 1), function(directions)
    return reaches(m, directions)
  end, o)
  local axes = { placed.right, vector.scale(placed.up, -1), placed.forward }
  return {
    to_eye = kit.affine.fields(kit.affine.build(function(i, j)
      return axes[i][j] or -vector.dot(axes[i], placed.eye)
    end)),
    scale = placed.pixel > 0 and o.antialias / placed.pixel or 0,
    is_perspective = placed.is_perspective,
    size = { o.antialias * o.size[1], o.antialias * o.size[2] },
    clip_normal = placed.clip_normal,
    clip_offset = placed.clip_offset,
  }
end

-- Nil if the mesh is not to be coloured by its values. Close its map.
---@param m Mesh
---@param o table
---@return ColorScale?
local function scale_of(m, o)
  local low, high, has_values, has_colors = math.huge, -math.huge, false, false
  each_piece(m, function(piece)
    has_values, has_colors = piece.values, piece.colors
    local found = piece.values and not o.window and kit.summarize(piece.values)
    if found and found.valid > 0 then
      low, high = math.min(low, found.min), math.max(high, found.max)
    end
  end)
  local is_asked = o.window or o.colormap or o.color_bar
  if is_asked and not has_values then
    kit.fail("window, colormap and color_bar are for a mesh with values, and this has none")
  elseif not has_values or has_colors and not is_asked then
    return nil
  elseif o.window then
    low, high = table.unpack(o.window)
  elseif high - low == math.huge then
    kit.fail("some values are infinite, so it needs window=")
  elseif low < 0 and high > 0 then
    low, high = math.min(low, -high), math.max(high, -low)
  elseif low >= high then
    low = low > high and 0 or low
    high = low + math.max(math.abs(low), 1)
  end
  local map = colormaps.upload(o.colormap or low * high < 0 and "diverging" or "ocean")
  return { map = map, low = low, high = high }
end

---@param m Mesh
---@param o table the options of render
---@return Picture
return function(m, o)
  for _, name in ipairs(FOR_VOLUMES) do
    if o[name] then
      kit.fail("%s has no meaning for a mesh", name)
    end
  end
  local kernels, view, scale = kit.kernels("light/mesh"), view_of(m, o), scale_of(m, o)
  local map <close> = scale and scale.map or false
  local colors = scale and { map, #map // 3, scale.low, scale.high } or { false, 0, 0, 1 }
  local most_bands = kit.device().like_gpu and MOST_BANDS or 1
  local nearest <close> = array.zeros("u64", view.size[1] * view.size[2])
  local samples <close> = array.empty("f32", 3 * #nearest)
  each_piece(m, function(piece)
    local bands = math.min(launch.divide_up(BUSY, piece.count), most_bands)
    kernels.cover:launch(launch.threads(piece.count * bands), nearest, view, piece, bands)
    kernels.shade:launch(launch.threads(#nearest), samples, view, nearest, piece, colors)
  end)
  local result = kit.picture.empty(o.size[1], o.size[2])
  kernels.average:launch(launch.threads(o.size[1] * o.size[2]), result, result.size, o.antialias,
    samples, nearest, o.background)
  return color_bar.beside(result, o, scale --[[@as ColorScale]])
end
