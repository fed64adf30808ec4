// The exact transpose of project.cu, for the rays that march along one axis. A thread owns a line
// of voxels down one slice. In each view it visits the rays that pass within a voxel of that line,
// and shares each between the two voxels about it. The sums lie in shared memory, a bank to a
// thread, so there are no atomics and the order of addition is fixed. For most upright
// detectors a GPU has a faster way, in gaps.cuh.
//
// %param UPRIGHT integer 0..1 -- every detector's columns run down the slices
// %block 256
// %option one_thread sliced
// %precompile UPRIGHT=1,0
#include "loops.cuh"
#include "pinned.cuh"
#include "rays.cuh"

constexpr bool UPRIGHT = %(UPRIGHT)s;
constexpr int SIDE = 16, DEPTH = 32;
constexpr int SUMS = DEPTH + 3; // one before the line and two after take the spill
constexpr int APART = VK_ONE_THREAD ? 1 : THREADS; // a thread's sums
constexpr int AHEAD = 4;                           // rays whose loads are in flight together
constexpr int RESIDENT = 4; // blocks on a multiprocessor; for more, the compiler delays the loads

// Multiplies each pixel by the length of its ray's step, or by 0 if the ray has another axis.
// `weighted` has a view for each fan. `ray` is the place of the ray among rays x rays in its pixel.
// Both hold only `rows` of the detector, whose height is size.y.
__global__ void weigh(float *weighted, int3 size, Span rows, const float *projections,
                      const Fan *fans, Metric metric, int2 ray, int rays) {
  Size all = {size.x, rows.count, size.z};
  for_each_voxel(all, [&](int column, int row, int index, i64 at) {
    const Fan &fan = fans[index];
    Ray r = fan.ray(column - middle(size.x) + ray_offset(ray.x, rays),
                    rows.first + row - middle(size.y) + ray_offset(ray.y, rays));
    weighted[at] = fan.view >= 0 && fan.claims(r)
                       ? projections[all.index(column, row, fan.view)] *
                             step_length<false>(r, metric) / (rays * rays)
                       : 0;
  });
}

// A thread's voxels, by the slice's own pixels and by the slice's place from the middle one.
struct Voxels {
  float u, top, slice;
  int count;
};

// The pixels whose rays may touch the line, as left, top, right and bottom. This camera takes
// the coordinates of Voxels.
__device__ int4 find_pixels(Camera camera, Voxels line, int columns, Span rows, float2 offset) {
  Extent extent;
  int in_front = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    float u = line.u + (i & 1 ? 1 : -1), v = line.top + (i & 2 ? line.count : -1);
    float w = apply(camera.w, line.slice, u, v);
    extent.include(apply(camera.u, line.slice, u, v), apply(camera.v, line.slice, u, v), w);
    in_front += (w > 0) - (w < 0);
  }
  if (abs(in_front) < 4)
    return {0, rows.first, columns - 1, rows.stop() - 1};
  return {int(ceilf(clamp<float>(extent.left - offset.x, 0, columns))),
          int(ceilf(clamp<float>(extent.top - offset.y, rows.first, rows.stop()))),
          int(floorf(clamp<float>(extent.right - offset.x, -1, columns - 1))),
          int(floorf(clamp<float>(extent.bottom - offset.y, rows.first - 1, rows.stop() - 1)))};
}

// `t` is the place among the sums, less a half.
__device__ void deposit(float *sums, float t, float value) {
  t = fminf(fmaxf(t, -0.5f + 0x1p-24f), DEPTH + 0.5f);
  float rounded = t + ROUNDER, share = t - (rounded - ROUNDER), half = 0.5f * value;
  float *sum = sums + (__float_as_uint(rounded) - ROUNDER_BITS) * APART;
  sum[0] += fmaf(-share, value, half);
  sum[APART] += fmaf(share, value, half);
}

// An upright column's rays as one line sees them: their weight, and the `t` of deposit().
struct Crossing {
  float weight, t, step;
};

// Coefficients are moved to the line first, so that less is rounded before the large parts cancel.
// A CPU takes f64, to agree with gaps.cuh at any size.
__device__ Crossing cross_upright(Voxels line, const Fan &fan, float column, float row) {
  using Real = Choose<VK_ONE_THREAD, double, float>;
  auto moved = [&](float start, float heading, float w, float origin) {
    return fma(Real(line.slice), Real(heading), fma(-Real(origin), Real(w), Real(start)));
  };
  auto along_row = [&](Affine start, Affine heading, float origin) {
    return fma(moved(start.per_column, heading.per_column, fan.w.per_column, origin), Real(column),
               moved(start.constant, heading.constant, fan.w.constant, origin));
  };
  Real per_row = fma(Real(line.slice), Real(fan.v.per_row), Real(fan.start_v.per_row));
  float u = along_row(fan.start_u, fan.u, line.u);
  float v = fma(per_row, Real(row), along_row(fan.start_v, fan.v, line.top));
  float scale = __fdividef(1, fan.w(column, row));
  return {fmaxf(1 - fabsf(u * scale), 0), fmaf(v, scale, 0.5f), float(per_row) * scale};
}

// `rows` pixels of one detector column. `place` is the first ray's, whose value `pixel` points to.
__device__ void spread_column(float *sums, Voxels line, const Fan &fan, float2 place,
                              const float *pixel, int stride, int rows) {
  Crossing upright = cross_upright(line, fan, place.x, place.y);
  Ray first = fan.ray(place.x, place.y);
  float u = fmaf(line.slice, first.u, first.start_u), v = fmaf(line.slice, first.v, first.start_v);
  float du = fmaf(line.slice, fan.u.per_row, fan.start_u.per_row);
  float dv = fmaf(line.slice, fan.v.per_row, fan.start_v.per_row), dw = fan.w.per_row;
  auto add = [&](float k, float value) {
    if (UPRIGHT)
      return deposit(sums, fmaf(k, upright.step, upright.t), upright.weight * value);
    float scale = __fdividef(1, fmaf(k, dw, first.w));
    float weight = fmaxf(1 - fabsf(fmaf(fmaf(k, du, u), scale, -line.u)), 0);
    deposit(sums, fmaf(fmaf(k, dv, v), scale, 0.5f - line.top), weight * value);
  };
  for (int row = 0; row < rows; row += AHEAD) {
    float values[AHEAD];
#pragma unroll
    for (int i = 0; i < AHEAD; i++, pixel = pinned(pixel + stride))
      values[i] = row + i < rows ? __ldg(pixel) : 0;
#pragma unroll
    for (int i = 0; i < AHEAD; i++)
      add(float(row) + i, values[i]);
  }
}

// Adds to `out`. `shape` and `strides` are its own, in the order slice, u, v. It may be part of a
// volume: `start` has its first slice and its first v, as Voxels counts them.
__global__ void __launch_bounds__(THREADS, RESIDENT)
    spread(float *out, int3 shape, longlong3 strides, float2 start, const float *weighted,
           int3 size, Span rows, const Fan *fans, const Camera *cameras, int2 ray, int rays) {
  __shared__ float all_sums[SUMS * APART];
  float *sums = all_sums + threadIdx.x;
  int3 block = split_block(divide_up(shape.y, SIDE), divide_up(shape.x, SIDE));
  float2 offset = {ray_offset(ray.x, rays), ray_offset(ray.y, rays)};
  block_stride(THREADS, [&](int thread) {
    // A warp takes 8 x 4 lines, whose rays lie close together on the detector.
    int u = block.x * SIDE + thread % 8 + thread / 128 * 8, top = block.z * DEPTH;
    int slice = block.y * SIDE + thread / 8 % SIDE;
    if (u >= shape.y || slice >= shape.x)
      return;
    Voxels line = {float(u), top + start.y, slice + start.x, min(DEPTH, shape.z - top)};
    for (int k = 0; k < SUMS; k++)
      sums[k * APART] = 0;
    for (int index = 0; index < size.z; index++) {
      const Fan &fan = fans[index];
      int4 box = find_pixels(cameras[index], line, size.x, rows, offset);
      if (fan.view < 0 || box.y > box.w)
        continue;
      const float *row =
          weighted + Size{size.x, rows.count, size.z}.index(0, box.y - rows.first, index);
      for (int column = box.x; column <= box.z; column++) {
        float2 place = {column - middle(size.x) + offset.x, box.y - middle(size.y) + offset.y};
        spread_column(sums, line, fan, place, row + column, size.x, box.w - box.y + 1);
      }
    }
    for (int k = 0; k < line.count; k++)
      out[slice * strides.x + u * strides.y + (top + k) * strides.z] += sums[(k + 1) * APART];
  });
}

#if %(UPRIGHT)s && !VK_ONE_THREAD
#include "gaps.cuh"

// The same sums, for the scans that lib/gaps.lua finds suitable.
__global__ void __launch_bounds__(THREADS, 2)
    spread_gaps(float *out, int3 shape, longlong3 strides, float2 start, const float *weighted,
                int3 size, Span rows, const Fan *fans, const Camera *cameras, int2 ray, int rays) {
  alignas(16) __shared__ float floats[BATCH_FLOATS];
  int3 block = split_block(divide_up(shape.y, GAPS - 1), divide_up(shape.x, SLICES));
  int3 corner = {block.y * SLICES, block.x * (GAPS - 1) - 1, block.z * DEPTH};
  int2 extent = {min(SLICES, shape.x - corner.x), min(GAPS, shape.y - corner.y)};
  float2 offset = {ray_offset(ray.x, rays), ray_offset(ray.y, rays)};
  float3 origin = {corner.x + start.x, float(corner.y), corner.z + start.y};
  GapViews views = {weighted, fans, cameras, {size.x, size.y}, rows, offset, origin, extent};
  int2 own = place_gap();
  bool is_inside = own.x < extent.x && own.y < extent.y;
  float2 place = {kept(own.x), kept(own.y)};
  GapSums<DEPTH> sums;
  for_each_batch(
      floats, size.z, [&](int view) { return views.plan(view, DEPTH); },
      [&](Batch<GapPlan> batch) {
        if (is_inside)
          sums.add_batch(floats, batch, place);
      });
  int number = own.x * GAPS + own.y;
#pragma unroll
  for (int k = 0; k < DEPTH; k++)
    floats[k * THREADS + number] = sums.after[k];
  __syncthreads();
  if (!is_inside || own.y == 0)
    return;
  float *sum =
      out + (corner.x + own.x) * strides.x + (corner.y + own.y) * strides.y + corner.z * strides.z;
#pragma unroll
  for (int k = 0; k < DEPTH; k++, sum += strides.z)
    if (corner.z + k < shape.z)
      *sum += sums.before[k] + floats[k * THREADS + number - 1];
}
#endif
