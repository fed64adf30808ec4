// Gathers the items of an array that a list names. A thread takes one word of an item.
//
// %param BYTES choice 1,2,4,8 -- of a word
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using Word = Unsigned<%(BYTES)s>;

__global__ void take(void *out, const void *in, const u64 *places, i64 count, i64 words) {
  for_each_index(count * words, [&](i64 i) {
    const i64 item = words == 1 ? i : i / words;
    ((Word *)out)[i] = ((const Word *)in)[places[item] * words + (i - item * words)];
  });
}
