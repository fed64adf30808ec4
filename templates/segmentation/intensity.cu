// The statistics of a second volume over each region (see regions.cuh). NaN is left out.
//
// One pass finds each region's range. A second sums the values' heights above its minimum, and
// their squares, as 128-bit integers. Those are exact for integer voxels and have 62 bits of the
// range for floats, so the results do not depend on the order, and a large mean costs no digits.
//
// %param T dtype
// %block 256
// %block 32
// %option one_thread
// %precompile
#include "regions.cuh"

using T = %(T)s;

struct Range {
  u64 count, inverted_low, high; // as keys, so that all zero is an empty range

  __device__ void merge(Range other) {
    count += other.count;
    inverted_low = max(inverted_low, other.inverted_low), high = max(high, other.high);
  }
  __device__ T least() const { return from_key<T>(~inverted_low); }
  __device__ T most() const { return from_key<T>(high); }

  // Heights are counted in these. For floats it is a power of two.
  __device__ f64 unit() const {
    int exponent = 0;
    frexp(0.5 * most() - 0.5 * least(), &exponent);
    return is_float<T> ? ldexp(1.0, max(exponent - 61, -1022)) : 1;
  }
  __device__ u64 height(T value, f64 per_unit) const {
    if constexpr (is_float<T>)
      return saturate<u64>(value * per_unit - least() * per_unit);
    else
      return u64(to_key(value)) - ~inverted_low;
  }
  // What squares are scaled by, so that the highest is about 2^62.
  __device__ f64 square_scale() const {
    int exponent = 0;
    frexp(f64(height(most(), 1 / unit())), &exponent);
    return ldexp(1.0, 62 - 2 * exponent);
  }
};

struct Wide {
  u64 low, high;

  __device__ void add(Wide other) { low += other.low, high += other.high + (low < other.low); }
  __device__ void add_atomically(Wide other) {
    u64 carried = other.high + (atomicAdd(&low, other.low) + other.low < other.low);
    if (carried)
      atomicAdd(&high, carried);
  }
  __device__ f64 real() const { return high * 0x1p64 + low; }
};

struct Heights {
  Wide sum, squares;

  __device__ void merge(Heights other) { sum.add(other.sum), squares.add(other.squares); }
};

struct Row {
  Range range;
  Heights heights;
};

struct RangeTally {
  Row *table;
  const T *values;
  Range *target, sums;

  __device__ void start(u32 row) { target = &table[row].range, sums = {}; }
  __device__ void add(u32, Column column, u32 matches) {
    u32 count = 0;
    T least = highest<T>(), most = lowest<T>();
    column.read(values, matches & OWN_ROWS, [&](int k, T value) {
      if ((matches & OWN_ROWS) >> k & 1 && !is_nan(value))
        count++, least = min(least, value), most = max(most, value);
    });
    if (count)
      sums.merge({count, ~u64(to_key(least)), to_key(most)});
  }
  __device__ void commit(Range range) const {
    atomicAdd(&target->count, range.count);
    atomicMax(&target->inverted_low, range.inverted_low), atomicMax(&target->high, range.high);
  }
};

struct HeightTally {
  Row *table;
  const T *values;
  Heights *target, sums;
  Range range;
  f64 per_unit, square_scale;

  __device__ void start(u32 row) {
    target = &table[row].heights, sums = {}, range = table[row].range;
    per_unit = 1 / range.unit(), square_scale = range.square_scale();
  }
  __device__ void add(u32, Column column, u32 matches) {
    column.read(values, matches & OWN_ROWS, [&](int k, T value) {
      if ((matches & OWN_ROWS) >> k & 1)
        add_height(range.height(value, per_unit));
    });
  }
  __device__ void add_height(u64 height) {
    sums.merge({{height}, {saturate<u64>(square_scale * height * height)}});
  }
  __device__ void commit(Heights heights) const {
    target->sum.add_atomically(heights.sum), target->squares.add_atomically(heights.squares);
  }
};

__global__ void __launch_bounds__(STACK_X, 16)
    sum_ranges(Row *table, const u32 *__restrict__ labels, int3 size, int2 slab, const u32 *present,
               const u32 *before, const T *__restrict__ values) {
  sum_regions(labels, size, slab, {present, before}, RangeTally{table, values});
}

__global__ void merge_ranges(Row *table, const Row *other, i64 first, i64 count) {
  merge_rows(table, other, first, count, [](Row &a, const Row &b) { a.range.merge(b.range); });
}

__global__ void __launch_bounds__(STACK_X, 16)
    sum_heights(Row *table, const u32 *__restrict__ labels, int3 size, int2 slab,
                const u32 *present, const u32 *before, const T *__restrict__ values) {
  sum_regions(labels, size, slab, {present, before}, HeightTally{table, values});
}

__global__ void merge_heights(Row *table, const Row *other, i64 first, i64 count) {
  merge_rows(table, other, first, count, [](Row &a, const Row &b) { a.heights.merge(b.heights); });
}

// The columns mean, std, min, max and sum, and then the last three again as integers, modulo 2^64.
__global__ void describe(f64 *columns, const Row *table, i64 count) {
  for_each_index(count, [&](i64 row) {
    const Range range = table[row].range;
    const Heights heights = table[row].heights;
    f64 least = range.count ? f64(range.least()) : NAN,
        most = range.count ? f64(range.most()) : NAN;
    f64 n = range.count, above = heights.sum.real() / n;
    f64 variance = heights.squares.real() / range.square_scale() / n - above * above;
    bool is_finite = isfinite(least) && isfinite(most);
    f64 results[] = {is_finite ? least + above * range.unit() : least + most,
                     is_finite ? sqrt(max(variance, 0.0)) * range.unit() : NAN, least, most,
                     is_finite ? n * least + heights.sum.real() * range.unit()
                     : n       ? least + most
                               : 0};
    for (int k = 0; k < 5; k++)
      columns[k * count + row] = results[k];
    u64 whole[3] = {};
    if constexpr (!is_float<T>)
      whole[0] = range.least(), whole[1] = range.most(),
      whole[2] = range.count * whole[0] + heights.sum.low;
    for (int k = 0; k < 3; k++)
      ((u64 *)columns)[(5 + k) * count + row] = whole[k];
  });
}
