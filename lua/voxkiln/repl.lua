-- What the REPL does with a line. engine/cli/repl.c does the editing.
local completion = require("voxkiln.completion")
local core = require("voxkiln.core")
local errors = require("voxkiln.errors")
local paths = require("voxkiln.paths")
local trouble = require("voxkiln.trouble")

local repl = {}

local MOST_ITEMS, DEEPEST = 24, 3

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  local meta = getmetatable(value)
  if type(value) == "string" then
    return depth == 0 and value or ("%q"):format(value):gsub("\\\n", "\\n")
  elseif type(value) ~= "table" or (type(meta) == "table" and meta.__tostring) then
    return tostring(value)
  elseif depth == DEEPEST then
    return "{...}"
  end
  local length, items, named = rawlen(value), {}, {}
  for i = 1, math.min(length, MOST_ITEMS) do
    items[i] = show(value[i], depth + 1)
  end
  for key, item in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > length then
      local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$")
      named[is_name and key or "[" .. show(key, DEEPEST) .. "]"] = item
    end
  end
  local names = errors.sorted_keys(named)
  for i = 1, math.min(#names, MOST_ITEMS - #items) do
    items[#items + 1] = names[i] .. " = " .. show(named[names[i]], depth + 1)
  end
  local hidden = length + #names - #items
  items[#items + 1] = hidden > 0 and ("... %d more"):format(hidden) or nil
  return "{" .. table.concat(items, ", ") .. "}"
end

---@param ... any
local function print_values(...)
  local shown = table.pack(...)
  if shown.n > 0 then
    _G._ = ...
    for i = 1, shown.n do
      shown[i] = show(shown[i], 0)
    end
    print(table.concat(shown, "\t"))
  end
end

local STATEMENT_WORDS = " break do for function goto if local repeat return while "

-- Of the errors from reading a text as an expression and as a statement, the one that was meant.
---@param text string
---@param as_expression string
---@param as_statement string
---@return string
local function likelier_problem(text, as_expression, as_statement)
  local is_statement = as_statement:find("<eof>$")
    or as_expression:find("<eof>'? expected")
    or STATEMENT_WORDS:find(" " .. text:match("^%s*([%w_]*)") .. " ", 1, true)
  return is_statement and not as_expression:find("<eof>$") and as_statement or as_expression
end

-- An expression's values are printed. A `local` at the start is dropped: it would be gone by the
-- next line, and people paste lines from scripts.
---@param text string
---@return function? chunk
---@return string? problem
local function compile(text)
  text = text:gsub("^\u{feff}", "")
  local topic = text:match("^%s*%?%s*([%w_.:]*)%s*$") or text:match("^%s*help%s*()$") and ""
  if topic then
    text = topic == "" and "vox.help()" or ("vox.help(%q)"):format(topic)
  end
  text = text:gsub("^%s*local%s+(function%s)", "%1"):gsub("^%s*local%s+([%w_,%s]+=)", "%1")
  local chunk, as_expression = load("return " .. text, "=stdin", "t")
  if chunk then
    return chunk
  end
  local statement, problem = load(text, "=stdin", "t")
  if statement then
    return statement
  end
  return nil,
    trouble.explain_syntax(likelier_problem(text, tostring(as_expression), tostring(problem)))
end

---@param text string
---@return "done"|"failed"|"incomplete"
function repl.evaluate(text)
  local chunk, problem = compile(text)
  if problem and problem:find("<eof>$") then
    return "incomplete"
  end
  local ok = false
  if chunk then
    ok, problem = xpcall(function()
      print_values(chunk())
      core.sync() -- so that a kernel's failure shows at the line that caused it
    end, trouble.explain)
  end
  io.stdout:flush()
  if not ok then
    io.stderr:write((tostring(problem):gsub("^stdin:1: ", "")), "\n")
  end
  return ok and "done" or "failed"
end

-- The text to insert, and then the candidates, a line each.
---@param typed string
---@return string
function repl.complete(typed)
  local insert, candidates = completion.complete(typed, _G)
  return insert .. "\n" .. table.concat(candidates, "\n") .. (#candidates > 0 and "\n" or "")
end

function repl.greet()
  core.note(("%s. Tab completes, ?name explains, Ctrl-D leaves."):format(core.version))
end

---@return string
function repl.history_file()
  local folder = paths.xdg("XDG_STATE_HOME", ".local/state")
  return folder and pcall(core.make_folders, folder) and folder .. "/history" or ""
end

return repl
