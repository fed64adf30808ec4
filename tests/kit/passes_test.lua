local engine = require("support.engine")
local kit = require("voxkiln.kit")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local SIZE = { 24, 20, 32 }

t.slow("a pass, a norm and written boxes are the same streamed and over ranks", function()
  local v = t.volume(SIZE, "f32", function()
    return math.random(-9, 9)
  end)
  stream.compare({
    inputs = { v = v },
    memory = 24 << 10,
    code = [[
      local kit = require "voxkiln.kit"
      local blurred = kit.map_slabs{label="blur", inputs={v}, halo=1, run=function(_, part)
        return part:dilate{radius=1}
      end}
      local ahead = 0
      for _, sum in ipairs(kit.gather_slabs{label="sum", inputs={v}, halo={0, 1}, memory=4,
        run=function(slab, part)
          local own <close> = kit.volume.read_planes(part, slab.skip, slab.depth)
          assert(own.grid == slab.grid and part.size.z == math.min(slab.depth + 1, 32 - slab.z))
          return own:sum()
        end}) do
        ahead = ahead + sum
      end
      local changed, part = v:copy(), vox.map("x + 9 * z", {}, {like=vox.grid{size={5, 4, 3}}})
      kit.volume.write_box(changed, {3, 2, 29}, part)
      kit.volume.write_box(changed, {19, 16, 0}, part, {first=1, count=2})
      kit.volume.write_box(changed, {0, 0, 7}, kit.volume.read_planes(v, 20, 1))
      return {blurred=blurred, ahead=ahead, changed=changed, kept=v, dot=kit.dot(v, blurred),
              norm=kit.norm(v), corner=changed:get(23, 19, 1)}]],
  })
end)

t.case(
  "a written box lands where it is told, and a volume that shared the voxels keeps them",
  function()
    for _, is_streamed in ipairs({ false, true }) do
      local v = vox.volume({ size = { 3, 2, 2 }, stream = is_streamed })
      local before = kit.volume.share(v)
      kit.volume.write_box(
        v,
        { 1, 1, 0 },
        vox.volume({ size = { 2, 1, 2 }, data = { 1, 2, 3, 4 } })
      )
      t.equal(v:load(), { 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 3, 4 })
      t.equal(before:count(), 0)
      t.equal(kit.volume.read_box(v, { 2, 1, 0 }, { 1, 1, 2 }), { 2, 4 })
      t.fails(function()
        kit.volume.read_box(v, { 2, 0, 0 }, { 2, 1, 1 })
      end, "reaches outside")
      t.fails(function()
        kit.volume.write_box(v, { 0, 0, 0 }, t.row({ 1 }, "u8"))
      end, "u8", "f32")
    end
  end
)

t.once("a mistaken pass says what is wrong", function()
  local v = vox.volume({ size = { 2, 2, 2 } })
  for phrase, job in pairs({
    ["did you mean halo?"] = { label = "a", inputs = { v }, run = print, hallo = 1 },
    ["needs label=, run="] = { label = "a", run = print },
    ["a pass over 2 planes"] = { label = "a", inputs = { v, t.row({ 1 }) }, run = print },
  }) do
    t.fails(function()
      kit.map_slabs(job)
    end, phrase)
  end
  t.fails(function()
    kit.stream.blank(v.grid, "f32"):sum()
  end, "plane 0 has not been written")
end)

engine.plain("a geometry and a transfer function reach a rank that has made none", function()
  t.write(
    "job.lua",
    [[
    local vox, kit = require "voxkiln", require "voxkiln.kit"
    local g, tf = kit.ranks.first("making", function()
      return vox.parallel{views=4, detector={8, 2}, offset=1.5}, vox.transfer{preset="labels"}
    end)
    assert(g.angles[2] == 45 and g.offset[1] == 1.5 and #g.vectors == 4 and tf.labels)
    local _, problem = pcall(kit.ranks.gather, "failing", function(rank)
      return rank == 1 and vox.volume{size={100, 100, 100}}
    end)
    assert(kit.cause(problem) == "out_of_memory", problem)
    print("done")]]
  )
  t.equal({ stream.run(2, { "--memory", "1M", "run", "job.lua" }) }, { 0, "done\n" })
end)

local function halving(o)
  return kit.solve("halving", o, function(done)
    return done + 1, 0.5 ^ (done + 1)
  end)
end

t.once("a solver stops at its tolerance, its last iteration or its callback's word", function()
  t.equal({ halving({ iterations = 9, tolerance = 0.2 }) }, { 3, { 0.5, 0.25, 0.125 } })
  t.equal({ halving({ iterations = 2 }) }, { 2, { 0.5, 0.25 } })
  local function callback(done, estimate, residual)
    return done == 1 and estimate == 1 and residual == 0.5
  end
  t.equal({ halving({ iterations = 9, callback = callback }) }, { 1, { 0.5 } })
  t.fails(function()
    kit.solve("wild", { iterations = 9 }, function(done)
      return nil, done < 2 and 1 or 0 / 0
    end)
  end, "wild diverged", "iteration 3")
end)

t.once("a solver's bar counts towards the iterations that its tolerance will take", function()
  local methods, totals = require("voxkiln.core").Progress.__index, {}
  local update = methods.update
  function methods.update(_, done, total)
    totals[done] = total
  end
  halving({ iterations = 2000, tolerance = 0.05 })
  local towards_tolerance = table.move(totals, 1, #totals, 1, {})
  halving({ iterations = 5 })
  methods.update = update
  t.equal({ towards_tolerance, totals }, { { 2000, 5, 5, 5, 5 }, { 5, 5, 5, 5, 5 } })
end)

engine.plain("warnings and failures of an operation name the line that called it", function()
  t.write(
    "mine/stubborn.lua",
    [[
    local kit = require "voxkiln.kit"
    require("voxkiln").operation{name="stubborn", inputs={}, options=kit.options.solver{},
      run=function(o)
        local _, residuals = kit.solve("stubborn", o, function() return 0, 0.5 end)
        return #residuals < 3 or kit.fail("%d is too many", #residuals)
      end}]]
  )
  t.write(
    "job.lua",
    [[local vox = require "voxkiln"
    vox.stubborn{iterations=2}
    vox.stubborn{iterations=2, tolerance=0.1}
    vox.stubborn{iterations=3}]]
  )
  t.equal(
    engine.run(1, { "run", "job.lua", VOXKILN_PATH = "mine" }),
    "voxkiln: warning: job.lua:3: stubborn: the residual is 0.5 after 2 iterations, above the "
    .. "tolerance 0.1; allow more\n"
    .. "voxkiln: job.lua:4: stubborn: 3 is too many\n  called from job.lua:4\n"
  )
end)
