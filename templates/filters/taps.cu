// A filter over any list of offsets: their weighted sum, maximum or minimum. It serves balls, very
// wide windows, and the CPU.
//
// A warp takes a stretch of one row and goes through the offsets together, so each offset costs one
// address and a few coalesced loads. A lone thread takes the whole stretch in a loop that
// vectorises.
//
// %param T  dtype
// %param OP choice SUM,MAX,MIN
// %block 256
// %option one_thread sliced
// %precompile T=f32,u8,u16,i16 OP=SUM,MAX,MIN
#include "block.cuh"
#include "border.cuh"
#include "combine.cuh"
#include "loops.cuh"
#include "pinned.cuh"

using T = %(T)s;
using Filter = Combine<T, %(OP)s>;
using Value = Filter::Value;

constexpr int STRETCH = 256, ROWS = 8; // of a block, as in lib/window.lua
constexpr int OWN = STRETCH / WARP;

// Adds the voxels of `row` from `first` on. There is no row where the constant stands for it.
__device__ void add_row(Value (&results)[OWN], const T *row, int first, bool is_unshifted,
                        int length, int border, Value outside, Filter::Real weight) {
  auto add_folded = [&](int i) {
    int x = fold(first + i * WARP, length, border);
    results[i] = Filter::add(results[i], row && x >= 0 ? Value(row[x]) : outside, weight);
  };
#if VK_ONE_THREAD
  int low = row ? clamp(-first, 0, OWN) : 0, high = row ? clamp(length - first, low, OWN) : 0;
  for (int i = 0; i < low; i++)
    add_folded(i);
  for (int i = low; i < high; i++)
    results[i] = Filter::add(results[i], row[first + i], weight);
  for (int i = high; i < min(OWN, length); i++)
    add_folded(i);
#else
  // Without a branch between them, the loads are in flight together.
  const int start = first - threadIdx.x % WARP;
  if (row && (is_unshifted || border == NEAREST || (start >= 0 && start + STRETCH <= length))) {
    row = pinned(row);
#pragma unroll
    for (int i = 0; i < OWN; i++)
      results[i] = Filter::add(results[i],
                               __ldg(row + u32(min(max(first + i * WARP, 0), length - 1))), weight);
  } else {
#pragma unroll
    for (int i = 0; i < OWN; i++)
      add_folded(i);
  }
#endif
}

// `offsets` has x, y and z for each tap. With `keeps_out`, what `out` holds takes part too.
__global__ void taps(Filter::Out *__restrict__ out, const T *__restrict__ in, int3 extent,
                     const int *offsets, const f64 *weights, int count, int border,
                     Filter::Out outside, bool keeps_out) {
  const Size size = {extent.x, extent.y, extent.z};
  const u32 across = divide_up(size.x, STRETCH);
  const int x0 = blockIdx.x % across * STRETCH + threadIdx.x % WARP;
  for (int own = threadIdx.x / WARP; own < ROWS; own += blockDim.x / WARP) {
    i64 row = i64(blockIdx.x / across) * ROWS + own;
    int y = row % size.y, z = row / size.y;
    if (z >= size.z)
      return;
    Filter::Out *target = out + row * size.x + x0;
    Value results[OWN];
    for (int i = 0; i < OWN; i++)
      results[i] = keeps_out && x0 + i * WARP < size.x ? target[i * WARP] : Filter::nothing();
    for (int tap = 0; tap < count; tap++) {
      const int *offset = offsets + 3 * tap;
      int from_y = fold(y + offset[1], size.y, border),
          from_z = fold(z + offset[2], size.z, border);
      const T *source = (from_y | from_z) < 0 ? nullptr : in + size.index(0, from_y, from_z);
      add_row(results, source, x0 + offset[0], offset[0] == 0, size.x, border, outside,
              weights ? weights[tap] : 1);
    }
    for (int i = 0; i < OWN; i++)
      if (x0 + i * WARP < size.x)
        target[i * WARP] = results[i];
  }
}
