// The two steps of marching cubes that read the volume; cubes.cu has the others. `classify` reads
// it once, flat and with wide loads, into a bit for each voxel. `emit_vertices` then reads only the
// ends of the crossed edges, with a thread for each.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile
#include "lattice.cuh"
#include "marching.cuh"

using T = %(T)s;
using Real = Choose<(sizeof(T) < 4 || (sizeof(T) == 4 && is_float<T>)), f32, f64>;

constexpr int CLASSIFY_BYTES = 1024; // of bits, for each block

// The values that are inside, so that the loop compares in their own type. NaN is in no range.
struct Range {
  T low, high;
};

__device__ Range inside_range(f64 level, bool above) {
  T bound = saturate<T>(level), last = above ? highest<T>() : lowest<T>();
  if (above ? !(f64(bound) > level) : !(f64(bound) < level)) {
    if (bound == last)
      return {1, 0};
    if constexpr (is_float<T>)
      bound = nextafter(bound, last);
    else
      bound += above ? 1 : -1;
  }
  return above ? Range{bound, last} : Range{last, bound};
}

__global__ void classify(void *words, const T *in, i64 count, f64 level, bool above) {
  constexpr int N = sizeof(T) == 1 ? 8 : pack_length<T>();
  Range range = inside_range(level, above);
  auto is_inside = [=](T value) -> u32 { return (value >= range.low) & (value <= range.high); };
  i64 first = i64(blockIdx.x) * CLASSIFY_BYTES;
  u8 *out = (u8 *)words + sizeof(u32) + first;
  in += 8 * first, count -= 8 * first;
  if (VK_ONE_THREAD || count < 8 * CLASSIFY_BYTES)
    return block_stride(min(divide_up<i64>(count, 8), i64(CLASSIFY_BYTES)), [&](int i) {
      u32 byte = 0;
      if (8 * i + 8 <= count)
        for (int k = 0; k < 8; k++)
          byte |= is_inside(in[8 * i + k]) << k;
      else
        for (int k = 0; 8 * i + k < count; k++)
          byte |= is_inside(in[8 * i + k]) << k;
      out[i] = byte;
    });
  u32 bytes[CLASSIFY_BYTES / THREADS] = {};
#pragma unroll
  for (int step = 0; step < CLASSIFY_BYTES / THREADS; step++)
#pragma unroll
    for (int part = 0; part < 8; part += N)
      for_each_in_pack<N>([&](int k, T value) { bytes[step] |= is_inside(value) << (part + k); },
                          *(const Pack<T, N> *)(in + 8 * (step * THREADS + threadIdx.x) + part));
#pragma unroll
  for (int step = 0; step < CLASSIFY_BYTES / THREADS; step++)
    out[step * THREADS + threadIdx.x] = bytes[step];
}

struct Field {
  const T *values;
  Size size;

  __device__ Real operator()(Vec<int> p) const {
    return size.contains(p.x, p.y, p.z) ? Real(values[size.index(p.x, p.y, p.z)]) : Real(NAN);
  }
};

struct Placing {
  Affine to_world, of_normals;
  f64 level, margin, outward; // for `outward`, see normal_at
  i64 z;                      // of the voxels' first plane, if they are a slab
};

// Also leaves the numbering in `edges`, for each word that has a vertex.
template <bool WithNormals>
__device__ void emit(Point *vertices, Point *normals, Edges *edges, const u64 *offsets,
                     const u32 *active, const u32 *bits, Lattice lattice, const T *in,
                     const Placing &placing) {
  __shared__ Vec<int> starts[THREADS];
  __shared__ u16 list[WINDOW]; // a thread, a bit, an axis, and whether the voxel is inside
  u32 done = offsets[blockIdx.x];
  if (done == offsets[blockIdx.x + 1])
    return;
  Field field = {in, lattice.size};
  Real level = placing.level, margin = placing.margin;

  auto start_of = [&](int item) { return starts[item >> 8] + Vec<int>{item >> 3 & 31, 0, 0}; };
  auto step_of = [](int item) { return Vec<int>{(item & 6) == 0, item >> 1 & 1, item >> 2 & 1}; };
  auto load = [&](int i) {
    Vec<int> p = start_of(list[i]);
    return Pack<Real, 2>{field(p), field(p + step_of(list[i]))};
  };
  auto place_vertex = [&](int i, Pack<Real, 2> ends) {
    Vec<int> p = start_of(list[i]), step = step_of(list[i]);
    Real rise = ends.at[1] - ends.at[0];
    f64 t =
        isfinite(rise) && rise != 0 ? clamp((level - ends.at[0]) / rise, margin, 1 - margin) : 0.5f;
    int z = p.z + int(placing.z);
    Exact at = {p.x + (step.x ? t : 0), p.y + (step.y ? t : 0), z + (step.z ? t : 0)};
    Exact world = placing.to_world(at);
    vertices[done + i] = world.as<f32>();
    if constexpr (WithNormals)
      normals[done + i] =
          normal_at(field, p, step, t, list[i] & 1, placing.of_normals, placing.outward);
  };
  auto write_vertices = [&](int count) {
    for_each_item(count, [&](int i) { place_vertex(i, load(i)); });
    done += count;
  };
  lattice.for_each_active(bits, active, [&](int place, Word word) {
    starts[threadIdx.x] = word.start;
    Edges left = word.edges;
    auto next = [&] {
      int bit = __ffs(left.x | left.y | left.z) - 1;
      u32 own = 1u << bit, axis = left.x & own ? 0 : left.y & own ? 1 : 2;
      left.x &= ~own, left.y &= ~(axis > 0 ? own : 0), left.z &= ~(axis > 1 ? own : 0);
      return threadIdx.x << 8 | bit << 3 | axis << 1 | (WithNormals && (word.rows[0] & own));
    };
    word.edges.first = done;
    word.edges.first += block_expand(list, word.edges.count(), next, write_vertices);
    if (word.edges.x | word.edges.y | word.edges.z)
      edges[i64(blockIdx.x) * TILE + place] = word.edges;
  });
}

__global__ void __launch_bounds__(THREADS, RESIDENT)
    emit_vertices(Point *vertices, Point *, Edges *edges, const u64 *offsets, const u32 *active,
                  const u32 *bits, Lattice lattice, const T *in, Placing placing) {
  emit<false>(vertices, nullptr, edges, offsets, active, bits, lattice, in, placing);
}

__global__ void emit_with_normals(Point *vertices, Point *normals, Edges *edges, const u64 *offsets,
                                  const u32 *active, const u32 *bits, Lattice lattice, const T *in,
                                  Placing placing) {
  emit<true>(vertices, normals, edges, offsets, active, bits, lattice, in, placing);
}
