local kit = require("voxkiln.kit")
local t = require("support.testing")
local vox = require("voxkiln")

t.case("a scan gives the running sums, and a total beyond the element type", function()
  for _, length in ipairs({ 0, 1, 1023, 1024, 1025, 5000 }) do
    local counts, expected, sum = {}, {}, 0
    for i = 1, length do
      counts[i], expected[i] = math.random(0, 1 << 24), sum & 0xffffffff
      sum = sum + counts[i]
    end
    local a = vox.array({ dtype = "u32", data = counts })
    t.equal(kit.prefix_sum(a), sum)
    t.equal(a, expected)
  end
end)

t.scan("a scan carries its sum through a stretch of several rounds", function()
  local length = 3000001
  local a = vox.array({ dtype = "u64", length = length })
  a:fill({ value = 1 << 20 })
  t.equal(kit.prefix_sum(a), length << 20)
  for i = 0, length - 1, 9973 do
    t.equal(a:get(i), i << 20)
  end
end)

local function list(length, item)
  local items = {}
  for i = 1, length do
    items[i] = item(i)
  end
  return items
end

t.case("compaction keeps the flagged items in order, however wide they are", function()
  for _, length in ipairs({ 0, 1, 31, 1024, 1025, 9000 }) do
    for _, share in ipairs({ 0, 0.3, 1 }) do
      local places, triples = {}, {}
      local flags = list(length, function(i)
        local is_set = math.random() < share
        if is_set then
          places[#places + 1] = i - 1
          table.move({ 3 * i - 2, 3 * i - 1, 3 * i }, 1, 3, #triples + 1, triples)
        end
        return is_set and math.random(1, 9) or 0
      end)
      local all = kit.array.from_list("f32", list(3 * length, tonumber))
      local found, kept = kit.compact(kit.array.from_list("u32", flags), all)
      t.equal(found, places)
      t.equal(kept, triples)
    end
  end
  t.fails(function()
    kit.compact(kit.array.zeros("u32", 4), kit.array.zeros("f32", 6))
  end, "array of 6 f32", "each of 4 items")
end)

-- The places of the keys, from 0, in their stable order.
local function stable_order(keys, rank)
  local order = list(#keys, function(i)
    return i - 1
  end)
  table.sort(order, function(i, j)
    local a, b = rank(keys[i + 1]), rank(keys[j + 1])
    return a < b or (a == b and i < j)
  end)
  return order
end

local function check_sort(name, data, bits, rank)
  local keys = kit.array.from_list(name, data)
  data = keys:totable()
  local order = stable_order(data, rank)
  local values = kit.array.from_list(
    "u32",
    list(#data, function(i)
      return i - 1
    end)
  )
  kit.sort(keys, { values = values, bits = bits })
  t.equal(values, order, name)
  t.equal(
    keys,
    list(#data, function(i)
      return data[order[i] + 1]
    end),
    name
  )
end

t.case("a sort is stable, and puts NaN last", function()
  local odd = { 0 / 0, -(0 / 0), math.huge, -math.huge, 0, -0.0 }
  for _, length in ipairs({ 0, 1, 33, 1024, 2500 }) do
    check_sort(
      "f32",
      list(length, function()
        return odd[math.random(30)] or math.random(-50, 50) / 7
      end),
      nil,
      function(key)
        return key ~= key and math.huge or math.min(key, 1e300)
      end
    )
  end
  check_sort(
    "i8",
    list(9000, function()
      return math.random(-128, 127)
    end),
    nil,
    tonumber
  )
end)

t.case("a sort by some bits ignores the others", function()
  local data = list(1500, function()
    return math.random(0, math.maxinteger)
  end)
  check_sort("u64", data, { 32, 42 }, function(key)
    return key >> 32 & 0x7ff
  end)
  t.fails(function()
    kit.sort(kit.array.zeros("f32", 2), { bits = { 0, 7 } })
  end, "unsigned key")
end)

t.case("dot and norm sum in f64, and show NaN", function()
  local a, first = t.volume({ 50, 31, 23 }, "f32", function()
    return 1e4 + math.random()
  end)
  local b, second = t.volume(a.size, "f32", function()
    return math.random() - 0.5
  end)
  local product, squares = 0, 0
  for i = 1, #first do
    product, squares = product + first[i] * second[i], squares + first[i] ^ 2
  end
  t.near(kit.dot(a, b), product, 1e-5)
  t.near(kit.norm(a), math.sqrt(squares), 1e-6)
  t.equal(kit.norm(kit.array.from_list("f32", { 3, 4 })), 5)
  t.equal(kit.norm(kit.array.empty("f32", 0)), 0)
  t.equal(kit.norm(t.row({ 1, 0 / 0 })), 0 / 0)
  t.fails(function()
    kit.dot(a, t.row({ 1 }))
  end, "two of one size and type")
end)

t.case("a part of an array is a value of its own, which outlives the whole", function()
  local before, numbers = vox.stats().bytes_in_use, {}
  for i = 1, 200 do
    numbers[i] = i
  end
  local whole = kit.array.from_list("u32", numbers)
  local shared, copied = kit.array.part(whole, "u32", 256, 70), kit.array.part(whole, "u16", 4, 3)
  local inner, written = kit.array.part(shared, "u32", 256, 2), kit.array.part(whole, "u32", 256, 2)
  written:set(0, 7)
  t.equal({ written:get(0), written:get(1), whole:get(64) }, { 7, 66, 65 })
  whole:set(64, 9)
  t.fails(function()
    kit.array.part(whole, "u32", 512, 73)
  end, "do not fit an array of 800 bytes")
  whole:free()
  t.equal({ #shared, shared:get(0), copied:totable() }, { 70, 65, { 2, 0, 3 } })
  shared:free()
  t.equal(inner:totable(), { 129, 130 })
  for _, a in ipairs({ copied, inner, written }) do
    a:free()
  end
  assert(vox.stats().bytes_in_use <= before)
end)
