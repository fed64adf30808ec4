// Sets every element to one bit pattern.
//
// %param BYTES choice 1,2,4,8 -- of an element
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using Element = Unsigned<%(BYTES)s>;

__global__ void fill(void *out, i64 count, i64 pattern) {
  transform(count, (Element *)out, [=] { return Element(pattern); });
}
