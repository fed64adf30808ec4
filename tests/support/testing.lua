-- What test files are written with. tests/run.lua runs the cases that they declare.
local core = require("voxkiln.core")
local dtype = require("voxkiln.base.dtype")
local paths = require("voxkiln.base.paths")
local vox = require("voxkiln")

local t = { cases = {} }

t.tests = core.real_path(paths.folder(debug.getinfo(1, "S").source:sub(2)) .. "/..")
t.root = paths.folder(paths.templates)
t.program = core.real_path("/proc/self/exe")
t.is_sanitized = os.getenv("VOXKILN_TEST_PASS") == "sanitize"

-- Cases ------------------------------------------------------------------------------------------

local function declarer(kind)
  return function(name, body)
    t.cases[#t.cases + 1] = { kind = kind, name = name, body = body }
  end
end

t.case = declarer("case") -- runs on every device
t.once = declarer("once") -- has nothing to do with the device: runs on cpu only
t.slow = declarer("slow") -- many launches: the passes emulate and sanitize need --large
t.large = declarer("large") -- only with --large, on every device
t.alone = declarer("alone") -- only with --large, on cpu and cuda, while no other test runs

-- Billions of voxels, in up to 16 GiB. Without that much to spare, the kernel would kill something.
function t.huge(name, body)
  t.alone(name, function()
    local available = tonumber(t.read("/proc/meminfo"):match("MemAvailable:%s*(%d+) kB")) << 10
    if vox.device().kind == "cpu" and available < 16 << 30 then
      t.skip("needs 16 GiB of free memory")
    end
    body()
  end)
end

function t.skip(reason)
  error({ skip = reason })
end

-- For a whole scan: too slow under emulate, unless --large is on.
function t.scan(name, body)
  (vox.device().kind == "emulate" and t.large or t.case)(name, body)
end

-- CI must not pass just because NVRTC is missing.
function t.need_nvrtc()
  local can, reason = core.can_compile("sm_75")
  if not can then
    assert(not os.getenv("CI"), reason)
    t.skip(reason)
  end
end

-- The path of a file of the public test data.
function t.data(name)
  local path = (os.getenv("VOXKILN_TEST_DATA") or t.tests .. "/../../shared/data") .. "/" .. name
  return core.real_path(path) or t.skip("no test data; set VOXKILN_TEST_DATA")
end

-- Every type, but where each variant takes seconds to compile, one of each kind.
function t.dtypes()
  return t.is_sanitized and { "u8", "i64", "f32" } or dtype.names
end

-- Checks -----------------------------------------------------------------------------------------

local function fail(what, format, ...)
  error((what and what .. ": " or "") .. format:format(...), 3)
end

local function same(a, b)
  return a == b or (a ~= a and b ~= b)
end

local function as_list(value)
  local meta = getmetatable(value)
  local is_on_device = type(meta) == "table" and (meta.class == "volume" or meta.class == "array")
  return is_on_device and value:totable() or value
end

local function compare(actual, expected, agree)
  actual, expected = as_list(actual), as_list(expected)
  if type(actual) ~= "table" or type(expected) ~= "table" then
    return not agree(actual, expected) and ("got %s, expected %s"):format(actual, expected)
  elseif #actual ~= #expected then
    return ("got %d items, expected %d"):format(#actual, #expected)
  elseif #expected == 0 and (next(expected) or next(actual)) then
    return "only lists can be compared"
  end
  for i = 1, #expected do
    local difference = compare(actual[i], expected[i], agree)
    if difference then
      return ("item %d: %s"):format(i, difference)
    end
  end
end

-- Numbers, strings, lists, volumes and arrays. NaN equals NaN.
function t.equal(actual, expected, what)
  local difference = compare(actual, expected, same)
  if difference then
    fail(what, "%s", difference)
  end
end

function t.near(actual, expected, tolerance, what)
  local difference = compare(actual, expected, function(a, b)
    return same(a, b) or math.abs(a - b) <= tolerance
  end)
  if difference then
    fail(what, "%s within %g", difference, tolerance)
  end
end

-- The text must contain each of the phrases.
function t.contains(text, ...)
  for _, phrase in ipairs({ ... }) do
    if not text:find(phrase, 1, true) then
      fail(nil, "expected '%s' in: %s", phrase, text)
    end
  end
end

-- `body` must raise an error that contains each of the phrases. Returns the message.
function t.fails(body, ...)
  local ok, message = pcall(body)
  if ok then
    fail(nil, "expected an error with '%s'", table.concat({ ... }, "', '"))
  elseif type(message) == "table" and message.skip then
    error(message)
  end
  for _, phrase in ipairs({ ... }) do
    if not tostring(message):find(phrase, 1, true) then
      fail(nil, "expected '%s' in: %s", phrase, message)
    end
  end
  return message
end

-- The list of the warnings that `body` gives.
function t.warnings(body)
  local said, warn = {}, core.warn
  function core.warn(text)
    table.insert(said, text)
  end
  local ran, problem = pcall(body)
  core.warn = warn
  return ran and said or error(problem, 0)
end

-- Inputs -----------------------------------------------------------------------------------------

-- A row of voxels.
function t.row(data, name)
  return vox.volume({ size = { #data, 1, 1 }, dtype = name or "f32", data = data })
end

-- A volume of value(x, y, z), and its voxels as stored. math.random is seeded for each case.
function t.volume(size, name, value)
  local data = {}
  for z = 0, size[3] - 1 do
    for y = 0, size[2] - 1 do
      for x = 0, size[1] - 1 do
        data[#data + 1] = value(x, y, z)
      end
    end
  end
  local v = vox.volume({ size = size, dtype = name, data = data })
  return v, v:totable()
end

-- The lowest and highest value of a type that a Lua number holds exactly.
function t.limits(name)
  local info = dtype.info[name]
  if info.is_float then
    return -1e30, 1e30
  elseif info.size == 8 then
    return info.is_signed and math.mininteger or 0, math.maxinteger
  end
  local count = 1 << 8 * info.size
  return info.is_signed and -count // 2 or 0, (info.is_signed and count // 2 or count) - 1
end

-- Files and programs -----------------------------------------------------------------------------

function t.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

-- Returns the exit status, and both output streams as one text.
function t.shell(command)
  local pipe = assert(io.popen("(" .. command .. ") 2>&1", "r"))
  local output = pipe:read("a")
  local _, how, status = pipe:close()
  return how == "exit" and status or 128 + status, output
end

-- A shell command that runs this program on the device under test. `words` may also have named
-- fields, which become its environment.
function t.command(words)
  local parts = { "env", "VOXKILN_DEVICE=" .. vox.device().kind }
  for name, value in pairs(words) do
    parts[#parts + 1] = type(name) == "string" and t.quote(name .. "=" .. value) or nil
  end
  parts[#parts + 1] = t.quote(t.program)
  for _, word in ipairs(words) do
    parts[#parts + 1] = t.quote(word)
  end
  return table.concat(parts, " ")
end

function t.voxkiln(words)
  return t.shell(t.command(words) .. " </dev/null")
end

local scratch

-- A path in a folder that is empty when each case starts.
function t.path(name)
  scratch = scratch or select(2, t.shell("mktemp -d")):match("[^\n]+")
  return name and scratch .. "/" .. name or scratch
end

function t.clean_up()
  if scratch then
    t.shell("rm -rf " .. t.quote(scratch))
  end
  scratch = nil
end

function t.write(name, text)
  core.make_folders(paths.folder(t.path(name)))
  core.write_file(t.path(name), text)
  return t.path(name)
end

function t.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

return t
