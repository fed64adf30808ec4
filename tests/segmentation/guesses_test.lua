-- Where the element type decides between a mask, labels and grey values, and the values say
-- otherwise, the default stays and the run warns once.
local t = require("support.testing")
local vox = require("voxkiln")

local GRID = vox.grid({ size = { 32, 24, 20 } })

local function made(expression, dtype)
  return vox.map(expression, {}, { like = GRID, dtype = dtype })
end

-- Twelve blocks that are apart, of which two do not touch the border.
local BLOCKS = "(fmod(x, 8) < 6 && fmod(y, 8) < 6 && z > 1 && z < 18 && x < 30)"
local LABELS = BLOCKS .. " * (1 + floor(x / 8) + 4 * floor(y / 8))"
local TOUCHING = "1 + floor(x / 8) + 4 * floor(y / 8) + 12 * floor(z / 10)"
local NOISY = "100 + 90 * sin(x * 12.9 + y * 78.2 + z * z * 3.7)"

local function warns_once(body, ...)
  local said = t.warnings(function()
    for _ = 1, 2 do
      body()
    end
  end)
  t.equal(#said, 1, table.concat(said, "\n"))
  t.contains(said[1], ...)
end

local function is_quiet(body)
  t.equal(t.warnings(body), {})
end

t.case("labels that are taken as a mask", function()
  local labels, cleared = made(LABELS, "u8"), nil
  warns_once(function()
    cleared = labels:clear_border()
  end, "clear_border:", "u8", 'as="labels"')
  is_quiet(function()
    assert(cleared:equals(labels:clear_border({ as = "mask" })))
    t.equal(#labels:clear_border({ as = "labels" }):measure(), 6)
  end)
  warns_once(function() labels:stream():remove_small({ min_voxels = 3 }) end, 'as="labels"')
  warns_once(function() made(LABELS, "f32"):remove_small({ min_voxels = 3 }) end, "f32", "astype")
end)

t.case("a single voxel of another label is seen, wherever it lies", function()
  local aligned, ragged = made(BLOCKS, "u8"), made(BLOCKS, "u8"):crop({ size = { 29, 24, 20 } })
  aligned:set(31, 23, 19, 2)
  ragged:set(28, 0, 0, 128)
  warns_once(function() aligned:clear_border() end, 'as="labels"')
  warns_once(function() ragged:clear_border() end, 'as="labels"')
end)

t.once("a mask that is taken as one label", function()
  local mask, kept = made("255 * " .. BLOCKS, "u16"), nil
  warns_once(function()
    kept = mask:remove_small({ min_voxels = 1000 })
  end, "remove_small:", "u16", 'as="mask"')
  assert(kept:equals(mask))
  t.equal(mask:remove_small({ min_voxels = 1000, as = "mask" }):count(), 0)
  warns_once(function() mask:stream():clear_border() end, 'as="mask"')
  warns_once(function() made(BLOCKS, "u32"):clear_border() end, 'as="mask"')
end)

t.once("masks and labels of the usual types, and one whole object, are sifted quietly", function()
  local clean = {
    made(BLOCKS, "u8"),
    made("255 * " .. BLOCKS, "u8"),
    made(BLOCKS, "f32"),
    made("0", "u16"),
    made("0.1 * " .. BLOCKS, "f32"),
    made(LABELS, "u16"),
    made(LABELS, "u32"),
    made("x < 9", "u32"),
  }
  is_quiet(function()
    for _, v in ipairs(clean) do
      v:clear_border()
      v:stream():remove_small({ min_voxels = 3 })
    end
  end)
end)

t.case("labels that are blended", function()
  local labels, blended = made(LABELS, "u8"), nil
  warns_once(function()
    blended = labels:resample({ spacing = 0.7 })
  end, "resample:", 'method="nearest"')
  is_quiet(function()
    assert(blended:equals(labels:resample({ spacing = 0.7, method = "linear" })))
  end)
  warns_once(function() labels:stream():resample({ spacing = 2 }) end, 'method="nearest"')
end)

t.once("the other guesses from the type", function()
  local mesh = vox.mesh({
    vertices = { { 0, 0, 0 }, { 5.5, 0, 0 }, { 0, 9, 9 } },
    faces = {
      { 0, 1, 2 },
    },
  })
  local labels, counts = made(TOUCHING, "u16"), made(NOISY, "u32")
  warns_once(function() labels:resample({ spacing = 2 }) end, 'method="nearest"')
  warns_once(function() made(LABELS, "f32"):resample({ spacing = 2 }) end, 'method="nearest"')
  warns_once(function() counts:resample({ spacing = 2 }) end, "u32", 'method="linear"')
  warns_once(function() mesh:sample({ volume = labels }) end, "sample:", 'method="nearest"')
  warns_once(function() labels:render({ size = { 8, 8 } }) end, "render:", 'preset="labels"')
  warns_once(function() counts:render({ size = { 8, 8 } }) end, "render:", "astype")
  warns_once(function() labels:ambient_occlusion({ rays = 2 }) end, 'preset="labels"')
  is_quiet(function()
    mesh:sample({ volume = labels, method = "linear" })
    labels:render({ size = { 8, 8 }, transfer = vox.transfer({ preset = "labels" }) })
  end)
end)

t.once("grey values, masks and labels of u32 are resampled quietly", function()
  local clean = {
    made(NOISY, "u8"),
    made("x", "u8"),
    made("x / 5", "u8"),
    made("7 * x + y", "u16"),
    made("255 * " .. BLOCKS, "u8"),
    made("9", "u8"),
    made(LABELS, "u32"),
    made(TOUCHING, "u32"),
    made("1000 * " .. BLOCKS .. " + 40 * (x > 9) - 1000", "i16"),
    vox.phantom({ like = GRID }),
    made("255 * " .. BLOCKS, "u8"):gaussian({ sigma = 0.6 }):astype({ dtype = "u8" }),
    t.row({ 0, 10, 20, 30 }, "u8"),
    t.row({ 1, 2, 3, 4 }, "u32"),
  }
  for i, v in ipairs(clean) do
    t.equal(t.warnings(function() v:resample({ spacing = 2 }) end), {}, "volume " .. i)
  end
end)

t.scan("of the public scans, only the labels look like labels", function()
  local looks_like = require("voxkiln.kit").volume.looks_like
  t.equal(looks_like(vox.read(t.data("volumes/torso_labels.nii.gz"))), "labels")
  for _, name in ipairs({ "berea.tif", "bone", "head.mha", "nuclei.tif", "torso.nii.gz" }) do
    assert(looks_like(vox.read(t.data("volumes/" .. name))) ~= "labels", name)
  end
end)
