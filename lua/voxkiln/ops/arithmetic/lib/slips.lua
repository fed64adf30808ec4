-- Warns of what is right in C, but seldom what was meant.
local kit = require("voxkiln.kit")

local slips = {}

-- The operand of a ~ whose negative result the node still carries. `a & ~m` carries none.
---@param node Node
---@param carried table<Node, Node|false>
---@return Node|false
local function complement(node, carried)
  if node.symbol == "~" then
    return not carried[node[1]] and node[1]
  elseif node.symbol == "|" or node.symbol == "&" then
    local a, b = carried[node[1]], carried[node[2]]
    return node.symbol == "|" and (a or b) or a and b
  end
  return false
end

-- What ~ is applied to, wherever its result is used as more than a pattern of bits.
---@param trees Node[]
---@param nodes Node[] each after its operands
---@return Node[]
function slips.complemented(trees, nodes)
  local carried, found = {}, {}
  local function add(users)
    for _, node in ipairs(users) do
      found[#found + 1] = carried[node] or nil
    end
  end
  for _, node in ipairs(nodes) do
    carried[node] = complement(node, carried)
    if node.symbol ~= "&" and node.symbol ~= "|" and node.symbol ~= "~" then
      add(node)
    end
  end
  add(trees)
  return found
end

-- A volume's type does not tell, so this looks at its voxels.
---@param node Node
---@param volumes Volume[]
---@return boolean
local function is_mask(node, volumes)
  if node[1] and node[1].test then
    return is_mask(node[2], volumes)
  elseif node.symbol == "&" or node.symbol == "|" then
    return is_mask(node[1], volumes) and is_mask(node[2], volumes)
  elseif node.input and node.input.dtype then
    local summary = kit.summarize(volumes[node.input.place])
    return summary.min >= 0 and summary.max <= 1
  end
  return node.operator ~= nil and node.low == 0 and node.high == 1
end

-- Warns once for a plan.
---@param plan MapPlan
---@param volumes Volume[]
function slips.check_masks(plan, volumes)
  for _, node in ipairs(plan.complemented) do
    if kit.if_possible(is_mask, node, volumes) then
      kit.warn('in "%s": as in C, ~ turns a mask into -1 and -2; invert it with !', plan.text)
      plan.complemented = {}
      return
    end
  end
end

---@param text string
---@param nodes Node[]
function slips.check_overflow(text, nodes)
  for _, node in ipairs(nodes) do
    if node.may_overflow then
      kit.warn('in "%s": what is divided or shifted right may exceed 2^117, and is then rounded; '
        .. "bound it first with & or %%", text)
      return
    end
  end
end

return slips
