// Gives each voxel the value that a sorted list has for its label, or 0. A thread searches the list
// only when the label differs from its last one.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

__global__ void paint(T *out, const u32 *labels, i64 count, const u32 *keys, const T *values,
                      u32 length) {
  auto look_up = [&](u32 label) {
    u32 low = 0, high = length;
    while (low < high) {
      u32 middle = low + (high - low) / 2;
      if (keys[middle] < label)
        low = middle + 1;
      else
        high = middle;
    }
    return low < length && keys[low] == label ? values[low] : T(0);
  };
  const T background = length && keys[0] == 0 ? values[0] : T(0);
  u32 last = 0;
  T value = background;
  transform(
      count, out,
      [&](u32 label) {
        if (label && label != last)
          last = label, value = look_up(label);
        return label ? value : background;
      },
      labels);
}
