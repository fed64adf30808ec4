local rows = {}

for name, call in pairs({
  gaussian = { "gaussian", { sigma = 2 } },
  gaussian_wide = { "gaussian", { sigma = 8 } },
  median = { "median", { radius = 1 } },
  median_wide = { "median", { radius = 2 } },
  dilate = { "dilate", { radius = 2 } },
  dilate_ball = { "dilate", { radius = 3, shape = "ball" } },
}) do
  rows[name] = function(inputs)
    local field = inputs.field
    return function()
      return field[call[1]](field, call[2])
    end
  end
end

return rows
