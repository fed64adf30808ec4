// A libFuzzer target for the binvox reader. What it accepts must decode to the size that it states.
#include "io/mesh/binvox.h"

#undef NDEBUG
#include <assert.h>

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  vk_binvox binvox;
  vk_error error;
  if (vk_binvox_open((vk_span){bytes, size}, &binvox, &error)) {
    uint8_t piece[300];
    size_t total = 0;
    for (size_t count; (count = vk_binvox_decode(&binvox, piece, sizeof piece)) > 0;)
      total += count;
    assert(total == binvox.sides[0] * binvox.sides[1] * binvox.sides[2]);
  }
  return 0;
}
