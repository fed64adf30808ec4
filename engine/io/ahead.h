// Inflates another program's stream on several cores, a chunk on each.
//
// A chunk in the middle of a stream needs two things from what lies before it. One is the state of
// the decoder. A core gets that by finding a deflate block shortly before its chunk, and it counts
// only if the chunk before ends in the same state. The other is the window, the last 32 KiB of
// output. So the chunk is decoded twice, with two made-up windows that differ in every byte. Where
// the outputs differ, the byte is a copy from the window, and the two values tell from where.
#pragma once

#include "base/text.h"

#include <isa-l/igzip_lib.h>

enum { VK_AHEAD_CHUNK = 1 << 21 }; // compressed bytes

// Starts zeroed but for `fd`.
typedef struct {
  int fd;
  struct vk_guess *guesses;
  size_t cores;
  size_t first, count; // the chunks that are ready: from where in the file, and how many
  size_t pause;        // bytes to leave alone after them, which grows while guesses fail
} vk_ahead;

// `state` has used all of its input, up to `position` in the file. If the chunk there can be had,
// this moves the state past it and returns its bytes, which last until the next call.
// Otherwise they are none.
vk_span vk_ahead_take(vk_ahead *ahead, size_t position, struct inflate_state *state);

void vk_ahead_free(vk_ahead *ahead);
