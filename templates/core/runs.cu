// What sort and unique do with a sorted array, a thread to each element.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

// Flags the first of each run of equal values. NaN equals NaN here.
__global__ void mark(u8 *flags, const T *sorted, i64 count) {
  for_each_index(count, [&](i64 i) {
    flags[i] = i == 0 || (sorted[i] != sorted[i - 1] && !is_nan(sorted[i - 1]));
  });
}

// The weight of each run, from that of all the elements before each. Without those, each weighs 1.
__global__ void weigh(u64 *weights, const u64 *starts, i64 runs, const u64 *before, i64 total) {
  const auto up_to = [&](i64 run) -> u64 {
    return run == runs ? total : before ? before[starts[run]] : starts[run];
  };
  for_each_index(runs, [&](i64 i) { weights[i] = up_to(i + 1) - up_to(i); });
}

__global__ void reverse(T *values, i64 count) {
  for_each_index(count / 2, [&](i64 i) {
    const T first = values[i];
    values[i] = values[count - 1 - i];
    values[count - 1 - i] = first;
  });
}
