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

function rows.median_bone(inputs)
  local bone = inputs.bone
  return function()
    return bone:median({ radius = 3 })
  end
end

function rows.dilate_struts(inputs)
  local struts = inputs.struts
  return function()
    return struts:dilate({ radius = 10, shape = "ball" })
  end
end

return rows
