-- What the terminal on standard output can show, and how much room it has.
local core = require("voxkiln.core")
local errors = require("voxkiln.base.errors")

local terminal = {}

terminal.METHODS = { "kitty", "iterm", "sixel", "blocks", "text" }

-- A character's size in pixels, where the terminal does not tell. It errs on the small side.
local CELL = { 8, 16 }

-- A picture of one pixel that kitty's protocol checks but does not show, then a cell's size.
local QUESTION = "\27_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\27\\\27[16t"

---@param name string
---@return string
local function variable(name)
  return os.getenv(name) or ""
end

---@type string?
local answer

-- A multiplexer may claim what the terminal around it lacks. The others would print the question.
---@return boolean
local function is_indirect()
  local term = variable("TERM")
  return variable("TMUX") .. variable("STY") ~= ""
    or term:find("^screen") ~= nil
    or term:find("^tmux") ~= nil
    or term == "linux"
    or variable("TERM_PROGRAM") == "Apple_Terminal"
end

---@return string
local function detect()
  if not core.terminal_size() or variable("NO_COLOR") ~= "" or variable("TERM") == "dumb" then
    return "text"
  elseif is_indirect() then
    return "blocks"
  elseif
    variable("LC_TERMINAL") == "iTerm2"
    or variable("TERM_PROGRAM") == "iTerm.app"
    or variable("TERM_PROGRAM") == "WezTerm"
  then
    return "iterm"
  end
  answer = answer or core.terminal_ask(QUESTION)
  local attributes = (answer or ""):match("\27%[%?%d*([%d;]*)c") or ""
  return (answer or ""):find("\27_Gi=31;OK", 1, true) and "kitty"
    or (attributes .. ";"):find(";4;") and "sixel"
    or "blocks"
end

---@class Screen
---@field method string
---@field columns integer
---@field width integer the most pixels that a picture may have
---@field height integer

-- `columns` overrides the terminal's width, and lifts the limit on the height.
---@param columns integer?
---@return Screen
function terminal.screen(columns)
  local method = variable("VOXKILN_GRAPHICS")
  if method == "" then
    method = detect()
  elseif
    not (" " .. table.concat(terminal.METHODS, " ") .. " "):find(" " .. method .. " ", 1, true)
  then
    errors.fail("VOXKILN_GRAPHICS cannot be %s; %s", method, errors.hint(method, terminal.METHODS))
  end
  local across, down, width, height = core.terminal_size()
  across, down = across or 80, down or 24
  local told_height, told_width = (answer or ""):match("\27%[6;([1-9]%d?%d?);([1-9]%d?%d?)t")
  local cell = (method == "blocks" or method == "text") and { 1, 2 }
    or told_width and { tonumber(told_width), tonumber(told_height) }
    or (width or 0) >= across and height >= down and { width // across, height // down }
    or CELL
  local rows = columns or math.max(down - 3, 2) -- for the line typed, the caption and the prompt
  columns = columns or across
  return { method = method, columns = columns, width = columns * cell[1], height = rows * cell[2] }
end

---@return boolean
function terminal.has_true_color()
  return variable("COLORTERM") == "truecolor" or variable("COLORTERM") == "24bit"
end

return terminal
