local vox = require("voxkiln")

local rows = {}

-- Each row reads the same voxels, twice the field, from files that are in the page cache.
local function reading(name, read, options)
  return function(inputs)
    inputs.twice:write(inputs.folder .. "/" .. name, options)
    return function()
      return vox.read(inputs.folder .. "/" .. (read or name))
    end
  end
end

rows.read_nrrd = reading("twice.nrrd")
rows.read_slices = reading("twice/%04d.tif", "twice", { compress = true })

return rows
