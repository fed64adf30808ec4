local vox = require("voxkiln")

local rows = {}

local function bone(inputs)
  return inputs.bone
end

local function twice(inputs)
  return inputs.twice
end

local function surface(inputs)
  return inputs.field:isosurface({ level = 1.2 })
end

local function figure(number)
  return vox.volume({ size = { 1, 1, 1 }, dtype = "f64", data = { number } })
end

local function vertex_count(m)
  return figure(m.vertex_count)
end

-- The files are in the page cache.
local function reading(make, name, options, to_volume)
  return function(inputs)
    make(inputs):write(inputs.folder .. "/" .. name, options)
    return function()
      return vox.read(inputs.folder .. "/" .. name:match("[^/]*"))
    end, to_volume
  end
end

local Written = {
  __close = function(file)
    os.remove(file.path)
  end,
}

-- Each run makes a new file: to replace one, ext4 waits for the disk. The first is kept to be
-- checked.
local function writing(make, name)
  return function(inputs)
    local value, path = make(inputs), inputs.folder .. "/new_" .. name
    return function()
      value:write(path)
      return setmetatable({ path = path }, Written)
    end, function()
      assert(os.rename(path, inputs.folder .. "/written_" .. name))
      return figure(make == surface and value.face_count or 0)
    end
  end
end

rows.read_nrrd = reading(twice, "twice.nrrd")
rows.read_slices = reading(twice, "twice/%04d.tif", { compress = true })
rows.read_plain_slices = reading(twice, "plain/%04d.tif")
rows.write_gzip = writing(bone, "bone.nii.gz")
rows.read_gzip = reading(bone, "bone.nii.gz")
rows.write_stl = writing(surface, "field.stl")
rows.read_stl = reading(surface, "field.stl", nil, vertex_count)

function rows.read_foreign_gzip(inputs)
  return function()
    return vox.read(inputs.folder .. "/foreign.nii.gz")
  end
end

return rows
