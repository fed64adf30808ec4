local kit = require("voxkiln.kit")
local vox = require("voxkiln")

---@param slab Slab
---@param part Volume
---@param as_voxels boolean
---@return Array
local function places_in(slab, part, as_voxels)
  local found <close> = kit.compact(part)
  local kernels = kit.kernels("core/places")
  local places = kit.array.empty(as_voxels and "u32" or "u64", #found * (as_voxels and 3 or 1))
  if #found > 0 then
    local k = as_voxels and kernels.voxels or kernels.indices
    k:launch(kit.launch.elements(#found), places, found, #found, part.size, slab.z)
  end
  return places
end

vox.operation({
  name = "nonzero",
  summary = "The places of the voxels that are not 0, in memory order.",
  description = [[
    They are u64 indices from 0 with x fastest, as NumPy's flatnonzero gives them. With
    `coordinates` they are u32, with x, y and z for each. NaN is left out.
  ]],
  inputs = { "volume|array" },
  options = {
    coordinates = { type = "boolean", default = false, help = "three numbers for each voxel" },
  },
  results = { "array" },
  stream = true,
  example = [[
    local m = vox.volume{size={2, 2, 1}, dtype="u8", data={0, 0, 1, 0}}
    assert(m:nonzero():get(0) == 2 and m:nonzero{coordinates=true}:get(1) == 1)
  ]],
  ---@param o {coordinates: boolean}
  run = function(v, o)
    if kit.class.of(v) == "array" then
      if o.coordinates then
        kit.fail("an array has no axes; make a volume of it with vox.volume{size=, data=}")
      end
      return v.length > 0 and kit.compact(v) or kit.array.empty("u64", 0)
    end
    local function run(slab, part)
      return places_in(slab, part, o.coordinates)
    end
    return kit.array.concat(kit.gather_slabs({ label = "nonzero", inputs = { v }, run = run }))
  end,
})
