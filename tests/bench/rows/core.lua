local vox = require("voxkiln")

local rows = {}

function rows.copy(inputs)
  local field = inputs.field
  return function()
    return field:copy()
  end
end

function rows.map(inputs)
  local a, b = inputs.field, inputs.depth
  return function()
    return vox.map("a * 2 + b > t", { a = a, b = b, t = 0.5 }, { dtype = "u8" })
  end
end

function rows.laplacian(inputs)
  local a = inputs.field
  local text = "a[-1,0,0] + a[1,0,0] + a[0,-1,0] + a[0,1,0] + a[0,0,-1] + a[0,0,1] - 6 * a"
  return function()
    return vox.map(text, { a = a })
  end
end

function rows.launches()
  local add = vox.kernel({ source = "__global__ void add(float *a) { a[threadIdx.x] += 1; }" })
  local a = vox.volume({ size = { 32, 1, 1 } })
  return function()
    a:fill({ value = 0 })
    for _ = 1, 10000 do
      add:launch({ grid = 1, block = 32 }, a)
    end
    return a:copy()
  end
end

return rows
