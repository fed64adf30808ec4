-- Pixels as DEC's sixels: bands of six rows, each drawn once for every colour that it has.
local REGISTERS = 256

-- Each pixel's register, and each register's mean colour. Low bits are dropped until they suffice.
---@param p Pixels
---@return table<string, integer> register_of
---@return string definitions
local function palette(p)
  local counts = {}
  for _, row in ipairs(p.rows) do
    for color in row:gmatch("...") do
      counts[color] = (counts[color] or 0) + 1
    end
  end
  local register_of, sums
  for _, step in ipairs({ 1, 2, 3, 4, 6, 8, 12, 16, 22, 32, 43 }) do -- 43 leaves at most 6^3
    local registers = {}
    register_of, sums = {}, {}
    for color, count in pairs(counts) do
      local r, g, b = color:byte(1, 3)
      local key = (r // step) << 16 | (g // step) << 8 | b // step
      if not registers[key] then
        sums[#sums + 1], registers[key] = { 0, 0, 0, 0 }, #sums + 1
      end
      local sum = sums[registers[key]]
      sum[1], sum[2], sum[3], sum[4] =
        sum[1] + r * count, sum[2] + g * count, sum[3] + b * count, sum[4] + count
      register_of[color] = registers[key] - 1
    end
    if #sums <= REGISTERS then
      break
    end
  end
  local definitions = {}
  for i, sum in ipairs(sums) do
    local percent = 100 / 255 / sum[4]
    definitions[i] = ("#%d;2;%.0f;%.0f;%.0f"):format(i - 1, sum[1] * percent, sum[2] * percent,
      sum[3] * percent)
  end
  return register_of, table.concat(definitions)
end

-- One colour's pass over a band. `bits` has a bit for each row, the top one lowest.
---@param bits table<integer, integer>
---@param width integer
---@return string
local function pass(bits, width)
  local parts, x = {}, 1
  while x <= width do
    local value, first = bits[x], x
    repeat
      x = x + 1
    until x > width or bits[x] ~= value
    local character, count = string.char(63 + (value or 0)), x - first
    if value or x <= width then
      parts[#parts + 1] = count > 3 and "!" .. count .. character or character:rep(count)
    end
  end
  return table.concat(parts)
end

---@param p Pixels
---@return string
return function(p)
  local register_of, definitions = palette(p)
  local bands = {}
  for top = 1, p.height, 6 do
    local drawn, passes = {}, {}
    for y = top, math.min(top + 5, p.height) do
      local x, bit = 0, 1 << (y - top)
      for color in p.rows[y]:gmatch("...") do
        local bits = drawn[register_of[color]] or {}
        x = x + 1
        drawn[register_of[color]], bits[x] = bits, (bits[x] or 0) | bit
      end
    end
    for register, bits in pairs(drawn) do
      passes[#passes + 1] = "#" .. register .. pass(bits, p.width)
    end
    bands[#bands + 1] = table.concat(passes, "$")
  end
  local start = ('\27P0;1;0q"1;1;%d;%d'):format(p.width, p.height)
  return start .. definitions .. table.concat(bands, "-") .. "\27\\\n"
end
