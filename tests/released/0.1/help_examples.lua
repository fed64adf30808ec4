-- The example of each operation, as its help and the reference gave it.
return {
  { "add_noise", [=[
    local noisy = vox.volume{size={64, 64, 4}}:add_noise{photons=10000, seed=1}
    assert(math.abs(noisy:std() - 0.01) < 0.001)
  ]=] },
  { "ambient_occlusion", [=[
    local floor = vox.map("z < 4", {}, {like=vox.grid{size={16, 16, 8}}})
    local light = floor:ambient_occlusion{transfer=vox.transfer{opacities={0, 1}}, rays=64}
    assert(math.abs(light:get(8, 8, 4) - 0.5) < 0.1 and light:get(8, 8, 1) < 0.1)
  ]=] },
  { "area", [=[
    assert(vox.mesh{vertices={{0, 0, 0}, {3, 0, 0}, {0, 4, 0}}, faces={{0, 1, 2}}}:area() == 6)
  ]=] },
  { "arguments", [=[
    local args = vox.arguments{
      summary="Makes a ball.",
      inputs={{name="output", type="path", help="where it goes"}},
      options={size={type="integer", default=64, range={8, 2048}, help="voxels a side"}},
      words={"ball.tif", "--size", "32"},
    }
    assert(args.output == "ball.tif" and args.size == 32)
  ]=] },
  { "array", [=[
    local weights = vox.array{dtype="i32", data={1, 2, 1}}
    assert(#weights == 3 and weights:get(1) == 2)
  ]=] },
  { "astype", [=[
    local v = vox.volume{size={3, 1, 1}, data={-5, 2.6, 300}}:astype{dtype="u8"}
    assert(table.concat(v:totable(), " ") == "0 3 255")
  ]=] },
  { "backproject", [=[
    local g = vox.parallel{views=10, detector={16, 4}}
    local sum = vox.volume{size={16, 4, 10}, fill=1}:backproject{geometry=g}
    assert(math.abs(sum:get(8, 8, 2) - 10) < 1e-4)
  ]=] },
  { "bounds", [=[
    local m = vox.mesh{vertices={{1, 0, 0}, {3, 0, 0}, {1, 4, 5}}, faces={{0, 1, 2}}}
    local low, high = m:bounds()
    assert(low.x == 1 and high.z == 5)
  ]=] },
  { "cgls", [=[
    local g = vox.parallel{views=12, detector={24, 1}}
    local p = vox.phantom{size={16, 16, 1}}:project{geometry=g}
    local slice, residuals = p:cgls{geometry=g, iterations=10}
    assert(slice.size.x == 24 and residuals[10] < 0.05)
  ]=] },
  { "clear_border", [=[
    local m = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 0, 1, 1, 0}}
    assert(table.concat(m:clear_border{axes="x"}:totable(), " ") == "0 0 1 1 0")
  ]=] },
  { "clock", [=[
    local start = vox.clock()
    vox.volume{size={64, 64, 64}, fill=1}
    assert(vox.clock() > start)
  ]=] },
  { "closing", [=[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={4, 0, 4, 0, 0, 0, 4}}
    assert(table.concat(v:closing{radius=1}:totable(), " ") == "4 4 4 0 0 0 4")
  ]=] },
  { "color", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, faces={{0, 1, 2}},
                       values={0, 1, 5}}
    assert(m:color{colors={{0, 0, 0}, {1, 1, 1}}}:totable().colors[2][1] == 51)
  ]=] },
  { "column", [=[
assert(vox.table({{n=4}, {n=9}}):column("n")[2] == 9)]=] },
  { "concat", [=[
    local all = vox.concat({vox.table({{n=1}}), vox.table({{n=2}, {n=3}})})
    assert(#all == 3 and all[3].n == 3)
  ]=] },
  { "cone", [=[
    local g = vox.cone{views=601, step=0.6, detector={1000, 500}, pixel=0.05, unit="mm",
                       source_to_axis=80, source_to_detector=200}
    assert(g.angles[601] == 360 and g.vectors[1][5] == 120)
  ]=] },
  { "copy", [=[
    local v = vox.volume{size={4, 4, 4}}
    v:copy():fill{value=1}
    assert(v:sum() == 0)
  ]=] },
  { "count", [=[
assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:count() == 2)]=] },
  { "crop", [=[
    local part = vox.volume{size={8, 8, 8}, spacing=2}:crop{from={1, 0, 0}, size={4, 4, 2}}
    assert(part.size.z == 2 and part.origin.x == 2)
  ]=] },
  { "device", [=[
assert(vox.device().memory > 0)]=] },
  { "dilate", [=[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 0, 5, 0, 0, 0, 2}}
    assert(table.concat(v:dilate{radius=1}:totable(), " ") == "0 5 5 5 0 2 2")
  ]=] },
  { "distance", [=[
    local m = vox.volume{size={4, 1, 1}, dtype="u8", spacing=2, data={0, 0, 1, 1}}
    assert(m:distance{}:max() == 4 and m:distance{signed=true}:min() == -4)
  ]=] },
  { "each", [=[
    vox.volume{size={2, 2, 2}, fill=3}:write("good.npy")
    local sums, failures = vox.each({"good.npy", "missing.npy"}, function(path)
      return vox.read(path):sum()
    end)
    assert(sums[1] == 24 and failures[1].file == "missing.npy")
  ]=] },
  { "enclosed_volume", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(math.abs(m:enclosed_volume() - 1) < 1e-12)
  ]=] },
  { "equals", [=[
    local v = vox.volume{size={4, 4, 4}, fill=3}
    assert(v:equals(v:astype{dtype="u8"}) and not v:equals(v + 1))
  ]=] },
  { "erode", [=[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 4, 5, 6, 0, 2, 2}}
    assert(table.concat(v:erode{radius=1}:totable(), " ") == "0 0 4 0 0 0 2")
  ]=] },
  { "extended_maxima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 9, 8, 9, 0}}
    assert(table.concat(v:extended_maxima{h=3}:totable(), " ") == "0 1 1 1 0")
  ]=] },
  { "extended_minima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={9, 0, 1, 0, 9}}
    assert(table.concat(v:extended_minima{h=3}:totable(), " ") == "0 1 1 1 0")
  ]=] },
  { "fbp", [=[
    local plane = vox.grid{size={32, 32}}
    local disc = vox.map("0.02 * (hypot(x - 15.5, y - 15.5) < 12)", {}, {like=plane})
    local g = vox.parallel{views=60, detector={32, 1}}
    local slice = disc:project{geometry=g}:fbp{geometry=g, filter="hann"}
    assert(math.abs(slice:get(16, 16) - 0.02) < 0.001)
  ]=] },
  { "files", [=[
assert(#vox.files("no such folder/*.tif") == 0)]=] },
  { "fill", [=[
assert(vox.volume{size={4, 4, 4}}:fill{value=2}:sum() == 128)]=] },
  { "fill_holes", [=[
    local ring = vox.volume{size={3, 3, 1}, dtype="u8", data={0, 1, 0, 1, 0, 1, 0, 1, 0}}
    assert(ring:fill_holes{}:count() == 5 and ring:fill_holes{connectivity=2}:count() == 4)
  ]=] },
  { "find_center", [=[
    local scan = {views=60, arc=360, detector={48, 1}}
    local nominal = vox.parallel(scan)
    scan.offset = 3
    local p = vox.phantom{size={32, 32, 1}}:project{geometry=vox.parallel(scan)}
    local corrected, column = p:find_center{geometry=nominal}
    assert(math.abs(column - 20.5) < 0.2 and math.abs(corrected.offset[1] - 3) < 0.2)
  ]=] },
  { "flip", [=[
assert(vox.volume{size={3, 1, 1}, data={1, 2, 3}}:flip{axis="x"}:get(0, 0, 0) == 3)]=] },
  { "free", [=[
    local v = vox.volume{size={64, 64, 64}}
    local before = vox.stats().bytes_in_use
    v:free()
    assert(vox.stats().bytes_in_use < before)
  ]=] },
  { "gaussian", [=[
    local spot = vox.volume{size={9, 9, 9}}
    spot:set(4, 4, 4, 1)
    assert(math.abs(spot:gaussian{sigma=1}:max() - (2 * math.pi) ^ -1.5) < 1e-5)
  ]=] },
  { "geometry", [=[
    local from_above = vox.geometry{beam="parallel", detector={4, 4},
                                    vectors={{0, 0, 1,  0, 0, 0,  1, 0, 0,  0, 1, 0}}}
    assert(vox.volume{size={4, 4, 9}, fill=1}:project{geometry=from_above}:get(1, 1, 0) == 9)
  ]=] },
  { "get", [=[
assert(vox.volume{size={4, 4, 4}, fill=7}:get(3, 0, 1) == 7)]=] },
  { "gradient", [=[
    local gx, gy = vox.volume{size={3, 1, 1}, spacing=0.5, data={0, 1, 4}}:gradient()
    assert(gx:get(1) == 4 and gy:get(1) == 0)
  ]=] },
  { "grid", [=[
    local g = vox.grid{size={64, 64, 32}, spacing={1, 1, 2}}
    assert(vox.volume{like=g}.spacing.z == 2)
  ]=] },
  { "h_maxima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 5, 4, 9, 0}}
    assert(table.concat(v:h_maxima{h=2}:totable(), " ") == "0 0 0 1 0")
  ]=] },
  { "h_minima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={9, 4, 5, 0, 9}}
    assert(table.concat(v:h_minima{h=2}:totable(), " ") == "0 0 0 1 0")
  ]=] },
  { "help", [=[
vox.help("h_maxima")]=] },
  { "histogram", [=[
    local counts, edges = vox.volume{size={4, 1, 1}, data={0, 1, 1, 4}}:histogram{bins=2}
    assert(counts[1] == 3 and counts[2] == 1 and edges[2] == 2)
  ]=] },
  { "is_closed", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(m:is_closed())
  ]=] },
  { "isosurface", [=[
    local v = vox.volume{size={8, 8, 8}}
    v:set(4, 4, 4, 1)
    local m = v:isosurface{level=0.5}
    assert(m.face_count == 8 and m:is_closed())
  ]=] },
  { "join", [=[
    local red, green = vox.table({{label=7, mean=1}}), vox.table({{label=7, mean=5}})
    assert(red:join(green, {suffix="_green"})[1].mean_green == 5)
  ]=] },
  { "kernel", [=[
    local k = vox.kernel{params={STEP=2}, source=[[
      __global__ void count(int *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = i * %(STEP)s;
      }]]}
    local a = vox.array{dtype="i32", length=100}
    k:launch({over=#a}, a, #a)
    assert(a:get(99) == 198)
  ]=] },
  { "label", [=[
    local labels, n = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 1, 0, 0, 1}}:label{}
    assert(n == 2 and table.concat(labels:totable(), " ") == "1 1 0 0 2")
  ]=] },
  { "load", [=[
    local v = vox.volume{size={4, 4, 4}, fill=2, stream=true}
    assert(v.streamed and not v:load().streamed)
  ]=] },
  { "local_maxima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={3, 3, 1, 2, 5}}
    assert(table.concat(v:local_maxima():totable(), " ") == "1 1 0 0 1")
  ]=] },
  { "local_minima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 1, 3, 2, 0}}
    assert(table.concat(v:local_minima():totable(), " ") == "1 1 0 0 1")
  ]=] },
  { "local_thickness", [=[
    local m = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 1, 1, 1, 0, 1, 0}}
    local thickness = m:local_thickness{}
    assert(thickness:get(1, 0, 0) == 4 and thickness:get(5, 0, 0) == 2)
  ]=] },
  { "map", [=[
    local ramp = vox.map("x + y / 2", {}, {like=vox.grid{size={8, 8, 8}}})
    local mask = vox.map("a * 2 > t", {a=ramp, t=20}, {dtype="u8"})
    assert(mask:count() == 8)
  ]=] },
  { "max", [=[
assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:max() == 6)]=] },
  { "mean", [=[
assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:mean() == 3)]=] },
  { "measure", [=[
    local labels = vox.volume{size={4, 1, 1}, dtype="u32", spacing=2, data={0, 5, 5, 9}}
    local t = labels:measure{intensity=vox.volume{like=labels, data={1, 2, 3, 4}}}
    assert(#t == 2 and t[1].label == 5 and t[1].volume == 16 and t[1].mean == 2.5)
  ]=] },
  { "median", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 90, 2, 3, 4}}
    assert(table.concat(v:median{radius=1}:totable(), " ") == "1 2 3 3 4")
  ]=] },
  { "mesh", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {2, 0, 0}, {0, 2, 0}}, faces={{0, 1, 2}}}
    assert(m.face_count == 1 and m:area() == 2)
  ]=] },
  { "min", [=[
assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:min() == 0)]=] },
  { "normalize", [=[
    local counts = vox.volume{size={2, 1, 1}, dtype="u16", data={1100, 600}}
    local p = counts:normalize{flat=1100, dark=100}
    assert(p:get(0) == 0 and math.abs(p:get(1) - math.log(2)) < 1e-6)
  ]=] },
  { "opacity", [=[
    local v = vox.volume{size={3, 1, 1}, dtype="u8", data={0, 1, 9}}
    assert(v:opacity{transfer=vox.transfer{opacities={0, 0.25, 1}}}:sum() == 1.25)
  ]=] },
  { "opening", [=[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={0, 9, 0, 4, 4, 4, 0}}
    assert(table.concat(v:opening{radius=1}:totable(), " ") == "0 0 0 4 4 4 0")
  ]=] },
  { "operation", [=[
    vox.operation{
      name="scale", summary="Multiplies by a factor.", halo=0,
      options={by={type="number", default=2, help="the factor"}},
      run=function(v, options) return v * options.by end,
    }
    assert(vox.volume{size={2, 2, 2}, fill=1}:scale{by=3}:sum() == 24)
  ]=] },
  { "otsu", [=[
    local v = vox.volume{size={6, 1, 1}, dtype="u8", data={10, 12, 11, 200, 190, 210}}
    assert(v:threshold{above=v:otsu()}:count() == 3)
  ]=] },
  { "pad", [=[
    local padded = vox.volume{size={4, 4, 4}, fill=1}:pad{width={2, 2, 0}}
    assert(padded.size.x == 8 and padded:sum() == 64)
  ]=] },
  { "paint", [=[
    local labels = vox.volume{size={4, 1, 1}, dtype="u32", data={0, 5, 5, 9}}
    assert(labels:paint{values={[5]=0.5, [9]=7}}:sum() == 8)
    assert(labels:paint{values=labels:measure{}, column="voxels"}:get(1, 0, 0) == 2)
  ]=] },
  { "parallel", [=[
    local g = vox.parallel{views=180, detector={640, 2}, pixel=0.65, unit="um"}
    assert(g.views == 180 and g.angles[180] == 179)
  ]=] },
  { "percentile", [=[
assert(vox.volume{size={4, 1, 1}, data={1, 2, 4, 8}}:percentile{q=50} == 3)]=] },
  { "permute", [=[
assert(vox.volume{size={2, 3, 4}}:permute{axes="zxy"}.size.x == 4)]=] },
  { "phantom", [=[
    local head = vox.phantom{size={32, 32, 32}, spacing=0.5, unit="mm"}
    assert(head:max() == 1 and math.abs(head:get(16, 8, 16) - 0.2) < 1e-6)
  ]=] },
  { "picture", [=[
    local v = vox.volume{size={2, 1, 1}, dtype="u16", spacing={1, 2, 1}, data={100, 900}}
    local p = v:picture{zoom=8}
    assert(p.size[1] == 16 and p.size[2] == 16 and p:get(15, 0) == 255)
    p:write("slice.png")
  ]=] },
  { "project", [=[
    local cube = vox.volume{size={8, 8, 8}, spacing=0.5, fill=2}
    local p = cube:project{geometry=vox.parallel{views=4, detector={16, 8}, pixel=0.5}}
    assert(math.abs(p:get(8, 4, 0) - 8) < 1e-5)
  ]=] },
  { "rank", [=[
    local rank, count = vox.rank()
    assert(rank < count)
  ]=] },
  { "read", [=[
    vox.volume{size={3, 2, 1}, dtype="u8", data={1, 2, 3, 4, 5, 6}}:write("six.npy")
    local v = vox.read("six.npy", {from={1, 1, 0}, spacing=19.5, unit="um"})
    assert(v:sum() == 11 and v.origin.x == 19.5)
  ]=] },
  { "read_scan", [=[
    vox.volume{size={8, 4, 90}, dtype="u16", fill=500}:write("pin/pin_%04d.tif")
    assert(io.open("pin/pin.xtekct", "w")):write("[XTekCT]\nName=pin\nProjections=90\n",
      "AngularStep=4\nSrcToObject=20\nSrcToDetector=800\nWhiteLevel=1000\n",
      "DetectorPixelSizeX=0.2\nDetectorPixelSizeY=0.2\n"):close()
    local s = vox.read_scan("pin")
    assert(s.geometry.views == 90 and s.flat == 1000 and s.projections.size.x == 8)
  ]=] },
  { "reconstruct", [=[
    local limit = vox.volume{size={5, 1, 1}, dtype="u8", data={4, 9, 2, 8, 1}}
    local seed = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 6, 0, 0, 0}}
    assert(table.concat(seed:reconstruct{limit=limit}:totable(), " ") == "4 6 2 2 1")
  ]=] },
  { "remove_rings", [=[
    local striped = vox.map("z + 0.5 * (x == 9)", {}, {like=vox.grid{size={20, 1, 8}}})
    assert(striped:remove_rings():get(9, 0, 3) == 3)
  ]=] },
  { "remove_small", [=[
    local m = vox.volume{size={5, 1, 1}, dtype="u8", data={1, 0, 1, 1, 0}}
    assert(table.concat(m:remove_small{min_voxels=2}:totable(), " ") == "0 0 1 1 0")
  ]=] },
  { "render", [=[
    local grid = vox.grid{size={33, 33, 33}}
    local ball = vox.map("12 - hypot(hypot(x - 16, y - 16), z - 16)", {}, {like=grid})
    local view = ball:render{level=0, size={64, 64}}
    assert(view:get(0, 0) == 255 and view:get(32, 32) < 255)
    view:write("ball.png")
  ]=] },
  { "replace_invalid", [=[
    local v = vox.volume{size={3, 1, 1}, dtype="u16", data={7, 65535, 9}}
    assert(v:replace_invalid{value=65535}:get(1) == 7)
  ]=] },
  { "report", [=[
    local v = vox.volume{size={2, 2, 1}, data={1, 2, 2, 9}}
    local r = vox.report{title="Four voxels", content={"They are not alike.", v:picture{zoom=64}}}
    r:add({histogram={1, 2, 2, 9}}, vox.table{{name="mean", value=v:mean()}})
    r:write("report.html")
  ]=] },
  { "resample", [=[
    local thick = vox.volume{size={8, 8, 2}, spacing={1, 1, 4}}
    assert(thick:resample{spacing=1}.size.z == 8)
  ]=] },
  { "sample", [=[
    local m = vox.mesh{vertices={{0.25, 0, 0}, {1, 0, 0}, {0, 9, 0}}, faces={{0, 1, 2}}}
    assert(m:sample{volume=vox.volume{size={2, 1, 1}, data={0, 8}}}.values:get(0) == 2)
  ]=] },
  { "select", [=[
    local labels = vox.volume{size={4, 1, 1}, dtype="u32", data={3, 5, 5, 9}}
    local large = labels:select{where=function(row) return row.voxels > 1 end}
    assert(large:equals(labels:select{labels={5}}) and large:count() == 2)
  ]=] },
  { "set", [=[
    local v = vox.volume{size={4, 4, 4}, dtype="u8"}
    v:set(1, 2, 3, 200)
    assert(v:sum() == 200)
  ]=] },
  { "show", [=[
vox.phantom{size={64, 64, 8}}:show{columns=40}]=] },
  { "silhouette", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {2, 0, 5}, {0, 1, 0}}, faces={{0, 1, 2}}}
    assert(m:silhouette{resolution=8}:count() == 16)
  ]=] },
  { "sirt", [=[
    local g = vox.parallel{views=12, arc=120, detector={24, 1}}
    local p = vox.phantom{size={16, 16, 1}}:project{geometry=g}
    local slice, residuals = p:sirt{geometry=g, iterations=10, min=0}
    assert(slice:min() >= 0 and residuals[10] < residuals[1])
  ]=] },
  { "slice", [=[
    local side = vox.volume{size={4, 5, 6}}:slice{x=2}
    assert(side.size.x == 5 and side.size.y == 6 and side.size.z == 1)
  ]=] },
  { "smooth", [=[
    local box = vox.volume{size={6, 6, 6}, fill=1}:isosurface{level=0.5, closed=true}
    local pebble = box:smooth{iterations=20}
    assert(pebble:area() < box:area())
    assert(math.abs(pebble:enclosed_volume() / box:enclosed_volume() - 1) < 1e-5)
  ]=] },
  { "sort", [=[
assert(vox.table({{n=4}, {n=9}}):sort{by="n", descending=true}[1].n == 9)]=] },
  { "split", [=[
    local two_discs = vox.map("min(hypot(x - 10, y - 10), hypot(x - 24, y - 10)) < 8", {},
      {like=vox.grid{size={35, 21}}, dtype="u8"})
    local labels, n = two_discs:split{h=1}
    assert(n == 2 and labels:count() == two_discs:count())
  ]=] },
  { "stats", [=[
    local v = vox.volume{size={10, 10, 10}, dtype="u8"}
    assert(vox.stats().bytes_in_use >= v.voxels)
  ]=] },
  { "std", [=[
assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:std() == 3)]=] },
  { "stream", [=[
    local v = vox.volume{size={4, 4, 4}, fill=2}:stream()
    assert(v.streamed and (v + 1):sum() == 192)
  ]=] },
  { "sum", [=[
assert(vox.volume{size={4, 1, 1}, data={0, 0, 6, 6}}:sum() == 12)]=] },
  { "suppress_maxima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={0, 5, 4, 9, 0}}
    assert(table.concat(v:suppress_maxima{h=2}:totable(), " ") == "0 4 4 7 0")
  ]=] },
  { "suppress_minima", [=[
    local v = vox.volume{size={5, 1, 1}, dtype="u8", data={9, 4, 5, 0, 9}}
    assert(table.concat(v:suppress_minima{h=2}:totable(), " ") == "9 5 5 2 9")
  ]=] },
  { "surfaces", [=[
    local meshes = vox.volume{size={3, 1, 1}, dtype="u32", data={7, 0, 9}}:surfaces{}
    assert(meshes[7]:is_closed() and meshes[9].face_count == 8)
  ]=] },
  { "sync", [=[
vox.sync()]=] },
  { "table", [=[
    local t = vox.table({{label=1, volume=8}, {label=2, volume=27}})
    t = t:with{file="a.tif", side=function(row) return row.volume ^ (1 / 3) end}
    assert(#t == 2 and t[1].side == 2 and t[2].file == "a.tif")
  ]=] },
  { "texture", [=[
    local t = vox.texture(vox.volume{size={2, 1, 1}, data={10, 20}})
    local out = vox.array{length=1}
    vox.kernel{source=[[
      __global__ void middle(float *out, cudaTextureObject_t t) {
        *out = tex3D<float>(t, 1, .5f, .5f);
      }
    ]]}:launch({grid=1, block=1}, out, t)
    assert(out:get(0) == 15)
  ]=] },
  { "threshold", [=[
    local v = vox.volume{size={4, 1, 1}, data={1, 2, 3, 4}}
    assert(table.concat(v:threshold{above=1, at_most=3}:totable(), " ") == "0 1 1 0")
  ]=] },
  { "top_hat", [=[
    local v = vox.volume{size={7, 1, 1}, dtype="u8", data={1, 9, 1, 4, 4, 4, 1}}
    assert(table.concat(v:top_hat{radius=1}:totable(), " ") == "0 8 0 0 0 0 0")
  ]=] },
  { "topology", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, faces={{0, 1, 2}}}
    assert(m:topology().boundary_edges == 3)
  ]=] },
  { "totable", [=[
assert(#vox.volume{size={4, 3, 2}}:totable() == 24)]=] },
  { "transfer", [=[
    local tf = vox.transfer{points={{100, 0}, {200, 0.5, {1, 0.8, 0.6}}}}
    assert(vox.volume{size={1, 1, 1}, fill=150}:opacity{transfer=tf}:get(0) == 0.25)
  ]=] },
  { "transform", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, faces={{0, 1, 2}}}
    local _, high = m:transform{scale=2, rotate={90, 0, 0}, translate={0, 0, 1}}:bounds()
    assert(high.z == 3)
  ]=] },
  { "tune", [=[
    local a = vox.array{dtype="i32", length=4096}
    local function count(k, choice) k:launch({over=#a, block=choice.block}, a, #a) end
    local k, choice = vox.tune{candidates={block={64, 256}}, run=count, source=[[
      __global__ void count(int *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = i;
      }]]}
    count(k, choice)
    assert(a:get(4095) == 4095)
  ]=] },
  { "volume", [=[
    local v = vox.volume{size={3, 2, 1}, dtype="u8", spacing=2, unit="mm", data={1, 2, 3, 4, 5, 6}}
    assert(v:get(0, 1, 0) == 4)
  ]=] },
  { "voxelize", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                       faces={{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}}
    assert(m:voxelize{resolution=4}:count() == 10)
  ]=] },
  { "watershed", [=[
    local relief = vox.volume{size={6, 1, 1}, data={0, 2, 9, 3, 2, 1}}
    local markers = vox.volume{size={6, 1, 1}, dtype="u32", data={7, 0, 0, 0, 0, 8}}
    assert(table.concat(relief:watershed{markers=markers}:totable(), " ") == "7 7 7 8 8 8")
  ]=] },
  { "weld", [=[
    local m = vox.mesh{vertices={{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 0, 0}}, faces={{0, 3, 2}}}
    assert(m:weld().vertex_count == 3)
  ]=] },
  { "where", [=[
    local t = vox.table({{n=4}, {n=9}}):where(function(row) return row.n > 5 end)
    assert(#t == 1 and t[1].n == 9)
  ]=] },
  { "with", [=[
    local v = vox.volume{size={8, 8, 8}}:with{spacing=19.5, unit="um"}
    assert(v.spacing.x == 19.5)
  ]=] },
  { "write", [=[
    local v = vox.volume{size={4, 3, 2}, dtype="u16", fill=7}
    v:write("sevens.npy")
    assert(vox.read("sevens.npy"):equals(v))
  ]=] },
}
