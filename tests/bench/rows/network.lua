local vox = require("voxkiln")

local rows = {}

function rows.percolating(inputs)
  local rock = inputs.rock
  return function()
    return rock:percolating()
  end
end

function rows.drainage(inputs)
  local rock = inputs.rock
  return function()
    return (rock:drainage())
  end
end

--- Some columns of a table, with a row of voxels for each of its rows.
local function as_volume(t, names)
  local data = {}
  for _, row in ipairs(t) do
    for _, name in ipairs(names) do
      data[#data + 1] = row[name]
    end
  end
  return vox.volume({ size = { #names, #t, 1 }, dtype = "f64", data = data })
end

function rows.contacts(inputs)
  local cells = inputs.cells
  return function()
    return cells:contacts()
  end, function(found)
    return as_volume(found, { "a", "b", "faces" })
  end
end

local Network = {
  __close = function(network)
    network.labels:free()
  end,
}

--- The check needs the labels as well as the throats, so they go to a file of their own.
function rows.pore_network(inputs)
  local rock = inputs.rock
  return function()
    local _, throats, labels = rock:pore_network()
    return setmetatable({ throats = throats, labels = labels }, Network)
  end, function(network)
    network.labels:write(inputs.folder .. "/network_labels.npy")
    return as_volume(network.throats, { "a", "b", "inscribed_diameter" })
  end
end

return rows
