local rows = {}

-- The rows of registration.py's matrices, which it saves as volumes of 4 x 4.
local function matrix_of(v)
  local matrix, values = {}, v:totable()
  for i = 1, 4 do
    matrix[i] = { table.unpack(values, 4 * i - 3, 4 * i) }
  end
  return matrix
end

for name, input in pairs({ resample_cubic = "turn", resample_cubic_tilted = "tilt" }) do
  rows[name] = function(inputs)
    local field, matrix = inputs.field, matrix_of(inputs[input])
    return function()
      return field:resample({ matrix = matrix, method = "cubic", outside = 0 })
    end
  end
end

-- The time includes moving the volume, which the peers leave out. The fit is what is checked.
for model, input in pairs({ translation = "shifted", rigid = "tilted", affine = "tilted" }) do
  rows["register_" .. model] = function(inputs)
    local fixed, moving, fit = inputs.field, inputs[input], nil
    local function work()
      local moved
      moved, fit = moving:register({ to = fixed, model = model })
      return moved
    end
    return work, function()
      local values = {}
      for _, row in ipairs(fit.matrix) do
        table.move(row, 1, 4, #values + 1, values)
      end
      return require("voxkiln").volume({ size = { 4, 4, 1 }, dtype = "f64", data = values })
    end
  end
end

return rows
