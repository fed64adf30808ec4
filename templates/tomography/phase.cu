// The steps of Paganin's phase retrieval around its Fourier transforms. Each is one pass in place.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=f32
#include "block.cuh"
#include "loops.cuh"

using T = %(T)s;

__device__ void add_to(u64 *total, u32 count) {
  count = warp_reduce(count, [](u32 a, u32 b) { return a + b; });
  if (count && vk::lane() == 0)
    atomicAdd(total, u64(count));
}

// `faults` counts the values that would spoil their whole view.
__global__ void transmit(float *out, u64 *faults, const T *lines, i64 count) {
  u32 own = 0;
  auto transmission = [&](T line) {
    const float value = expf(-float(line));
    own += !isfinite(value);
    return value;
  };
  transform(count, out, transmission, lines);
  add_to(faults, own);
}

// `across` and `down` have alpha k^2 for each bin along x and y.
__global__ void damp(float2 *spectrum, int3 bins, const float *across, const float *down) {
  for_each_voxel({bins.x, bins.y, bins.z}, [&](int x, int y, int, i64 at) {
    const float gain = 1 / (1 + across[x] + down[y]);
    const float2 bin = spectrum[at];
    spectrum[at] = {bin.x * gain, bin.y * gain};
  });
}

// `opaque` counts the values below `least`, which are lost in the rounding of the transforms.
__global__ void take_logarithm(float *values, u64 *opaque, i64 count, float least) {
  u32 own = 0;
  auto line = [&](float value) {
    own += value < least;
    return -logf(fmaxf(value, least));
  };
  transform(count, values, line, values);
  add_to(opaque, own);
}
