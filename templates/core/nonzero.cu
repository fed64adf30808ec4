// Any volume as a mask: 1 where it is not 0.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

__global__ void nonzero(u8 *out, const T *in, i64 count) {
  transform(
      count, out, [](T value) { return u8((value != 0) & !is_nan(value)); }, in);
}
