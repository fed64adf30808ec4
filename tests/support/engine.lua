-- What the engine's tests share.
local t = require("support.testing")
local vox = require("voxkiln")

local engine = {}

engine.ONE = { grid = 1, block = 1 }
engine.on_gpu = vox.device().kind == "cuda"

function engine.fixture(name)
  return t.tests .. "/engine/fixtures/" .. name
end

-- The kernels of one source, by entry. They cost one compile in all.
function engine.kernels(source, params)
  return setmetatable({}, {
    __index = function(kernels, entry)
      kernels[entry] = vox.kernel({ source = source, params = params, entry = entry })
      return kernels[entry]
    end,
  })
end

function engine.array(name, data)
  return vox.array({ dtype = name, [type(data) == "table" and "data" or "length"] = data })
end

-- The list of f(0) to f(count - 1).
function engine.list(count, f)
  local items = {}
  for i = 0, count - 1 do
    items[i + 1] = f(i)
  end
  return items
end

function engine.as_f32(number)
  return (string.unpack("f", string.pack("f", number)))
end

-- Runs the program in the scratch folder. It must end with `status`. Returns its output.
function engine.run(status, words)
  local command = ("cd %s && %s </dev/null"):format(t.quote(t.path()), t.command(words))
  local actual, output = t.shell(command)
  t.equal(actual, status, output)
  return output
end

-- The same, for arguments that have no spaces in them.
function engine.run_line(status, line, environment)
  local words = environment or {}
  for word in line:gmatch("%S+") do
    words[#words + 1] = word
  end
  return engine.run(status, words)
end

-- A case about the program as a whole, for the one pass where it is quickest.
function engine.plain(name, body)
  if not t.is_sanitized then
    t.once(name, body)
  end
end

-- A case for the devices of the list, such as "cpu emulate".
function engine.on(devices, name, body)
  if devices:find(vox.device().kind) then
    t.case(name, body)
  end
end

return engine
