-- lua5.4 tests/layers.lua ROOT FILE...
--
-- Holds the files under ROOT, which is lua/voxkiln, to the rules in docs/architecture.md.
local LAYERS = { "base", "values", "declare", "kit", "stream", "io", "ops", "front" }
-- These families are the interface itself to the engine, its values and its files.
local MAY_GO_BELOW_THE_KIT = { core = true, io = true, values = true }

local HEIGHT = { core = 0 }
for height, name in ipairs(LAYERS) do
  HEIGHT[name] = height
end

local root, problems = arg[1], 0

-- The text with its comments and long strings blanked, so that lines keep their numbers.
local function code_of(text)
  local pieces, at = {}, 1
  while true do
    local start = text:find("[-\"'[]", at)
    if not start then
      return table.concat(pieces) .. text:sub(at)
    end
    local mark, stop = text:sub(start, start), start + 1
    local blank = text:match("^%-%-%[(=*)%[.-%]%1%]()", start) and "^%-%-%[(=*)%[.-%]%1%]()"
      or text:find("^%-%-", start) and "^(%-)[^\n]*()"
      or text:find("^%[=*%[", start) and "^%[(=*)%[.-%]%1%]()"
    if blank then
      stop = select(2, text:match(blank, start))
    elseif mark == '"' or mark == "'" then
      while text:sub(stop, stop) ~= mark do
        stop = stop + (text:sub(stop, stop) == "\\" and 2 or 1)
      end
      stop = stop + 1
    end
    local token = text:sub(start, stop - 1)
    local is_name = not blank and token:find("^.[%w_.]*.?$") -- of a module or a field
    pieces[#pieces + 1] = text:sub(at, start - 1) .. (is_name and token or token:gsub("[^\n]", " "))
    at = stop
  end
end

local function exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

-- What is wrong with a file of `layer`, and of `family` if it is in one, requiring `name`.
local function fault_of_require(layer, family, name)
  local target = name:match("^voxkiln%.(%w+)")
  if name == "voxkiln" then
    return HEIGHT[layer] < HEIGHT.ops and "goes upward, to vox"
  elseif not target then
    local path = ("%s/ops/%s/%s.lua"):format(root, family, name:gsub("%.", "/"))
    return not (family and (name:find("%.$") or exists(path))) and "is not of its own family"
  elseif target == "ops" then
    return "goes into a family; use vox, or lib.NAME for its own"
  elseif not HEIGHT[target] or HEIGHT[target] > HEIGHT[layer] then
    return HEIGHT[target] and "goes upward" or "is in no layer"
  elseif family and not MAY_GO_BELOW_THE_KIT[family] and name ~= "voxkiln.kit" then
    return "is private; a family has vox and voxkiln.kit"
  end
end

local function check_requires(code, layer, family, report)
  for at, rest in code:gmatch("()%f[%w_.]require%f[^%w_]()") do
    local name = code:match("^%s*%(?%s*[\"']([%w_.]+)", rest)
    local fault = name and fault_of_require(layer, family, name)
    if fault then
      report(at, ("the require of %s %s"):format(name, fault))
    elseif not name and not code:find("function folder.require", 1, true) then
      report(at, "a require must name its module, or at least begin to")
    end
  end
  for at in code:gmatch("()%.of_family%(") do
    if not code:find("function folders.of_family", 1, true) then
      report(at, "of_family goes into a family; use vox")
    end
  end
end

-- A file may use the private fields that its own annotations declare.
local function check_fields(code, text, report)
  for _, use in ipairs({
    "()[%w_)%]]%s*[.:](_%l[%w_]*)",
    "()[%[,]%s*[\"'](_%l[%w_]*)[\"']",
    "()[{,]%s*(_%l[%w_]*) =",
  }) do
    for at, name in code:gmatch(use) do
      if not text:find("\n%-%-%-@field " .. name .. "[ ?]") then
        report(at, ("%s is the private field of a class in another file"):format(name))
      end
    end
  end
end

for i = 2, #arg do
  local path = arg[i]
  local file <close> = assert(io.open(path))
  local text, within = file:read("a"), path:sub(#root + 2)
  local code, layer = code_of(text), within:match("^(%w+)/")
  local function report(at, problem)
    problems = problems + 1
    print(("%s:%d: %s"):format(path, select(2, code:sub(1, at):gsub("\n", "")) + 1, problem))
  end
  if layer and (HEIGHT[layer] or 0) > 0 then
    check_requires(code, layer, within:match("^ops/([^/]+)/"), report)
    check_fields(code, text, report)
  elseif within ~= "init.lua" then
    report(1, "it is in no layer: " .. table.concat(LAYERS, ", "))
  end
end
os.exit(problems == 0)
