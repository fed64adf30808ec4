-- Streaming lies above the kit and the declarations, so it puts itself into both.
local operation = require("voxkiln.declare.operation")
local passes = require("voxkiln.kit.passes")
local pieces = require("voxkiln.stream.pieces")
local ranks = require("voxkiln.stream.ranks")
local scratch = require("voxkiln.stream.scratch")
local slabs = require("voxkiln.stream.slabs")

operation.dispatch, passes.streaming = require("voxkiln.stream.dispatch"), slabs

function passes.check_halo(work, trials)
  return require("voxkiln.stream.halo_check")(work, trials)
end

---@class Kit
local kit = require("voxkiln.kit")

kit.stream = {
  blank = require("voxkiln.stream.store").blank,
  alone = scratch.alone,
  settle = scratch.settle,
  share_out = slabs.share_out,
  common_room = slabs.common_room,
  depth = slabs.depth,
  piece_bytes = pieces.limit,
  save_piece = pieces.save,
  join_pieces = pieces.join,
}
kit.ranks = { place = ranks.place, gather = ranks.gather, first = ranks.first }
