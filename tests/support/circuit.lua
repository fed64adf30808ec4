-- A network of conductances between voxels, solved by Gaussian elimination.
local circuit = {}

-- Calls f(i, j, axis) for each pair of neighbours, numbered from 1.
function circuit.each_pair(size, periodic, f)
  local strides = { 1, size[1], size[1] * size[2] }
  for i = 1, size[1] * size[2] * size[3] do
    for axis, stride in ipairs(strides) do
      if (i - 1) // stride % size[axis] < size[axis] - 1 then
        f(i, i + stride, axis)
      elseif periodic[axis] and size[axis] > 1 then
        f(i, i - (size[axis] - 1) * stride, axis)
      end
    end
  end
end

-- `links` are {i, j, conductance}, and `ties` are {i, potential, conductance}. A faint leak holds
-- what is tied to nothing.
function circuit.solve(count, links, ties)
  local rows, right, x = {}, {}, {}
  local function add(i, j, amount)
    rows[i][j] = (rows[i][j] or 0) + amount
  end
  for i = 1, count do
    rows[i], right[i] = { [i] = 1e-13 }, 0
  end
  for _, link in ipairs(links) do
    local i, j, g = table.unpack(link)
    add(i, i, g)
    add(j, j, g)
    add(i, j, -g)
    add(j, i, -g)
  end
  for _, tie in ipairs(ties) do
    add(tie[1], tie[1], tie[3])
    right[tie[1]] = right[tie[1]] + tie[2] * tie[3]
  end
  for k = 1, count do
    for i, entry in pairs(rows[k]) do
      if i > k then
        local factor = entry / rows[k][k]
        right[i] = right[i] - factor * right[k]
        for j, other in pairs(rows[k]) do
          if j >= i then
            add(i, j, -factor * other)
          end
        end
      end
    end
  end
  for k = count, 1, -1 do
    x[k] = right[k]
    for j, entry in pairs(rows[k]) do
      x[k] = x[k] - (j > k and entry * x[j] or 0)
    end
    x[k] = x[k] / rows[k][k]
  end
  return x
end

return circuit
