local stream = require("support.stream")
local structure = require("support.structure")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("the Euler number is that of counting cells", function()
  local sizes = { { 1, 1, 1 }, { 63, 3, 4 }, { 64, 4, 3 }, { 129, 2, 3 }, { 20, 17, 1 } }
  for _, size in ipairs(sizes) do
    for _, density in ipairs({ 0, 0.3, 0.7, 1 }) do
      local m = structure.noise(size, density)
      t.equal(m:euler_number(), structure.euler_number(m, 3))
      t.equal(m:euler_number({ connectivity = 1 }), structure.euler_number(m, 1))
    end
  end
  t.equal(math.type(t.row({ 3, 0, 200 }, "u8"):euler_number()), "integer")
end)

t.once("at connectivity 2, every cube of 8 voxels has the number of its components", function()
  local m = t.volume({ 3 * 256, 2, 2 }, "u8", function(x, y, z)
    return x % 3 < 2 and x // 3 >> (x % 3 + 2 * y + 4 * z) & 1 or 0
  end)
  for connectivity = 2, 3 do
    local _, count = m:label({ connectivity = connectivity })
    t.equal(m:euler_number({ connectivity = connectivity }), count)
  end
end)

t.case("the edge correction gives what each copy adds to a mirrored tiling", function()
  for _, size in ipairs({ { 64, 4, 5 }, { 7, 9, 1 }, { 1, 5, 4 } }) do
    local m = structure.noise(size, 0.45)
    local voxels, sum, axes = m:totable(), { 0, 0, 0 }, size[3] > 1 and 3 or 2
    local function mirrored(at, axis)
      return math.min(at % (2 * size[axis]), 2 * size[axis] - 1 - at % (2 * size[axis]))
    end
    -- The difference along every axis, between one copy and three, cancels all of the border.
    for k = 0, (1 << axes) - 1 do
      local whole, sign = { table.unpack(size) }, 1
      for axis = 1, axes do
        local copies = k >> axis - 1 & 1 == 1 and 3 or 1
        whole[axis], sign = copies * size[axis], copies == 3 and sign or -sign
      end
      local tiled = t.volume(whole, "u8", function(x, y, z)
        return voxels[1 + mirrored(x, 1) + size[1] * (mirrored(y, 2) + size[2] * mirrored(z, 3))]
      end)
      for connectivity = 1, 3 do
        sum[connectivity] = sum[connectivity] +
          sign * tiled:euler_number({
            connectivity = connectivity,
          })
      end
    end
    for connectivity = 1, 3 do
      local found = m:euler_number({ connectivity = connectivity, edge_correction = true })
      t.equal(found, sum[connectivity] / (1 << axes))
    end
  end
end)

t.slow("measure gives each label's own, on request", function()
  for _, size in ipairs({ { 35, 33, 10 }, { 40, 35, 1 } }) do
    local labels = t.volume(size, "u32", function()
      return ({ 0, 2, 2, 2, 7, 900 })[math.random(6)]
    end)
    t.equal(labels:measure()[1].euler_number, nil)
    for _, option in ipairs({ 1, 2, true }) do
      local rows = labels:measure({ euler_number = option })
      t.equal(#rows, 3)
      for _, row in ipairs(rows) do
        local own = labels:threshold({ above = row.label - 1, at_most = row.label })
        local connectivity = option == true and 3 or option
        t.equal(row.euler_number, own:euler_number({ connectivity = connectivity }))
      end
    end
  end
  t.equal(#vox.volume({ size = { 2, 2, 2 }, dtype = "u32" }):measure({ euler_number = true }), 0)
end)

t.slow("Euler numbers and anisotropy are the same in slabs", function()
  local field = stream.field({ 21, 19, 120 }):gaussian({ sigma = 1.5 })
  local m = field:threshold({ above = field:mean() }):with({ spacing = { 1, 1, 2 } })
  stream.compare({
    inputs = { m = m, labels = m:label({ connectivity = 1 }), inside = m:dilate({ radius = 2 }) },
    memory = 60000,
    ranks = vox.device().kind == "cpu" and not t.is_sanitized and { 1, 2 } or { 1 },
    code = [[
      local degree, axes = m:anisotropy{}
      return {
        whole = m:euler_number{}, faces = m:euler_number{connectivity=1},
        corrected = m:euler_number{edge_correction=true},
        measured = labels:measure{euler_number=true},
        degree = degree, axes = axes, masked = m:anisotropy{mask=inside},
      }]],
  })
end)

t.scan("Berea sandstone has scikit-image's Euler numbers", function()
  local rock = vox.read(t.data("volumes/berea.tif")):threshold({ at_most = 0 })
  local crop = rock:crop({ from = { 100, 100, 100 }, size = { 200, 200, 200 } })
  t.equal({ crop:euler_number(), crop:euler_number({ connectivity = 1 }) }, { -512, -496 })
  t.equal({ rock:euler_number(), rock:euler_number({ connectivity = 1 }) }, { -4393, -4370 })
end)
