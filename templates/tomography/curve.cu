// Resamples views between a curved detector and a flat one, with a thread for each pixel of the
// result. `out` has the size `size`, and `in` has as many views of `detector` pixels.
//
// %block 256
// %option one_thread
// %precompile
#include "arc.cuh"
#include "loops.cuh"

// Sets each pixel to f(view, column, row).
template <class F>
__device__ void resample(float *out, int3 size, const float *in, int2 detector, F f) {
  for_each_voxel(Size{size.x, size.y, size.z}, [&](int column, int row, int view, i64 i) {
    out[i] = f(view_of(in, detector, {0, detector.y}, view), column, row);
  });
}

__global__ void bend(float *out, int3 size, const float *in, int2 detector, Arc arc) {
  resample(out, size, in, detector, [&](Image flat, int column, int row) {
    float2 at = arc.flat(column, row);
    return flat.sample(at.x, at.y);
  });
}

__device__ float tent(float x) {
  return fmaxf(1 - fabsf(x), 0);
}

// The exact transpose of bend. Curved pixels lie at least a flat one apart, so only the four about
// a flat pixel's ray have sampled it.
__global__ void flatten_to_transpose(float *out, int3 size, const float *in, int2 detector,
                                     Arc arc) {
  resample(out, size, in, detector, [&](Image curved, int column, int row) {
    int left = floorf(arc.curved(column, row).x);
    float sum = 0;
    for (int i = max(left, 0); i <= min(left + 1, detector.x - 1); i++) {
      int top = floorf(arc.curved(arc.flat(i, 0).x, row).y);
      for (int j = top; j <= top + 1; j++) {
        float2 at = arc.flat(i, j);
        sum += tent(at.x - column) * tent(at.y - row) * curved.at(i, j);
      }
    }
    return sum;
  });
}

// A flat pixel stands for the cube of the cosine of a curved one.
__global__ void flatten_to_backproject(float *out, int3 size, const float *in, int2 detector,
                                       Arc arc) {
  resample(out, size, in, detector, [&](Image curved, int column, int row) {
    float2 at = arc.curved(column, row);
    float cosine = arc.cosine(column);
    return curved.sample(at.x, at.y) * cosine * cosine * cosine;
  });
}

// An edge that faded to 0 would be a step for the ramp filter.
__global__ void flatten_to_filter(float *out, int3 size, const float *in, int2 detector, Arc arc) {
  resample(out, size, in, detector, [&](Image curved, int column, int row) {
    float2 at = arc.curved(column, row);
    return curved.sample_held(at.x, at.y);
  });
}
