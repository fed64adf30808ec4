-- Public files, against what each format's reference reader sees in them.
local dtype = require("voxkiln.base.dtype")
local t = require("support.testing")
local vox = require("voxkiln")

-- The sum of the values, and of each times its x, y and z, with NaN as 0.
local function moments(v)
  local sums, size = { 0, 0, 0, 0 }, v.size
  for i, value in ipairs(v:totable()) do
    local x, y, z = (i - 1) % size.x, (i - 1) // size.x % size.y, (i - 1) // (size.x * size.y)
    for k, weight in ipairs(value == value and { 1, x, y, z } or {}) do
      sums[k] = sums[k] + value * weight
    end
  end
  return sums
end

-- The types of the files whose values are scaled or widened.
local WIDENED = {
  ["dicom/CT_small.dcm"] = "f32",
  ["dicom/series_CT2_uneven"] = "f32",
  ["dicom/series_CT5N"] = "f32",
  ["mrc/gen_mode12_f16.mrc"] = "f32",
  ["nifti/functional.nii"] = "f32",
  ["nifti/gen_pair_scaled_micron.hdr"] = "f32",
}

local function check_row(row)
  local spacing = { tonumber(row.sx) or 1, tonumber(row.sy) or 1, tonumber(row.sz) or 1 }
  local first, is_uneven = row.volumes ~= "1" and 0 or nil, row.file:find("uneven")
  local options = { channel = first, time = first, spacing = is_uneven and spacing }
  local v = vox.read(t.data("formats/" .. row.file), options)
  t.equal(v.size, { tonumber(row.nx), tonumber(row.ny), tonumber(row.nz) }, row.file)
  t.equal(v.dtype, WIDENED[row.file] or dtype.info[row.dtype].name, row.file)
  t.equal(v.unit or "-", row.unit, row.file)
  t.near(v.spacing, spacing, 1e-6, row.file)
  local sums = moments(v)
  for i, column in ipairs({ "sum", "sum_vx", "sum_vy", "sum_vz" }) do
    local expected = tonumber(row[column])
    t.near(sums[i], expected, expected % 1 == 0 and 0 or 1e-6 * math.abs(expected), row.file)
  end
end

local COUNTS = { tiff = 12, nrrd = 7, npy = 4, png = 1, metaimage = 4, mrc = 4, nifti = 5, raw = 1 }
COUNTS.hdf5, COUNTS.dicom = 2, 7

for folder, count in pairs(COUNTS) do
  t.case(("the %s samples read as their reference reader reads them"):format(folder), function()
    local columns, checked = nil, 0
    for line in io.lines(t.data("formats/expected.tsv")) do
      local row = {}
      for cell in line:gmatch("[^\t]+") do
        row[#row + 1] = cell
        row[columns and columns[#row] or #row] = cell
      end
      columns = columns or row
      if line:find("^" .. folder .. "/") then
        check_row(row)
        checked = checked + 1
      end
    end
    t.equal(checked, count)
  end)
end

t.case("a RAS file's geometry is turned to LPS", function()
  local v = vox.read(t.data("formats/nrrd/gen_be_permuted_ras.nrrd"))
  t.equal(v.origin, { -1, -2, 3 })
  t.equal(v.direction, { { 0, -1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } })
end)

t.scan("a folder of micro-CT slices", function()
  local v = vox.read(t.data("volumes/bone"), { spacing = 19.5, unit = "um" })
  t.equal({ v.size, v.dtype, v:sum() }, { { 200, 200, 200 }, "u8", 375897899 })
  t.equal({ v.spacing, v.unit }, { { 19.5, 19.5, 19.5 }, "um" })
  t.equal(v.origin, { 200 * 19.5, 200 * 19.5, 599 * 19.5 }, "where ImageJ cropped it from")
end)

t.scan("a confocal stack from Fiji", function()
  local v = vox.read(t.data("volumes/nuclei.tif"))
  t.equal({ v.size, v.dtype, v:sum(), v.unit }, { { 132, 118, 37 }, "u8", 6618862, "um" })
  t.near(v.spacing, { 0.829, 0.829, 4 }, 5e-4)
end)

t.scan("a compressed sandstone", function()
  local v <close> = vox.read(t.data("volumes/berea.tif"))
  t.equal({ v.size, v.spacing }, { { 400, 400, 400 }, { 1, 1, 1 } })
  t.near(1 - v:count() / v.voxels, 0.196453, 5e-7, "porosity")
end)
