// Each element as the nearest value of another type.
//
// %param FROM dtype
// %param TO   dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using From = %(FROM)s;
using To = %(TO)s;

__global__ void convert(To *out, const From *in, i64 count) {
  transform(
      count, out, [](From value) { return saturate<To>(value); }, in);
}
