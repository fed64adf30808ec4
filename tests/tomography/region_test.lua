-- A crop of the default reconstruction is reconstructed where it lies.
local t = require("support.testing")
local vox = require("voxkiln")

local function scanned(g)
  return vox.phantom({ size = { 20, 20, 6 } }):project({ geometry = g })
end

local function without_frame(v)
  return vox.grid({ size = v.size, spacing = v.spacing, origin = v.origin })
end

local SCANS = {
  even = vox.parallel({ views = 24, detector = { 26, 6 } }),
  odd = vox.parallel({ views = 24, detector = { 27, 7 } }),
  cone = vox.cone({
    views = 24, detector = { 30, 8 }, pixel = 2, source_to_axis = 60, axis_to_detector = 60,
  }),
}

for name, g in pairs(SCANS) do
  t.once("fbp and backproject of a region give that crop: " .. name, function()
    local p = scanned(g)
    for _, method in ipairs({ vox.fbp, vox.backproject }) do
      local all = method(p, { geometry = g })
      local low = all:crop({ from = { 3, 12, 1 }, size = { 9, 8, 2 } })
      local high = all:crop({ from = { 13, 13, 3 }, size = { 5, 6, 2 } })
      for _, roi in ipairs({ low, high, all:slice({ y = 9 }) }) do
        t.near(method(p, { geometry = g, like = roi }), roi, 1e-4 * all:max())
      end
      t.near(method(p, { geometry = g, like = without_frame(low) }), low, 1e-4 * all:max())
      t.near(method(p:stream(), { geometry = g, like = low }):load(), low, 1e-4 * all:max())
    end
  end)
end

t.once("project, sirt and cgls place a region as fbp does", function()
  local g = SCANS.even
  local pinned = vox.parallel({ views = 24, detector = { 26, 6 }, isocenter = { 0, 0, 0 } })
  local p = scanned(g)
  local roi = p:fbp({ geometry = g }):crop({ from = { 3, 12, 1 }, size = { 9, 8, 2 } })
  t.equal(roi:project({ geometry = g }), roi:project({ geometry = pinned }))
  local exact = roi:project({ geometry = pinned, matched = true }) -- without 8-bit weights
  t.near(roi:stream():project({ geometry = g, matched = true }):load(), exact, 1e-4)
  for _, method in ipairs({ vox.sirt, vox.cgls }) do
    t.equal(method(p, { geometry = g, like = roi, iterations = 2 }),
      (method(p, { geometry = pinned, like = roi, iterations = 2 })))
  end
end)

t.once("other grids are centred on the scan, with a warning where a region may be meant", function()
  local status, output = t.voxkiln({
    "-e",
    [[
    local g = vox.parallel{views=24, detector={41, 1}}
    local head = vox.phantom{size={12, 12}}
    local p = head:project{geometry=g}
    local centred = p:fbp{geometry=g, like=head:with{origin={-5.5, -5.5, 0}}}:with{like=head}
    for _, origin in ipairs{{0, 0, 0}, {0.3, 2, 0}, {100, 2, 0}} do
      assert(p:fbp{geometry=g, like=head:with{origin=origin}}:with{like=head}:equals(centred))
    end
    assert(p:fbp{geometry=g, like=head:with{origin={2, 3, 0}}}:with{like=head}:equals(centred))
    p:fbp{geometry=g, like=p:fbp{geometry=g}:crop{size={8, 8}}:resample{spacing=0.5}}
  ]],
  })
  t.equal(status, 0, output)
  local lines = {}
  for line in output:gmatch(":(%d+): fbp: [^\n]*isocenter={0, 0, 0}") do
    table.insert(lines, line)
  end
  t.equal(lines, { "8", "9" }, output)
end)
