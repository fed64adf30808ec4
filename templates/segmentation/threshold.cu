// A mask of the voxels in a range, with wide loads and stores. NaN is in none.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

__global__ void threshold(u8 *mask, const T *in, i64 count, bool is_open_below, T above,
                          bool is_open_above, T at_most) {
  auto is_within = [=](T value) -> u8 {
    return (is_open_below | (value > above)) & (is_open_above | (value <= at_most));
  };
  transform(count, mask, is_within, in);
}
