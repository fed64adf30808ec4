local meshes = require("support.meshes")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

-- Oblique and mirrored, with numbers that a shifted origin would round differently.
local PLACE = [[
  local place = {spacing={0.3, 0.7, 0.11}, origin={100.1, -4, 5.3}, unit="mm",
                 direction={{0.8, 0.6, 0}, {0, 0, 1}, {-0.6, 0.8, 0}}}
]]

-- Runs code under a cap, and returns what it prints.
local function run(memory, code)
  local status, output = stream.run(1, { "--memory", memory, "-e", code })
  t.equal(status, 0, output)
  return output
end

t.slow("isosurface gives the same vertices and faces, in the same order", function()
  local field = stream.field({ 33, 7, 230 })
  field:set(5, 5, 100, 0 / 0)
  stream.compare({
    inputs = { a = field },
    code = PLACE
      .. [[
      a = a:with(place)
      local closed = a:isosurface{level=0.8, closed=true, normals=true}
      assert(closed.streamed == a.streamed)
      local low, high = closed:bounds()
      local mask = vox.map("z == 0 || z == 229 || (z == 115 && x > 3)", {}, {like=a, dtype="u8"})
      return {
        closed = closed,
        open = a:isosurface{level=-1, inside="below"},
        plates = mask:isosurface{level=0.5},
        capped = mask:isosurface{level=0.5, closed=true},
        nothing = a:isosurface{level=100},
        exact = {closed.vertex_count, closed.face_count, closed.unit, closed:is_closed(), low, high,
                 mask:isosurface{level=0.5}:is_closed()},
        sums = {closed:area(), closed:enclosed_volume()},
      }
    ]],
    tolerances = { sums = 1e-8 },
  })
end)

t.slow("a streamed mesh larger than the cap writes the same bytes in every format", function()
  stream.field({ 14, 12, 200 }):write(t.path("a.nrrd"))
  local code = PLACE
    .. [[
    local a = vox.read(%q, {stream=%s}):with(place)
    local m = a:isosurface{level=0.5, closed=true, normals=true}:sample{volume=a * a + 1}
    assert(m.streamed == a.streamed and 12 * m.face_count > 4 * a.voxels)
    local painted, name = m:color{}:transform{scale={1, -2, 1}}, %q
    for _, extension in ipairs{"stl", "ply", "obj", "off", "glb"} do
      painted:write(name .. "." .. extension)
    end
    m:write(name .. ".text.stl", {text=true, unit="um"})
    m:write(name .. ".text.ply", {text=true})
  ]]
  assert(load("local vox = ... " .. code:format(t.path("a.nrrd"), false, t.path("whole"))))(vox)
  run("64K", code:format("a.nrrd", true, "pieces"))
  for _, ending in ipairs({ ".stl", ".ply", ".obj", ".off", ".glb", ".text.stl", ".text.ply" }) do
    assert(t.read(t.path("pieces" .. ending)) == t.read(t.path("whole" .. ending)), ending)
  end
  t.equal(stream.leftovers(), "")
end)

t.slow("a streamed mesh is loaded where it must be, if there is room", function()
  local field = stream.field({ 20, 20, 100 })
  field:write(t.path("a.nrrd"))
  field:isosurface({ level = 1, normals = true }):write(t.path("whole.ply"))
  local start = 'local m = vox.read("a.nrrd", {stream=true}):isosurface{level=1, normals=true} '
  local roomy = run("3M", "local ballast = vox.array{dtype='u8', length=2900000} " .. start .. [[
    ballast:free()
    local whole = vox.read("whole.ply")
    assert(#m._stored.pieces > 1 and not m:load().streamed)
    local function text(a) return table.concat(a:totable(), " ") end
    for _, part in ipairs{"vertices", "faces", "normals"} do
      assert(text(m[part]) == text(whole[part]) and text(m:load()[part]) == text(m[part]), part)
    end
    assert(not m.values and text(m:smooth{}.vertices) == text(whole:smooth{}.vertices))
    local same = m:with{unit="um"}
    m:free()
    assert(same:area() > 0 and same.unit == "um")
    print(same, select(2, pcall(m.area, m)))
  ]])
  t.contains(roomy, "smooth: cannot stream, so it loads the whole mesh", ", streamed", "was freed")
  t.contains(
    run("100K", start .. "print(pcall(m.weld, m)) print(pcall(m.load, m))"),
    "weld: cannot stream, and on the whole mesh it needs about",
    "the whole mesh needs about"
  )
end)

-- A closed blob, an open one, and boxes that overlap only in the last planes.
local function write_models()
  local ball = vox.map("a + sin(x) * cos(z)", { a = meshes.ball(12, 4) })
  local stretch = { scale = { 1.3, 1.1, 17 }, rotate = { 1, 0.5, 20 } }
  ball:isosurface({ level = 0, closed = true }):transform(stretch):write(t.path("closed.ply"))
  local cut = ball:crop({ size = { 8, 12, 12 } })
  cut:isosurface({ level = 0 }):transform(stretch):write(t.path("open.ply"))
  meshes
    .boxes({ { 0, 0, 0 }, { 9.3, 8.1, 170 } }, { { 2.2, 2.3, 160.1 }, { 12, 7, 180.4 } })
    :write(t.path("overlap.ply"))
  return ("local function model(name) return vox.read(%q .. name .. '.ply') end "):format(
    t.path() .. "/"
  )
end

t.slow("voxelize gives the same voxels in every mode and by every rule", function()
  stream.compare({
    inputs = {
      like = vox.volume({ size = { 30, 28, 421 }, spacing = 0.47, origin = { -2, 1.7, -3 } }),
    },
    code = write_models() .. [[
      local closed, open = model("closed"), model("open")
      local results = {
        holes = open:voxelize{like=like},
        fitted = closed:voxelize{resolution=300, margin=2, stream=like.streamed},
        empty = vox.mesh{vertices={}, faces={}}:voxelize{like=like},
        kept = closed:voxelize{like=like:crop{size={30, 28, 9}}, stream=false},
      }
      for _, rule in ipairs{"parity", "double"} do
        results[rule] = model("overlap"):voxelize{like=like, rule=rule}
      end
      for _, mode in ipairs{"solid", "surface", "coverage"} do
        results[mode] = closed:voxelize{like=like, mode=mode}
      end
      assert(results.solid:count() > 1000 and results.holes:count() > 1000)
      return results
    ]],
    loaded = { kept = true },
  })
end)

t.scan("voxelize gives the same voxels where it searches a tree or takes samples", function()
  local direction = { { 0.8, 0.6, 0 }, { 0.6, -0.8, 0 }, { 0, 0, 1 } }
  local place = { size = { 11, 13, 615 }, spacing = { 1.5, 1.4, 0.3 }, direction = direction }
  place.origin = { -6, 8, 0 }
  stream.compare({
    inputs = { like = vox.volume(place) },
    memory = 224 << 10, -- most of it is for the tree
    code = write_models() .. [[
      local open = model("open")
      local solid = require("voxkiln.declare.folders").of_family("mesh").require("lib.solid")
      local results = {
        distance = model("closed"):voxelize{like=like, mode="distance"},
        overlap = model("overlap"):voxelize{like=like, mode="coverage"},
        vote = open:voxelize{like=like, rule="vote", samples=3},
      }
      local most = solid.MOST_BOUNDARY
      solid.MOST_BOUNDARY = 0
      results.dipoles = open:voxelize{like=like}
      solid.MOST_BOUNDARY = most
      assert(results.vote:count() > 1000 and results.dipoles:count() > 1000)
      return results
    ]],
  })
end)

t.slow("sample gives the same values, and surfaces the same meshes", function()
  local field = stream.field({ 30, 28, 210 }):with({ spacing = { 0.4, 0.5, 0.7 } })
  local expression = "z > 20 && x > 24 ? 9 : x < 5 && y < 4 && a > 0 ? 1 + (int)(z / 80) : 0"
  stream.compare({
    inputs = { a = field, labels = vox.map(expression, { a = field }, { dtype = "u32" }) },
    code = write_models() .. [[
      local m, surfaces = model("closed"), labels:surfaces{normals=true}
      local wide = vox.map("(x + y < 3 || x + y > 54) && z < 200", {}, {like=a, dtype="u32"})
      assert(#surfaces == 3 and surfaces[9].streamed == labels.streamed)
      return {
        linear = m:sample{volume=a, outside=-7},
        nearest = m:sample{volume=a, method="nearest", outside=0},
        both = surfaces[9]:sample{volume=a},
        first = surfaces[1],
        third = surfaces[3],
        wide = wide:surfaces{}[1],
      }
    ]],
  })
end)

t.slow("pictures of streamed volumes and meshes are those of the whole ones", function()
  local field = stream.field({ 14, 12, 300 })
  stream.compare({
    inputs = { a = field },
    memory = 96 << 10,
    ranks = { 1 },
    code = [[
      local function bytes(picture) return picture._array:totable() end
      local eye = {azimuth=30, elevation=20, up=a.direction[1]}
      local m = a:isosurface{level=0.3}
      return {
        top = bytes(a:picture{z=200, overlay=a:threshold{above=1}}),
        side = bytes(a:picture{x=3}),
        mesh = bytes(require("voxkiln.front.terminal.mesh_view")(m, 60, 20, eye)),
      }
    ]],
  })
  local shown = run(
    "96K",
    [[
    local a = vox.read("a.nrrd", {stream=true})
    a:show{columns=12}
    a:isosurface{level=1}:show{columns=12}
    vox.report{title="t", content={a:picture{}, {histogram=a}}}:write("a.html")
    a:threshold{above=0}:write("a.binvox")
    a:show{mode="max", columns=12}
  ]]
  )
  t.contains(shown, "z=150 of volume 14 x 12 x 300", "faces, streamed")
  assert(not shown:find("loads the whole"), shown)
  t.equal(vox.read(t.path("a.binvox")):totable(), field:threshold({ above = 0 }):totable())
end)

t.slow("the shell streams the volumes of an operation that reads a mesh", function()
  write_models()
  for _, words in ipairs({
    "voxelize closed.ply solid.nrrd resolution=700 stream=true",
    "sample closed.ply values.ply volume=solid.nrrd volume.stream=true",
    "isosurface solid.nrrd again.ply level=0.5 stream=true",
  }) do
    local list = { "--memory", "200K" }
    for word in words:gmatch("%S+") do
      list[#list + 1] = word
    end
    local status, output = stream.run(1, list)
    t.equal(status, 0, output)
  end
  local solid = vox.read(t.path("solid.nrrd"))
  assert(solid.voxels > 1 << 20)
  t.equal(vox.read(t.path("again.ply")).face_count, solid:isosurface({ level = 0.5 }).face_count)
end)

t.slow("ambient occlusion runs in the memory that it asks for", function()
  meshes.ball(24, 9):write(t.path("a.nrrd"))
  local code = 'vox.read("a.nrrd", {stream=true}):ambient_occlusion{rays=6}'
  local refusal = run("64K", ("print(pcall(function() %s end))"):format(code))
  local asked = tonumber(refusal:match("needs about ([%d.]+) KiB"))
  local output = run(math.ceil(asked + 1) .. "K", code .. " print(vox.stats().peak_bytes)")
  t.contains(output, "loads the whole volume")
  assert(tonumber(output:match("(%d+)%s*$")) > 0.7 * 1024 * asked, output)
end)

if not t.is_sanitized and vox.device().kind ~= "emulate" then
  t.large("host memory is the cap and a constant, whatever the mesh's size", function()
    local function peak(depth)
      local code = [[
        local grid = vox.grid{size={256, 256, %d}}
        local v = vox.map("sin(x / 2) + sin(y / 3) + sin(z / 2)", {}, {like=grid, stream=true})
        local m = v:isosurface{level=0, normals=true}
        m:write("a.ply")
        m:write("a.stl")
      ]]
      return stream.peak_host_bytes("16M", code:format(depth))
    end
    peak(4) -- compiles
    local constant, full = peak(4), peak(512) -- whose mesh takes over 400 MiB
    assert(
      full <= constant + (16 << 20) + (64 << 20),
      ("%d, and %d when empty"):format(full, constant)
    )
  end)
end
