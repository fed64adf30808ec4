// How high some evenly spread rows of a view are at their ends, and at their highest. A block takes
// a row.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"

struct Edges {
  float first, last, highest;
  float roughness; // the mean step from one pixel to the next
};

// So that one bad pixel does not count.
__device__ float median(float a, float b, float c) {
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

// Writes from out[first] on. `strides` lead to the next column and the next row.
__global__ void measure_edges(Edges *out, int first, const float *view, int2 detector,
                              int2 strides) {
  const float *row = view + i64(2 * blockIdx.x + 1) * detector.y / (2 * gridDim.x) * strides.y;
  auto at = [&](int column) { return row[i64(column) * strides.x]; };
  auto from = [&](int column) { return median(at(column), at(column + 1), at(column + 2)); };
  float highest = 0, steps = 0;
  block_stride(detector.x - 2, [&](int column) {
    highest = fmaxf(highest, from(column)), steps += fabsf(at(column + 1) - at(column));
  });
  steps = block_reduce(steps, [](float a, float b) { return a + b; });
  highest = block_reduce(highest, [](float a, float b) { return fmaxf(a, b); });
  if (vk::thread() == 0)
    out[first + blockIdx.x] = {from(0), from(detector.x - 3), highest, steps / (detector.x - 2)};
}
