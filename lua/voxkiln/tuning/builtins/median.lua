-- The box of voxels that a block of a small median takes. Its rows are as many as make 256 columns.
---@type Tunable
return {
  template = "filters/median",
  candidates = { width = { 32, 64, 128 }, depth = { 64, 16, 32, 128 } },
  work = function(fields)
    local large, small = table.unpack(fields)
    return large:median({ radius = 1 }), small:median({ radius = 1 }), small:median({ radius = 2 })
  end,
}
