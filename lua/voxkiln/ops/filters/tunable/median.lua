-- How many planes a block of a small median climbs through. Tall blocks sort fewer planes twice,
-- and short ones keep more processors busy to the end.
---@type Tunable
return {
  template = "filters/median",
  candidates = { depth = { 64, 16, 32, 128, 256 } },
  work = function(fields)
    local large, small = table.unpack(fields)
    return large:median({ radius = 1 }), small:median({ radius = 1 }), small:median({ radius = 2 })
  end,
}
