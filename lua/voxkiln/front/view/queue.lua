-- Answers the requests that wait, quick ones first, and drops those that nobody wants any more.
local errors = require("voxkiln.base.errors")
local query = require("voxkiln.front.view.query")

local queue = {}

local TEXT = "text/plain; charset=utf-8"
local SLOW = {}
for name in ("bounds frame locate objects pick retype"):gmatch("%S+") do
  SLOW[name] = true
end

---@class Queue
---@field server WebServer
---@field respond fun(request: WebRequest, pause: Pause): string, string
---@field waiting WebRequest[]
---@field latest table<string, integer> for each pane of each tab, the id of its last request
local Queue = {}
Queue.__index = Queue

---@param server WebServer
---@param respond fun(request: WebRequest, pause: Pause): string, string the type and the body
---@return Queue
function queue.new(server, respond)
  return setmetatable({ server = server, respond = respond, waiting = {}, latest = {} }, Queue)
end

---@param seconds number to wait for one
function Queue:fill(seconds)
  for _, request in ipairs(self.server:take(seconds)) do
    table.insert(self.waiting, request)
    if request.query.pane then
      self.latest[request.query.pane] = request.id
    end
  end
end

---@param request WebRequest
function Queue:drop_if_stale(request)
  local pane = request.query.pane
  if pane and self.latest[pane] ~= request.id or not self.server:is_open(request.id) then
    query.refuse(204, "")
  end
end

---@return WebRequest?
function Queue:next_quick()
  for i, request in ipairs(self.waiting) do
    if not SLOW[request.name] then
      return table.remove(self.waiting, i)
    end
  end
end

-- No failure but Ctrl-C goes further than the page.
---@param request WebRequest
---@param is_inner? boolean another request is paused for it
function Queue:answer(request, is_inner)
  local function pause()
    self:fill(0)
    for _ = 1, is_inner and 0 or #self.waiting do
      local quick = self:next_quick()
      if quick then
        self:answer(quick, true)
      end
    end
    self:drop_if_stale(request)
  end
  local ok, outcome, body = pcall(function()
    self:drop_if_stale(request)
    return self.respond(request, pause)
  end)
  if ok then
    self.server:answer(request.id, 200, outcome, body)
  elseif query.is_refusal(outcome) then
    local refusal = outcome --[[@as Refusal]]
    self.server:answer(request.id, refusal.status, TEXT, refusal.message)
  else
    self.server:answer(request.id, 500, TEXT, errors.bare(tostring(outcome)))
    if errors.cause(outcome) == "interrupted" then
      error(outcome, 0)
    end
  end
end

-- Answers all that has come, or that comes first within so many seconds.
---@param seconds number
function Queue:serve(seconds)
  self:fill(self.waiting[1] and 0 or seconds)
  while self.waiting[1] do
    self:answer(self:next_quick() or table.remove(self.waiting, 1))
  end
  self.latest = {}
end

return queue
