-- Large mesh files are read in portions on all cores. One core, which reads them from the front,
-- must give the same mesh, or the same error.
local t = require("support.testing")
local vox = require("voxkiln")

local SIDE = 370 -- for two whole portions of faces, and a rest

local function terrain()
  local lines = {}
  for i = 0, SIDE * SIDE - 1 do
    lines[#lines + 1] = ("v %d %d %d"):format(i % SIDE, i // SIDE, i * i % 7)
  end
  for i = 1, SIDE * (SIDE - 1) do
    if i % SIDE > 0 then
      lines[#lines + 1] = ("f %d %d %d\nf %d %d %d"):format(i, i + 1, i + SIDE, i + SIDE, i + 1,
        i + SIDE + 1)
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

-- Returns what was printed.
local function agree(name)
  local script = ("vox.read(%q, {shift={0.5, 0, 0}}):write(%q)"):format(t.path(name),
    t.path("out.ply"))
  local results = {}
  for i, cores in ipairs({ 1, 3 }) do
    t.write("out.ply", "")
    local _, output = t.voxkiln({ "-e", script, OMP_NUM_THREADS = cores })
    results[i] = { output = output, mesh = t.read(t.path("out.ply")) }
  end
  t.equal(results[2].output, results[1].output, name)
  assert(results[2].mesh == results[1].mesh, name)
  return results[1].output
end

-- The text with `line` before the first one after `share` of it.
local function insert(text, share, line)
  local at = text:find("\n", math.floor(share * #text), true)
  return text:sub(1, at) .. line .. text:sub(at + 1)
end

t.once("STL and PLY, binary and text", function()
  local m = vox.read(t.write("a.obj", terrain()))
  for _, name in ipairs({ "a.stl", "a.ply", "text.stl", "text.ply" }) do
    m:write(t.path(name), { text = name:find("text") ~= nil })
    t.equal(agree(name), "")
    t.equal(vox.read(t.path("out.ply")).vertex_count, SIDE * SIDE)
  end
  local stl, at = t.read(t.path("a.stl")), 84 + 50 * 200000 + 12
  t.write("bad.stl", stl:sub(1, at) .. ("f"):pack(0 / 0) .. stl:sub(at + 5))
  t.contains(agree("bad.stl"), "triangle 200001: ", "NaN")
  local ply = t.read(t.path("text.ply"))
  t.write("blank.ply", insert(ply, 0.9, "\n"))
  t.equal(agree("blank.ply"), "")
  t.write("bad.ply", insert(ply, 0.9, "3 1 2 x\n"))
  t.contains(agree("bad.ply"), "line ", "face ")
end)

t.once("OBJ, with polygons, relative numbers and mistakes", function()
  local text = terrain()
  for _, line in ipairs({ "f 1 5 372 1481\n\n", "f -1 -2 -900\n", "f 1 2 \\\n 900\n" }) do
    t.write("a.obj", insert(text, 0.7, line))
    t.equal(agree("a.obj"), "")
  end
  t.write("a.obj", insert(text, 0.7, "f 1 2 999999\n"))
  t.contains(agree("a.obj"), "line ", "999999 is out of range")
end)
