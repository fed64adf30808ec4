local vox = require("voxkiln")

local rows = {}

local function as_row(numbers)
  return vox.volume({ size = { #numbers, 1, 1 }, dtype = "f64", data = numbers })
end

for name, call in pairs({
  skeleton = { "rock", {} },
  skeleton_pruned = { "rock", { prune = 10 } },
  skeleton_struts = { "struts", {} },
}) do
  rows[name] = function(inputs)
    local m = inputs[call[1]]
    return function()
      return m:skeleton(call[2])
    end
  end
end

function rows.euler_number(inputs)
  local solid = inputs.solid
  return function()
    return { solid:euler_number() }
  end, as_row
end

function rows.anisotropy(inputs)
  local stretched = inputs.solid:with({ spacing = { 1, 1, 1.5 } })
  return function()
    local degree, axes = stretched:anisotropy()
    return { degree, axes[1].dz }
  end, as_row
end

function rows.branches(inputs)
  local pores = inputs.rock:fill_holes()
  local skeleton, distance = pores:skeleton(), pores:distance()
  local function work()
    return { skeleton:branches({ distance = distance }) }
  end
  return work, function(tables)
    local voxels = 0
    for _, rows_of_one in ipairs(tables) do
      for _, count in ipairs(rows_of_one:column("voxels")) do
        voxels = voxels + count
      end
    end
    local _, _, labels = skeleton:branches({ labels = true })
    assert(voxels == skeleton:count() and #tables[1] == labels:max())
    return vox.map("l ? l + 1 : s", { l = labels, s = skeleton }, { dtype = "u32" })
  end
end

return rows
