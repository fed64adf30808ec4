-- A quick picture of a mesh: see templates/mesh/view.cu.
local kit = require("voxkiln.kit")
local mesh = require("voxkiln.values.mesh")
local array, launch, vector = kit.array, kit.launch, kit.vector

local SAMPLES = 2
local FRAME_STEPS = 1 << 20 -- to the mesh's longest side

-- The Affine that turns to the axes, scales, and puts `centre` at `place`.
---@param axes Vector[]
---@param scale number
---@param centre Vector
---@param place number[]
---@return table
local function affine(axes, scale, centre, place)
  return kit.affine.fields(kit.affine.build(function(i, j)
    return j < 4 and scale * axes[i][j] or place[i] - scale * vector.dot(axes[i], centre)
  end))
end

-- Calls `run` with the parts of the mesh, or of each piece, and the faces that came before.
---@param m Mesh
---@param run fun(parts: MeshParts, count: integer, first: integer)
local function for_each_piece(m, run)
  local stored, first = mesh.stored(m), 0
  for i = 1, stored and #stored.pieces or 1 do
    local piece <close> = stored and stored:read_piece(i) or m:copy()
    run(mesh.parts(piece), piece.face_count, first)
    first = first + piece.face_count
  end
end

---@param m Mesh
---@param view table
---@param result Picture
local function draw(m, view, result)
  local kernels, size = kit.kernels("mesh/view"), result.size
  local nearest <close> = array.zeros("u64", SAMPLES * SAMPLES * size[1] * size[2])
  local samples <close> = array.zeros("u8", 3 * #nearest) -- the background is black
  for_each_piece(m, function(parts, count, first)
    local vertices, faces, colors = parts.vertices, parts.faces, parts.colors or false
    kernels.cover:launch(launch.threads(count), nearest, size, vertices, faces, count, first, view)
    local each_sample = launch.threads(#nearest)
    kernels.shade:launch(each_sample, samples, size, nearest, vertices, faces, colors, first, view)
  end)
  kernels.average:launch(launch.threads(size[1] * size[2]), result, size, samples)
end

-- The largest picture that fits, with no margin. The mesh must have faces.
---@param m Mesh
---@param most_width integer
---@param most_height integer
---@param eye {azimuth: number, elevation: number, up: Vector} as for render
---@return Picture
return function(m, most_width, most_height, eye)
  local low, high = m:bounds()
  local across, up, forward = vector.view_axes(eye)
  local axes = { across, vector.scale(up, -1), vector.scale(forward, -1) }
  local centre = vector.scale(vector.add(low, high), 0.5)
  local extent = math.max(table.unpack(vector.add(high, low, -1)))
  local step = extent > 0 and extent / FRAME_STEPS or 1

  local box <close> =
    array.from_list("i32", { 2 * FRAME_STEPS, 2 * FRAME_STEPS, -2 * FRAME_STEPS, -2 * FRAME_STEPS })
  local frame, centred = kit.kernels("mesh/view").frame, affine(axes, 1 / step, centre, { 0, 0, 0 })
  for_each_piece(m, function(parts, count)
    frame:launch(launch.threads(count), box, parts.vertices, parts.faces, count, centred)
  end)
  local left, top, right, bottom = table.unpack(box:totable())
  local wide, tall = math.max(right - left, 1), math.max(bottom - top, 1)
  local zoom = math.min(most_width / wide, most_height / tall)
  local result = kit.picture.empty(math.max(wide * zoom + 0.5, 1), math.max(tall * zoom + 0.5, 1))

  local scale = SAMPLES * zoom
  local view =
    affine(axes, scale / step, centre, { -left * scale, -top * scale, FRAME_STEPS * scale })
  draw(m, view, result)
  return result
end
