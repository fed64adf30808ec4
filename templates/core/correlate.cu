// The steps of phase correlation that lie around its Fourier transforms.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "sampling.cuh"
#include "vector.cuh"

constexpr f32 TAPER = 0.2; // of an axis at each end

// Tukey's window, with a smooth step for its cosine.
__device__ f32 window(f64 at, int length) {
  const f32 t = clamp<f32>(fmin(at + 0.5, length - 0.5 - at) / (TAPER * length), 0, 1);
  return t * t * (3 - 2 * t);
}

// Samples a volume about its mean, and fades it to 0 at its own ends, whose edges would otherwise
// match each other. NaN becomes 0.
__global__ void windowed(f32 *out, Size size, const f32 *in, Size source, Affine to_source,
                         f32 mean, f32 scale) {
  for_each_voxel(size, [&](int x, int y, int z, i64 i) {
    const Vec<f64> p = to_source({f64(x), f64(y), f64(z)});
    const f32 weight = window(p.x, source.x) * window(p.y, source.y) * window(p.z, source.z);
    const f32 value = weight > 0 ? sample_linear<f32>(in, source, p.x, p.y, p.z) : mean;
    out[i] = is_nan(value) ? 0 : (value - mean) * scale * weight;
  });
}

// `moving` becomes its cross-power with `fixed`. Dividing by the root of the magnitude sharpens the
// peak, yet does not raise the bins that blurring has emptied to the height of the others.
__global__ void cross_power(float2 *moving, const float2 *fixed, i64 count) {
  for_each_index(count, [&](i64 i) {
    const float2 a = moving[i], b = fixed[i];
    const f32 re = a.x * b.x + a.y * b.y, im = a.y * b.x - a.x * b.y;
    const f32 root = sqrtf(sqrtf(re * re + im * im));
    moving[i] = root > 0 ? make_float2(re / root, im / root) : make_float2(0, 0);
  });
}

// `best` begins as 0, and gets the greatest magnitude's key above its index, which is below 2^32.
// The peak is negative if one volume is the other's negative.
__global__ void find_peak(u64 *best, const f32 *in, i64 count) {
  u64 own = 0;
  for_each_index(count, [&](i64 i) { own = max(own, u64(to_key(fabsf(in[i]))) << 32 | u64(i)); });
  own = block_reduce(own, [](u64 a, u64 b) { return max(a, b); });
  if (threadIdx.x == 0)
    atomicMax((unsigned long long *)best, (unsigned long long)own);
}
