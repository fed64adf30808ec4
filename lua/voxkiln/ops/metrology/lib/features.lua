-- The features that a table lists, each fitted to a surface and held to its tolerances.
local kit = require("voxkiln.kit")

local features = {}

local ASTRAY = 0.25 -- of the diagonal of the part's box, beyond that box

local NUMBER = { type = "finite" }
local LIMIT = { type = "finite", above = 0, optional = true }
local GIVEN = {
  name = { type = "any", optional = true },
  shape = { choices = { "plane", "sphere", "cylinder", "cone" }, type = "choice" },
  x = NUMBER,
  y = NUMBER,
  z = NUMBER,
  diameter = LIMIT,
  tolerance = LIMIT,
  form = LIMIT,
}

---@type UnitColumns
features.COLUMNS = {
  "name",
  "shape",
  "verdict",
  { "nominal", 1 },
  { "diameter", 1 },
  { "error", 1 },
  { "tolerance", 1 },
  { "form", 1 },
  { "form_limit", 1 },
  "angle_degrees",
  { "x", 1 },
  { "y", 1 },
  { "z", 1 },
  "note",
}

-- Its rows, checked. Names and shapes may be in any case, and other columns are the user's own.
---@param listed DataTable
---@return table[]
function features.read(listed)
  local rows = {}
  for i, given in ipairs(listed) do
    local cells, row = {}, {}
    for name, cell in pairs(given) do
      cells[name:lower():match("^%s*(.-)%s*$")] = cell ~= "" and cell or nil
    end
    cells.shape = cells.shape and tostring(cells.shape):lower():match("^%s*(.-)%s*$")
    for name, parameter in pairs(GIVEN) do
      if cells[name] == nil and not parameter.optional then
        kit.fail("feature %d has no %s; each needs a shape, x, y and z", i, name)
      end
      row[name] = cells[name] and
        kit.check(cells[name], parameter, ("%s of feature %d"):format(name, i))
    end
    if row.shape == "plane" and (row.diameter or row.tolerance) then
      kit.fail("feature %d is a plane, which has no diameter; its flatness is limited by form", i)
    end
    row.name, rows[i] = row.name or i, row
  end
  for _, name in ipairs(listed.columns) do
    local hint = not GIVEN[name:lower():match("^%s*(.-)%s*$")] and
      kit.hint(name, kit.sorted_keys(GIVEN))
    if hint and hint:find("^did you mean") then
      kit.warn("the features' column %s is not used; %s", name, hint)
    end
  end
  return rows
end

-- Whether a point lies so far from a mesh that it must be in other coordinates, or another unit.
---@param m Mesh
---@param point number[]
---@return boolean
local function is_astray(m, point)
  local low, high = m:bounds()
  local beyond = kit.vector.build(function(axis)
    return math.max(low[axis] - point[axis], point[axis] - high[axis], 0)
  end)
  return kit.vector.length(beyond) > ASTRAY * kit.vector.length(kit.vector.add(high, low, -1))
end

-- Nil and the reason, if there is no such feature.
---@param m Mesh
---@param wanted table
---@return table?
---@return string?
local function fit(m, wanted)
  local near = { wanted.x, wanted.y, wanted.z }
  if is_astray(m, near) then
    return nil, "its point lies far from the part; check its coordinates and their unit"
  end
  local is_found, found = pcall(m.fit, m, { shape = wanted.shape, near = near })
  if not is_found and kit.cause(found) ~= "failed" then
    error(found, 0)
  end
  return is_found and found or nil, not is_found and found:match("fit: ([^\n]*)") or nil
end

-- A diameter that the table leaves out is the CAD mesh's.
---@param surface Mesh
---@param wanted table
---@param cad Mesh?
---@return table row
function features.measure(surface, wanted, cad)
  local row = { name = wanted.name, shape = wanted.shape, tolerance = wanted.tolerance }
  local found, problem = fit(surface, wanted)
  local designed = not wanted.diameter and wanted.shape ~= "plane" and cad and fit(cad, wanted)
  row.nominal = wanted.diameter or designed and designed.diameter or nil
  row.form_limit = wanted.form
  if not found or row.tolerance and not row.nominal then
    row.verdict, row.note = "fail", problem or "it has a tolerance, but no diameter to compare with"
    return row
  end
  row.diameter, row.form, row.angle_degrees = found.diameter, found.form, found.angle
  row.x, row.y, row.z = table.unpack(found.center)
  row.error = row.nominal and row.diameter - row.nominal
  local fails = row.tolerance and math.abs(row.error) > row.tolerance
    or row.form_limit and row.form > row.form_limit
  row.verdict = fails and "fail" or (row.tolerance or row.form_limit) and "pass" or nil
  return row
end

return features
