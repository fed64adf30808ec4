local vox = require("voxkiln")

local rows = {}

-- The results are too large to hand over, so each is checked by two numbers.
local function figures(a, b)
  return vox.volume({ size = { 2, 1, 1 }, dtype = "f64", data = { a, b } })
end

local function of_mesh(m)
  return figures(m.vertex_count, m:area())
end

local function isosurface(name, options)
  return function(inputs)
    local v = inputs[name]
    return function()
      return v:isosurface(options)
    end, of_mesh
  end
end

rows.isosurface_ball = isosurface("ball", { level = 0, inside = "below" })
rows.isosurface_field = isosurface("field", { level = 1.2 })

-- A row for each label: its vertices, and the volume that it encloses.
function rows.surfaces(inputs)
  local cells = inputs.cells
  return function()
    return cells:surfaces({})
  end, function(meshes)
    local data = {}
    for label = 1, cells:max() do
      local m = meshes[label]
      data[2 * label - 1], data[2 * label] = m.vertex_count, m:enclosed_volume()
    end
    return vox.volume({ size = { 2, #data // 2, 1 }, dtype = "f64", data = data })
  end
end

local function shape(inputs)
  return inputs.shape:isosurface({ level = 0 })
end

local function bunny()
  return vox.read(os.getenv("VOXKILN_TEST_DATA") .. "/meshes/bunny.obj")
end

-- `compare` gives a measure of the volume, and what it should be.
local function voxelize(make, mode, per_side, compare)
  return function(inputs)
    local m, side = make(inputs), tonumber(inputs.folder:match("%d+$"))
    local options = { resolution = math.floor(per_side * side), mode = mode }
    return function()
      return m:voxelize(options)
    end, function(v)
      return figures(compare(v, m, v.spacing.x))
    end
  end
end

local function volumes(v, m, step)
  return v:sum() * step ^ 3, m:enclosed_volume()
end

rows.voxelize_solid = voxelize(shape, "solid", 2, volumes)
rows.voxelize_coverage = voxelize(shape, "coverage", 1, volumes)

-- A surface that faces all ways alike touches 1.5 voxels for each voxel face of its area.
rows.voxelize_surface = voxelize(shape, "surface", 2, function(v, m, step)
  return v:count() * step ^ 2, 1.5 * m:area()
end)

rows.voxelize_distance = voxelize(shape, "distance", 0.5, function(v, m)
  local again = v:isosurface({ level = 0, inside = "below", closed = true })
  return again:enclosed_volume(), m:enclosed_volume()
end)

rows.voxelize_bunny = voxelize(bunny, "solid", 1, function(v, m, step)
  local voted = m:voxelize({ resolution = 64, rule = "vote" })
  return v:count() * step ^ 3, voted:count() * voted.spacing.x ^ 3
end)

return rows
