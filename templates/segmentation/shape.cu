// The size, place and shape of each region, in one pass over the labels (see regions.cuh).
//
// Moments are summed modulo 2^64 and then moved to the region's middle, still exactly, so a small
// region far from the origin loses no digits. The surface is Crofton's estimate: each step out of
// the region along one of 13 directions adds that direction's weight.
//
// %block 256
// %block 32
// %option one_thread
// %precompile
#include "regions.cuh"

constexpr int DIRECTIONS = 13; // the second half of a 3 x 3 x 3 neighbourhood

struct Crofton {
  u32 weights[DIRECTIONS];
};

// All zero is an empty region.
struct Shape {
  u64 voxels, surface, first[3], second[6]; // xx, yy, zz, xy, yz, zx
  u32 inverted_low[3], high[3];

  template <class Add, class Raise> __device__ void take(const Shape &other, Add add, Raise raise) {
    add(voxels, other.voxels), add(surface, other.surface);
#pragma unroll
    for (int k = 0; k < 3; k++) {
      add(first[k], other.first[k]), add(second[k], other.second[k]);
      add(second[k + 3], other.second[k + 3]);
      raise(inverted_low[k], other.inverted_low[k]), raise(high[k], other.high[k]);
    }
  }
  __device__ void merge(const Shape &other) {
    take(
        other, [](u64 &a, u64 b) { a += b; }, [](u32 &a, u32 b) { a = max(a, b); });
  }
};

struct ShapeTally {
  Shape *table;
  const u32 *labels;
  const Crofton &crofton;
  int first_z; // of the labels, in their volume
  u32 row;
  Shape sums;

  __device__ void start(u32 number) { row = number, sums = {}; }

  __device__ u64 surface(u32 label, Column column, u32 matches) const {
    u64 sum = 0;
#pragma unroll
    for (int dz = 0; dz <= 1; dz++, column.z++) {
      u32 middle = dz ? column.matches(labels, label) : matches;
#pragma unroll
      for (int dx = -1; dx <= 1; dx++) {
        u32 others = dx ? column.beside(labels, label, middle, dx) : middle;
#pragma unroll
        for (int dy = -1; dy <= 1; dy++)
          if (int n = 9 * dz + 3 * dy + dx; n > 0)
            sum += u64(crofton.weights[n - 1]) *
                   __popc(matches & OWN_ROWS & ~(dy < 0 ? others << 1 : others >> dy));
      }
    }
    return sum;
  }

  __device__ void add(u32 label, Column column, u32 matches) {
    sums.surface += surface(label, column, matches);
    const u32 own = (matches & OWN_ROWS) >> 1, x = column.x, y = column.y + 1;
    const u32 z = first_z + column.z;
    if (!own)
      return;
    // The sums of the bits' numbers and of their squares, digit by digit.
    constexpr u32 DIGITS[] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000};
    u32 ks = 0, squares = 0;
#pragma unroll
    for (int a = 0; a < 5; a++) {
      ks += __popc(own & DIGITS[a]) << a;
#pragma unroll
      for (int b = 0; b <= a; b++)
        squares += __popc(own & DIGITS[a] & DIGITS[b]) << (a + b + (a != b));
    }
    const u64 n = __popc(own), xs = n * x, ys = n * y + ks, zs = n * z;
    sums.merge({n,
                0,
                {xs, ys, zs},
                {xs * x, (ys + ks) * y + squares, zs * z, ys * x, ys * z, xs * z},
                {~x, ~(y + __ffs(own) - 1), ~z},
                {x, y + 31 - __clz(own), z}});
  }

  __device__ void commit(const Shape &shape) const {
    table[row].take(
        shape, [](u64 &a, u64 b) { atomicAdd(&a, b); },
        [](u32 &a, u32 b) {
          if (!VK_ONE_THREAD || b > a) // an atomic stalls a CPU, as a load would a GPU
            atomicMax(&a, b);
        });
  }
};

__global__ void __launch_bounds__(STACK_X, 16)
    sum_shapes(Shape *table, const u32 *__restrict__ labels, int3 size, int2 slab,
               const u32 *present, const u32 *before, Crofton crofton) {
  sum_regions(labels, size, slab, {present, before}, ShapeTally{table, labels, crofton, slab.x});
}

__global__ void merge_shapes(Shape *table, const Shape *other, i64 first, i64 count) {
  merge_rows(table, other, first, count, [](Shape &a, const Shape &b) { a.merge(b); });
}

// The variances along the principal axes, highest first, by Jacobi's rotations.
__device__ void principal_variances(f64 (&diagonal)[3], f64 (&off)[3]) {
  for (int sweep = 0; sweep < 6; sweep++)
#pragma unroll
    for (int p = 0; p < 3; p++) {
      int q = (p + 1) % 3, r = (p + 2) % 3; // off[p] couples p and q
      if (fabs(off[p]) <= 1e-17 * (fabs(diagonal[p]) + fabs(diagonal[q])))
        continue;
      f64 theta = (diagonal[q] - diagonal[p]) / (2 * off[p]);
      f64 t = copysign(1.0, theta) / (fabs(theta) + sqrt(theta * theta + 1));
      f64 c = 1 / sqrt(t * t + 1), with_p = off[r], with_q = off[q];
      diagonal[p] -= t * off[p], diagonal[q] += t * off[p], off[p] = 0;
      off[r] = c * (with_p - t * with_q), off[q] = c * (t * with_p + with_q);
    }
#pragma unroll
  for (int step = 0; step < 3; step++) {
    f64 a = diagonal[step % 2], b = diagonal[step % 2 + 1];
    diagonal[step % 2] = max(a, b), diagonal[step % 2 + 1] = min(a, b);
  }
}

struct Placement {
  f64 spacing[3], origin[3], direction[3][3];
  f64 edges[3][3]; // of a voxel, turned so that edge k has no part along the axes after k
  f64 surface_unit;
};

// The lengths of the axes of the solid ellipsoid that has the region's second moments. In 2D they
// are the ellipse's, whose minor axis comes twice.
__device__ void axis_lengths(const Shape &s, const f64 (&edges)[3][3], bool is_2d,
                             f64 (&lengths)[3]) {
  f64 in_voxels[3][3], off[3], count = s.voxels, longest = 0;
#pragma unroll
  for (int p = 0; p < 3; p++) {
    auto covariance = [&](int q, u64 products) {
      u64 middle_p = s.first[p] / s.voxels, middle_q = s.first[q] / s.voxels;
      u64 rest_p = s.first[p] % s.voxels, rest_q = s.first[q] % s.voxels;
      i64 central = products - middle_p * s.first[q] - middle_q * rest_p;
      return (central - f64(rest_p) * rest_q / count) / count;
    };
    const int next = (p + 1) % 3;
    in_voxels[p][p] = covariance(p, s.second[p]);
    in_voxels[p][next] = in_voxels[next][p] = covariance(next, s.second[p + 3]);
    longest = max(longest, f64(s.high[p] - ~s.inverted_low[p]));
  }
  auto in_world = [&](int p, int q) {
    f64 sum = 0;
#pragma unroll
    for (int n = 0; n < 9; n++)
      sum += in_voxels[n / 3][n % 3] * edges[n / 3][p] * edges[n % 3][q];
    return sum;
  };
#pragma unroll
  for (int p = 0; p < 3; p++)
    lengths[p] = in_world(p, p), off[p] = in_world(p, (p + 1) % 3);
  principal_variances(lengths, off);
  if (is_2d)
    lengths[2] = lengths[1];
  bool has_wrapped = count * longest * longest / 4 >= 0x1p63;
#pragma unroll
  for (int p = 0; p < 3; p++)
    lengths[p] = has_wrapped ? NAN : sqrt((is_2d ? 16 : 20) * max(lengths[p], 0.0));
}

// Writes the columns one after another, as lib/measures.lua lists them.
__global__ void describe(f64 *columns, const Shape *table, i64 count, int3 size, Placement place) {
  block_stride(THREADS, [&](int thread) {
    i64 row = i64(blockIdx.x) * THREADS + thread, column = 1;
    if (row >= count)
      return;
    auto put = [&](f64 value) { columns[column++ * count + row] = value; };
    const Shape s = table[row];
    const bool is_2d = size.z == 1;
    f64 area = s.voxels * place.edges[0][0] * place.edges[1][1], volume = area * place.edges[2][2];
    put(s.voxels), put(volume);
    for (int k = 0; k < 3; k++) {
      f64 centroid = place.origin[k];
      for (int axis = 0; axis < 3; axis++)
        centroid += f64(s.first[axis]) / s.voxels * place.spacing[axis] * place.direction[axis][k];
      put(centroid);
    }
    for (u32 inverted : s.inverted_low)
      put(~inverted);
    for (u32 high : s.high)
      put(high);
    f64 diameter = cbrt(6 / M_PI * volume), surface = s.surface * place.surface_unit, lengths[3];
    put(is_2d ? sqrt(4 / M_PI * area) : diameter);
    put(surface), put(M_PI * diameter * diameter / surface);
    axis_lengths(s, place.edges, is_2d, lengths);
    for (f64 length : lengths)
      put(length);
    auto touches = [&](int k, u32 length) {
      return s.inverted_low[k] == ~0u || s.high[k] == length - 1;
    };
    put(touches(0, size.x) || touches(1, size.y) || (!is_2d && touches(2, size.z)));
  });
}

// The first column.
__global__ void list_labels(f64 *columns, const u32 *present, const u32 *before, i64 words) {
  block_stride(THREADS, [&](int thread) {
    i64 word = i64(blockIdx.x) * THREADS + thread;
    if (word >= words)
      return;
    f64 *next = columns + before[word];
    for (u32 bits = present[word]; bits; bits &= bits - 1)
      *next++ = 32 * word + __ffs(bits) - 1;
  });
}
