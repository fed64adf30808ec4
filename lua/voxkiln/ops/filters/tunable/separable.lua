-- How many planes a block of a Gaussian or a box filter climbs through. Tall blocks read less
-- twice, and short ones share the work out more evenly.
---@type Tunable
return {
  template = "filters/separable",
  candidates = { planes_per_radius = { 32, 8, 16, 64 }, blocks_per_processor = { 2, 4, 8 } },
  work = function(fields)
    local large, small = table.unpack(fields)
    return large:gaussian({ sigma = 1 }),
      large:gaussian({ sigma = 2 }),
      large:dilate({ radius = 2 }),
      small:gaussian({ sigma = 1 }),
      small:gaussian({ sigma = 2 })
  end,
}
