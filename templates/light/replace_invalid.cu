// Replaces each invalid voxel by the median of its valid neighbours. They are rare, so this is a
// copy with an insertion sort on the side.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

using T = %(T)s;

__global__ void replace(T *__restrict__ out, const T *__restrict__ in, int3 extent, bool has_marker,
                        T marker) {
  const Size size = {extent.x, extent.y, extent.z};
  auto is_valid = [=](T value) { return isfinite(f64(value)) && !(has_marker && value == marker); };
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    T own = in[i], sorted[26];
    int count = 0;
    for (int n = 0; n < 27 && !is_valid(own); n++) {
      int a = x + n % 3 - 1, b = y + n / 3 % 3 - 1, c = z + n / 9 - 1;
      T value = size.contains(a, b, c) ? in[size.index(a, b, c)] : own;
      if (!is_valid(value))
        continue;
      int place = count++;
      for (; place > 0 && sorted[place - 1] > value; place--)
        sorted[place] = sorted[place - 1];
      sorted[place] = value;
    }
    out[i] = count > 0 ? sorted[(count - 1) / 2] : own;
  });
}
