-- What the REPL does with a line. engine/cli/repl.c does the editing.
local class = require("voxkiln.base.class")
local complete = require("voxkiln.front.repl.completion")
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")
local paths = require("voxkiln.base.paths")
local summary = require("voxkiln.front.summary")
local trouble = require("voxkiln.front.trouble")

local repl = { is_interactive = false }

-- A string and a table of results are shown whole, and anything else in one line.
---@param value any
---@return string
local function show(value)
  local is_whole = type(value) == "string" or class.of(value) == "data table"
  return is_whole and tostring(value) or summary(value)
end

---@param ... any
local function print_values(...)
  local shown = table.pack(...)
  if shown.n > 0 then
    _G._ = ...
    for i = 1, shown.n do
      shown[i] = show(shown[i])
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

-- After `?`, an operation's name means the operation, and a variable's its value.
---@param topic string
---@return any
local function subject(topic)
  local value = not require("voxkiln.declare.registry").find(topic) and rawget(_G, topic)
  return type(value) ~= "string" and value or topic
end

-- An expression's values are printed. A `local` at the start is dropped: it would be gone by the
-- next line, and people paste lines from scripts.
---@param text string
---@return function? chunk
---@return string? problem
local function compile(text)
  text = text:gsub("^\u{feff}", "")
  local topic = text:match("^%s*%?%s*([%w_.:]*)%s*$")
    or text:match("^%s*([%w_.:]+)%?%s*$")
    or text:match("^%s*help%s+([%w_.:]+)%s*$")
    or text:match("^%s*help%s*()$") and ""
  if topic then
    return function()
      require("voxkiln").help(topic ~= "" and subject(topic) or nil)
    end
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
  if package.loaded["voxkiln.front.profile"] then
    require("voxkiln.front.profile").report()
  end
  return ok and "done" or "failed"
end

-- The text to insert, and then the candidates, a line each.
---@param typed string
---@return string
function repl.complete(typed)
  local insert, candidates = complete(typed, _G)
  return insert .. "\n" .. table.concat(candidates, "\n") .. (#candidates > 0 and "\n" or "")
end

local watched = {}

-- While the prompt waits for a key, it calls `attend` whenever the file has something to read.
---@param descriptor integer? nil ends that
---@param attend function?
function repl.watch(descriptor, attend)
  watched = { descriptor = descriptor, attend = attend }
end

---@return string descriptor
function repl.watched()
  return tostring(watched.descriptor or -1)
end

---@return string descriptor
function repl.attend()
  local ok, problem = xpcall(watched.attend, trouble.explain)
  if not ok and errors.cause(problem) ~= "interrupted" then
    io.stderr:write("\n", tostring(problem), "\n")
  end
  return repl.watched()
end

function repl.greet()
  repl.is_interactive = true
  core.note(("%s. Tab completes, ?name explains, Ctrl-D leaves."):format(core.version))
end

---@return string
function repl.history_file()
  local folder = paths.xdg("XDG_STATE_HOME", ".local/state")
  return folder and pcall(core.make_folders, folder) and folder .. "/history" or ""
end

return repl
