-- vox.map with neighbours, temporaries and several outputs.
local engine = require("support.engine")
local reference = require("support.filters")
local stream = require("support.stream")
local t = require("support.testing")
local vox = require("voxkiln")

local OFFSETS = { { 0, 0, 0 }, { -1, 0, 0 }, { 5, 0, 0 }, { 0, 1, 0 }, { 0, 0, -1 }, { 2, -3, 4 } }

-- Each neighbour has its own weight, so none can stand for another.
local WEIGHTED = "a + 2 * a[-1,0,0] + 3 * a[+5, 0] + 4 * a[0,1,0] + 5 * a[0,0,-1] + 6 * a[2,-3,4]"

local function weighted(values)
  local sum = 0
  for weight, value in ipairs(values) do
    sum = sum + weight * value
  end
  return sum
end

local function noise(size, name)
  return t.volume(size, name, function()
    return math.random(0, 99)
  end)
end

for i, border in ipairs(reference.BORDERS) do
  t.case(("neighbours see a %s border as the filters do"):format(border), function()
    local name = ({ "f32", "u8", "i16", "f64", "u16" })[i]
    local o = { border = border, value = border == "constant" and -2.5 or nil }
    -- Whole packs and a second tile, odd rows, an image, and sides shorter than the offsets.
    local sizes = { { 132, 9, 6 }, { 131, 3, 5 }, { 8, 5, 1 }, { 4, 1, 4 }, { 1, 2, 3 } }
    for _, size in ipairs(sizes) do
      local a, data = noise(size, name)
      t.equal(vox.map(WEIGHTED, { a = a }, o), reference.filter(data, size, OFFSETS, o, weighted),
        table.concat(size, " x "))
    end
  end)
end

t.case("many neighbours give a box dilation", function()
  local a, text = noise({ 12, 7, 5 }, "u8"), "m = a;"
  for _, offset in ipairs(reference.offsets({ 2, 1, 1 })) do
    text = ("%s m = max(m, a[%s]);"):format(text, table.concat(offset, ","))
  end
  local o = { radius = { 2, 1, 1 }, shape = "box" }
  assert(vox.map(text .. "m", { a = a }, { dtype = "u8" }):equals(a:dilate(o)))
end)

t.case("temporaries are computed in order, and may take an input's name", function()
  local a = t.row({ 1, 2, 3 })
  t.equal(vox.map("t = a * 2; a = t + a; t = t * t; t + a;", { a = a }), { 7, 22, 45 })
end)

t.once("a temporary is written once, however often it is used", function()
  t.equal(vox.map("t = a;" .. ("t = t + t;"):rep(60) .. "t", { a = t.row({ 1 }) }), { 2.0 ^ 60 })
end)

t.case("several outputs have their own types, and the inputs' grid", function()
  local size = { 8, 3, 5 }
  local a, left = noise(size, "u8")
  local b, right = noise(size, "f32")
  local text = "p = a + b; q = a - b + k; r = (z * 3 + y) * 8 + x"
  local q, p, r = vox.map(text, { a = a:with({ spacing = 2 }), b = b:with({ spacing = 2 }), k = 1 },
    { outputs = { "q", "p", "r" }, dtype = { "uint8", "f32", "i16" } })
  t.equal({ q.dtype, p.dtype, r.dtype, r.spacing.z }, { "u8", "f32", "i16", 2 })
  q, p, r = q:totable(), p:totable(), r:totable()
  for i = 1, #left do
    t.equal({ p[i], r[i] }, { left[i] + right[i], i - 1 })
    t.equal(q[i], math.max(left[i] - right[i] + 1, 0))
  end
end)

t.slow("streamed neighbours are those in memory, for every border", function()
  stream.compare({
    inputs = { a = stream.field({ 12, 14, 150 }), b = stream.field({ 12, 14, 150 }) },
    memory = 40000,
    code = [[
      local results = {}
      for _, border in ipairs{"nearest", "reflect", "mirror", "wrap", "constant"} do
        local o = {border=border, value=border == "constant" and 3 or nil, outputs={"p", "q"}}
        results[border], results[border .. " z"] =
          vox.map("p = a[1,-1,3] - b[0,0,-2]; q = z + a[0,0,1]", {a=a, b=b}, o)
      end
      return results
    ]],
  })
end)

t.case("a streamed volume may be thinner than the reach", function()
  local a = noise({ 4, 2, 3 }, "u8")
  local o = { border = "wrap" }
  assert(vox.map(WEIGHTED, { a = a:stream() }, o):equals(vox.map(WEIGHTED, { a = a }, o)))
end)

t.once("the shell has a file for each output, and variables may have options' names", function()
  t.row({ 1, 4, 9 }):write(t.path("a.nrrd"))
  local function read(name)
    return vox.read(t.path(name .. ".nrrd"))
  end
  engine.run(0, {
    "map",
    "p=a[1,0,0]-a;q=-a",
    "p.nrrd",
    "q.nrrd",
    "a=a.nrrd",
    "outputs=p,q",
    "dtype=u8,i8",
    "border=constant",
    "value=20",
  })
  t.equal({ read("p"), read("q"), read("q").dtype }, { { 3, 5, 11 }, { -1, -4, -9 }, "i8" })
  engine.run(0, { "map", "border==value", "m.nrrd", "border=a.nrrd", "value=4" })
  t.equal(read("m"), { 0, 1, 0 })
  t.contains(engine.run(2, { "map", "p = a; q = a", "r.nrrd", "a=a.nrrd", "outputs=p,q" }),
    "needs a file to write")
end)

t.once("mistakes in neighbours and outputs are named", function()
  local inputs = { a = t.row({ 1 }), k = 1 }
  for phrase, call in pairs({
    ["expected a whole number"] = { "a[k, 0, 0]" },
    ["up to 16777216"] = { "a[0, 0, 99999999999999999999]" },
    ["offsets along x, y and z"] = { "a[1]" },
    ["k is not a volume"] = { "k[1, 0, 0]" },
    ["t is not a volume"] = { "t = a; t[1, 0, 0]" },
    ["cannot assign to x"] = { "x = 1; a" },
    ["t is not among the inputs"] = { "t = t + 1; t" },
    ["name the results in outputs="] = { "p = a; q = a" },
    ["each statement is an assignment"] = { "p = a; p", { outputs = { "p" } } },
    ["q is never assigned"] = { "p = a", { outputs = { "p", "q" } } },
    ["one for each of the 1 outputs"] = { "a", { dtype = { "u8", "u8" } } },
    ["each dtype must be"] = { "a", { dtype = { "u9" } } },
    ["from 1 to 16 names"] = { "a", { outputs = {} } },
    ['value is for border="constant"'] = { "a[1, 0, 0]", { value = 1 } },
  }) do
    t.fails(function()
      vox.map(call[1], inputs, call[2])
    end, "neighbours_test.lua:", phrase)
  end
end)
