// Photon noise. Each pixel draws from a random stream of its own, seeded by its index, so the
// result does not depend on how the work is split.
//
// %block 256
// %option one_thread
// %precompile
#include "loops.cuh"

// SplitMix64.
struct Random {
  u64 state;

  __device__ u64 bits() {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  // Strictly between 0 and 1.
  __device__ f64 uniform() { return ((bits() >> 12) + 0.5) * 0x1p-52; }
};

__device__ f64 few_photons(Random &random, f64 mean) {
  f64 count = 0, limit = exp(-mean);
  for (f64 product = random.uniform(); product > limit; product *= random.uniform())
    count++;
  return count;
}

// Hormann's transformed rejection with squeeze (1993), for a mean of 10 or more.
__device__ f64 many_photons(Random &random, f64 mean) {
  f64 b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
  f64 hat = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
  for (;;) {
    f64 u = random.uniform() - 0.5, v = random.uniform(), edge = 0.5 - fabs(u);
    f64 count = floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= squeeze)
      return count;
    if (count >= 0 && (edge >= 0.013 || v <= edge) &&
        log(v * hat / (a / (edge * edge) + b)) <= count * log(mean) - mean - lgamma(count + 1))
      return count;
  }
}

constexpr f64 NOISELESS = 1e13; // beyond this, the noise is lost in an f32

// A pixel that counts nothing is taken to have half a photon, so that its logarithm is finite.
// `first` is the index of in[0] in the whole scan.
__global__ void add_noise(float *out, const float *in, i64 first, i64 length, f64 photons, i64 seed,
                          bool as_counts) {
  u64 stream = Random{u64(seed)}.bits();
  for_each_index(length, [&](i64 i) {
    Random random = {Random{stream + u64(first + i)}.bits()};
    f64 mean = photons * exp(-f64(in[i]));
    if (!(mean < NOISELESS)) {
      out[i] = as_counts ? saturate<float>(mean) : in[i];
      return;
    }
    f64 count = mean < 10 ? few_photons(random, mean) : many_photons(random, mean);
    out[i] = as_counts ? count : log(photons / fmax(count, 0.5));
  });
}
