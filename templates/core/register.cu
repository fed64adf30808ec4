// The normal equations of one Gauss-Newton step that fits a moving volume to a fixed one. Each
// sample is a voxel of the fixed volume, and has a row: how the moving value there changes with
// each parameter, then that value, 1, and the fixed value. The sums of the products of a row's
// items are all that the host needs.
//
// The moving voxels are taken as B-spline coefficients. That blurs them a little, alike at every
// fraction of a voxel, where linear blending would pull a fit toward half voxels. Samples are runs
// along x, so that loads coalesce, and the sums meet in a fixed order.
//
// %param MODEL choice TRANSLATION,RIGID,AFFINE
// %block 256
// %option one_thread
// %precompile MODEL=TRANSLATION,RIGID,AFFINE
#include "block.cuh"
#include "loops.cuh"
#include "spline.cuh"
#include "vector.cuh"

enum Model { TRANSLATION = 3, RIGID = 6, AFFINE = 12 };
constexpr int PARAMETERS = %(MODEL)s, COLUMNS = PARAMETERS + 3;
constexpr int SUMS = COLUMNS * (COLUMNS + 1) / 2 + 1;
constexpr int RUN = 32; // the same number is in lua/voxkiln/ops/grids/lib/fitting.lua

// The lower triangle by rows, and last the weight of the fixed samples, covered or not.
struct Sums {
  f32 at[SUMS];
};

// Values count as (value - mean) * scale, which keeps the digits of f32 sums. NaN is left out.
struct Image {
  const f32 *voxels;
  Size size;
  f32 mean, scale;
};

// The fixed value is about gain * moving + offset. A sample that is 1 / `strictness` off that has
// half the weight, as in Cauchy's loss; with a strictness of 0 all count alike.
struct Expected {
  f32 gain, offset, strictness;
};

struct Job {
  Expected expected;
  Image fixed, moving;
  Affine to_moving, to_frame; // from the fixed voxels; parameters act in the frame
  Vec<f32> frame_axes[3];     // in moving voxels
  i64 runs, stride;           // one run is taken from each `stride`
};

// Blurring has made up the values near the ends. Fading them out keeps the sums continuous as
// samples come and go.
__device__ f32 fade(f32 at, int length) {
  const f32 margin = fminf(2, (length - 1) / 4.f - 1);
  return clamp(fminf(at, length - 1 - at) - margin, 0.f, 1.f);
}

__device__ f32 weight_at(Vec<f32> p, Size size) {
  return fade(p.x, size.x) * fade(p.y, size.y) * fade(p.z, size.z);
}

__device__ f32 value_and_slopes(const Image &image, Vec<f64> p, Vec<f32> &slopes) {
  const Spline<f32> u(p.x), v(p.y), w(p.z);
  const Size size = image.size;
  auto held = [](int at, int length) { return clamp(at, 0, length - 1); };
  f32 planes[4], along_x[4], along_y[4];
#pragma unroll
  for (int k = 0; k < 4; k++) {
    f32 rows[4], row_slopes[4];
#pragma unroll
    for (int j = 0; j < 4; j++) {
      const f32 *row =
          image.voxels + size.index(0, held(v.first + j, size.y), held(w.first + k, size.z));
      auto read = [&](int i) { return __ldg(row + held(u.first + i, size.x)) - image.mean; };
      rows[j] = u.blend(read), row_slopes[j] = u.slope(read);
    }
    auto row = [&](int j) { return rows[j]; };
    planes[k] = v.blend(row), along_y[k] = v.slope(row);
    along_x[k] = v.blend([&](int j) { return row_slopes[j]; });
  }
  auto plane = [&](int k) { return planes[k]; };
  slopes = {w.blend([&](int k) { return along_x[k]; }), w.blend([&](int k) { return along_y[k]; }),
            w.slope(plane)};
  slopes = slopes * image.scale;
  return w.blend(plane) * image.scale;
}

// Shifts come first, and then turns about each axis, or else the matrix by rows.
__device__ void set_derivatives(f32 *row, Vec<f32> gradient, Vec<f32> p) {
#pragma unroll
  for (int i = 0; i < PARAMETERS; i++)
    row[i] = i < 3                 ? gradient[i]
             : PARAMETERS == RIGID ? cross(p, gradient)[i - 3]
                                   : gradient[i / 3 - 1] * p[i % 3];
}

__device__ void add_sample(Sums &sums, const Job &job, Vec<int> voxel) {
  const Image &fixed = job.fixed;
  const f32 target = fixed.voxels[fixed.size.index(voxel.x, voxel.y, voxel.z)];
  f32 weight = is_nan(target) ? 0 : weight_at(voxel.as<f32>(), fixed.size);
  sums.at[SUMS - 1] += weight;
  const Vec<f64> place = job.to_moving(voxel.as<f64>());
  weight *= weight_at(place.as<f32>(), job.moving.size);
  if (weight == 0)
    return;
  Vec<f32> slopes;
  const f32 value = value_and_slopes(job.moving, place, slopes);
  if (is_nan(value))
    return;
  const Vec<f32> *axes = job.frame_axes;
  f32 row[COLUMNS];
  set_derivatives(row, {dot(axes[0], slopes), dot(axes[1], slopes), dot(axes[2], slopes)},
                  job.to_frame(voxel.as<f64>()).as<f32>());
  row[PARAMETERS] = value, row[PARAMETERS + 1] = 1;
  row[PARAMETERS + 2] = (target - fixed.mean) * fixed.scale;
  const Expected &e = job.expected;
  const f32 surprise = (row[PARAMETERS + 2] - fmaf(e.gain, value, e.offset)) * e.strictness;
  weight /= fmaf(surprise, surprise, 1);
#pragma unroll
  for (int i = 0; i < COLUMNS; i++)
#pragma unroll
    for (int j = 0; j <= i; j++)
      sums.at[i * (i + 1) / 2 + j] = fmaf(weight * row[i], row[j], sums.at[i * (i + 1) / 2 + j]);
}

// Which of its `stride` runs a group gives. A regular choice could fall in step with the object.
__device__ i64 chosen_run(i64 group, i64 stride) {
  u64 bits = (group + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return group * stride + __umul64hi(bits, stride);
}

__global__ void accumulate(Sums *partial, Job job) {
  const Size size = job.fixed.size;
  const int across = divide_up(size.x, RUN);
  Sums own = {};
  for_each_index(job.runs * RUN, [&](i64 sample) {
    const i64 run = chosen_run(sample / RUN, job.stride), row = run / across;
    const int x = (run - row * across) * RUN + sample % RUN, z = row / size.y;
    if (x < size.x && z < size.z)
      add_sample(own, job, {x, int(row - i64(z) * size.y), z});
  });
  own = block_reduce(own, [](Sums a, const Sums &b) {
#pragma unroll
    for (int i = 0; i < SUMS; i++)
      a.at[i] += b.at[i];
    return a;
  });
  if (threadIdx.x == 0)
    partial[blockIdx.x] = own;
}

// A block for each sum.
__global__ void merge(f64 *totals, const Sums *partial, int count) {
  f64 own = 0;
  block_stride(count, [&](int i) { own += partial[i].at[blockIdx.x]; });
  own = block_reduce(own, [](f64 a, f64 b) { return a + b; });
  if (threadIdx.x == 0)
    totals[blockIdx.x] = own;
}
