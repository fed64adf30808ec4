// Takes a GPU's block through many images, of each of which it needs one window. As many windows as
// fit are copied to shared memory at once, each part by one warp, and then used with no barrier
// between them. While one block waits for its copies, the others on its multiprocessor work.
#pragma once

#include "image.cuh"
#include "loops.cuh"

constexpr int BATCH_FLOATS = 11200; // with the plans, just under 48 KiB
constexpr int PLAN_BYTES = 4096;    // for the steps that are planned together
constexpr int BAND = 32;            // columns that a warp copies
constexpr int QUAD = 4;             // columns that lie side by side in a copy
constexpr u32 ROW_BYTES = QUAD * sizeof(float);

// A window of an image. Its copy has all rows of one quad of columns, and then of the next. So it
// arrives 16 bytes at a time, and the rows about a sample are at offsets that the compiler knows.
struct alignas(16) Patch {
  const float *corner;
  int stride;
  short width, height;
  short first_column, stop_column, first_row, stop_row; // of the part that the image has
  int pitch, floats;                                    // from quad to quad, and of the whole copy

  // Where a column starts in the copy.
  __device__ int place(int column) const { return (column >> 2) * pitch + (column & 3); }
};

// The first column of the quad that has `column`.
__device__ inline float quad_start(float column) {
  return floorf(column / QUAD) * QUAD;
}

// Its row j is the image's row top + j * down. `left` starts a quad.
__device__ inline Patch patch_of(Image image, int left, int top, int width, int height, int down) {
  top -= image.held.first, width = divide_up(width, QUAD) * QUAD;
  int first_row = down > 0 ? -top : top - image.held.count + 1;
  // Twice an odd number: 16 columns of two neighbouring rows then take every bank once.
  int rows = (height + 1) / 4 * 4 + 2;
  return {image.pixels + top * image.stride + left,
          int(down * image.stride),
          short(width),
          short(height),
          short(clamp(-left, 0, width)),
          short(clamp(image.width - left, 0, width)),
          short(clamp(first_row, 0, height)),
          short(clamp(first_row + image.held.count, 0, height)),
          rows * QUAD,
          rows * width};
}

// Copies N floats of each `APART`th row among the first `count`, AT_ONCE of them at most. They are
// in place after finish_copies().
constexpr int AT_ONCE = 6;
template <int N, int APART>
__device__ void start_copies(float *to, const float *from, i64 step, int count) {
#if __CUDA_ARCH__ >= 800 // the test is in the statement, or the compiler finds each address afresh
  u32 address = __cvta_generic_to_shared(to);
#pragma unroll
  for (int row = 0; row < AT_ONCE * APART; row += APART, from += step)
    asm volatile(
        "{ .reg .pred p; setp.lt.s32 p, %2, %3;"
        "  @p cp.async.ca.shared.global [%0], [%1], %4; }" ::"r"(address + row * ROW_BYTES),
        "l"(from), "r"(row), "r"(count), "n"(N * sizeof(float)));
#else
#pragma unroll
  for (int row = 0; row < AT_ONCE * APART; row += APART, from += step)
    if (row < count)
      *(Pack<float, N> *)(to + row * QUAD) = *(const Pack<float, N> *)from;
#endif
}

__device__ inline void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// A lane copies N columns, in every `APART`th row from `row` on.
template <int N, int APART>
__device__ void copy_columns(float *copy, const Patch &patch, int column, int row) {
  if (column >= patch.width)
    return;
  copy += patch.place(column);
  int stop = column >= patch.first_column && column < patch.stop_column ? patch.stop_row : 0;
#pragma unroll 1
  for (; row < patch.first_row; row += APART)
    *(Pack<float, N> *)(copy + row * QUAD) = {};
  const float *pixel = patch.corner + column + i64(row) * patch.stride;
  i64 step = i64(APART) * patch.stride;
#pragma unroll 1
  for (int first = row; first < stop; first += AT_ONCE * APART, pixel += AT_ONCE * step)
    start_copies<N, APART>(copy + first * QUAD, pixel, step, stop - first);
#pragma unroll 1
  for (row = stop + ((row - stop) & (APART - 1)); row < patch.height; row += APART)
    *(Pack<float, N> *)(copy + row * QUAD) = {};
}

// Neighbouring lanes take 16 columns of two rows, which lie in different banks.
__device__ inline void copy_band(float *copy, Patch patch, int band) {
  int lane = vk::lane(), left = band * BAND;
  if (((size_t(patch.corner) / sizeof(float) | patch.stride | patch.stop_column) & 3) == 0)
    return copy_columns<QUAD, 4>(copy, patch, left + (lane % 4 + lane / 8 % 2 * 4) * QUAD,
                                 lane / 4 % 2 + lane / 16 * 2);
#pragma unroll 1
  for (int half = 0; half < BAND; half += 16)
    copy_columns<1, 2>(copy, patch, left + half + lane % 16, lane / 16);
}

// Copies as many of the `count` patches as fit, one after another, from floats[starts[i]] on, and
// returns how many. Each warp works that out for itself, with a patch to a lane.
template <class Plan>
__device__ int copy_batch(float *floats, int *starts, const Plan *plans, int count) {
  constexpr u32 ALL = 0xffffffff, ONE_BAND = 1 << 19; // floats and bands are summed in one word
  u32 own = 0;
  if (vk::lane() < count)
    own = plans[vk::lane()].floats + divide_up(int(plans[vk::lane()].width), BAND) * ONE_BAND;
  u32 end = own;
#pragma unroll
  for (int apart = 1; apart < 32; apart *= 2) {
    u32 earlier = __shfl_up_sync(ALL, end, apart);
    end += vk::lane() >= apart ? earlier : 0;
  }
  count = min(count, __popc(__ballot_sync(ALL, end % ONE_BAND <= BATCH_FLOATS)));
  if (count == 0) // the planner broke its promise, and the caller would never end
    __trap();
  if (threadIdx.x < 32)
    starts[threadIdx.x] = (end - own) % ONE_BAND;
#pragma unroll 1
  for (u32 band = threadIdx.x / 32;; band += THREADS / 32) {
    int index = __popc(__ballot_sync(ALL, end / ONE_BAND <= band));
    if (index >= count)
      break;
    u32 start = __shfl_sync(ALL, end - own, index);
    copy_band(floats + start % ONE_BAND, plans[index], band - start / ONE_BAND);
  }
  finish_copies();
  return count;
}

template <class Plan> struct Batch {
  const Plan *plans;
  const int *starts; // of the copies, among the floats
  int first, count;  // steps; at most 32
};

// The whole block calls use(batch) for all steps in order. planner(step) gives a step's plan: a
// Patch that fits, with whatever else `use` needs.
template <class Planner, class Use>
__device__ void for_each_batch(float *floats, int steps, Planner planner, Use use) {
  using Plan = decltype(planner(0));
  constexpr int TOGETHER = PLAN_BYTES / sizeof(Plan);
  __shared__ Plan plans[TOGETHER];
  __shared__ int starts[32];
  for (int first = 0; first < steps; first += TOGETHER) {
    int planned = min(TOGETHER, steps - first);
    if (int(threadIdx.x) < planned)
      plans[threadIdx.x] = planner(first + threadIdx.x);
    __syncthreads();
    for (int i = 0, count; i < planned; i += count) {
      count = copy_batch(floats, starts, plans + i, planned - i);
      use(Batch<Plan>{plans + i, starts, first + i, count});
      __syncthreads();
    }
  }
}
