local rows = {}

local SAUVOLA = { radius = 12, method = "sauvola", range = { 0, 2 } } -- the peers' defaults

for name, call in pairs({
  local_threshold = { "local_threshold", "field", SAUVOLA },
  local_threshold_mean = { "local_threshold", "field", { radius = 12 } },
  expand_labels = { "expand_labels", "blob_labels", { distance = 5 } },
  expand_labels_far = { "expand_labels", "blob_labels", { distance = 1000 } },
  relabel = { "relabel", "sparse_labels" },
}) do
  rows[name] = function(inputs)
    local v = inputs[call[2]]
    return function()
      return (v[call[1]](v, call[3]))
    end
  end
end

function rows.multi_otsu(inputs)
  local field = inputs.field
  return function()
    return field:classify({ levels = field:multi_otsu({ classes = 4 }) })
  end
end

return rows
