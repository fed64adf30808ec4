local kit = require("voxkiln.kit")
local regions = require("lib.regions")
local vox = require("voxkiln")

---@param o {values: any, column: string?}
---@return table<any, any>
local function by_label(o)
  local t = o.values
  if (kit.class.of(t) == "data table") ~= (o.column ~= nil) then
    kit.fail("takes values={[label]=value}, or else a table as values= with its column=")
  elseif not o.column then
    return t
  end
  local labels, cells, values = kit.table.column(t, "label"), kit.table.column(t, o.column), {}
  for row = 1, #t do
    values[regions.check_label(labels[row])] = cells[row]
  end
  return values
end

vox.operation({
  name = "paint",
  summary = "Gives each label's voxels a value, such as one of its measurements.",
  description = "Labels without a value become 0. The background is label 0, and true is 1.",
  options = {
    values = { type = "table|data table", help = "{[label]=value}, or a table from measure" },
    column = { type = "string", optional = true, help = "of that table" },
    dtype = { type = "dtype", default = "f32", help = "of the result" },
  },
  results = { "volume" },
  stream = true,
  example = [[
    local labels = vox.volume{size={4, 1, 1}, dtype="u32", data={0, 5, 5, 9}}
    assert(labels:paint{values={[5]=0.5, [9]=7}}:sum() == 8)
    assert(labels:paint{values=labels:measure{}, column="voxels"}:get(1, 0, 0) == 2)
  ]],
  ---@param o {values: any, column: string?, dtype: string}
  run = function(v, o)
    local values = {}
    for label, value in pairs(by_label(o)) do
      values[label] = type(value) == "boolean" and (value and 1 or 0) or value
      if type(values[label]) ~= "number" then
        kit.fail("the value of label %s must be a number, not %s", label, kit.class.describe(value))
      elseif not kit.dtype.holds(o.dtype, values[label]) then
        kit.fail("the value %s of label %s does not fit dtype %s", value, label, o.dtype)
      end
    end
    regions.check_labels(v, "labels")
    return regions.paint(v, values, o.dtype)
  end,
})
