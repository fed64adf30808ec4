// The exact share of each voxel that a closed mesh covers, as a font rasterizer finds it for
// pixels. A thread clips its strip of a triangle to each row of voxels, and adds to each voxel how
// much more of it lies behind the piece than of the voxel before. A running sum along the rows then
// gives the mean winding number. The additions are integers, so their order does not matter.
//
// The frame's x, y and z are the volume's z, x and y, which makes the running sum's accesses
// neighbours.
//
// %block 256
// %block 128
// %option sliced
// %precompile
#include "raster.cuh"

constexpr int FULL = 1 << 24;
constexpr int NOISE = FULL >> 15; // rounding adds up to far less along a row

template <class T, class Key> __device__ void sort_three(T &a, T &b, T &c, Key key) {
  auto order = [&](T &low, T &high) {
    if (key(high) < key(low))
      exchange(low, high);
  };
  order(a, b), order(b, c), order(a, b);
}

// A triangle whose corners are in order along an axis, to be cut into slabs across that axis.
template <int AXIS> struct Sorted {
  Exact a, b, c;

  __device__ Sorted(Exact p, Exact q, Exact r) : a(p), b(q), c(r) {
    sort_three(a, b, c, [](Exact corner) { return corner[AXIS]; });
  }
  // The point of an edge at `place`, or else the end that is nearer to that.
  __device__ static Exact on_edge(Exact from, Exact to, f64 place, bool is_last) {
    if (is_last ? place >= to[AXIS] : place <= from[AXIS])
      return is_last ? to : from;
    if (place <= from[AXIS] || place >= to[AXIS])
      return is_last ? from : to;
    return along(from, to - from, (place - from[AXIS]) / (to[AXIS] - from[AXIS]));
  }
  // The part in a layer of voxels always has five corners here, of which some may coincide. So they
  // stay in registers.
  __device__ void slab(int centre, Exact (&corners)[5]) const {
    f64 low = centre - 0.5, high = centre + 0.5;
    bool is_below = b[AXIS]<low, is_above = b[AXIS]> high;
    corners[0] = on_edge(a, c, low, false);
    corners[1] = on_edge(is_below ? b : a, is_below ? c : b, low, false);
    corners[3] = on_edge(is_above ? a : b, is_above ? b : c, high, true);
    corners[2] = is_below ? corners[1] : is_above ? corners[3] : b;
    corners[4] = on_edge(a, c, high, true);
  }
};

// Seen along x.
__device__ f64 area_of(Exact a, Exact b, Exact c) {
  return fabs(cross(b - a, c - a).x) / 2;
}

// A triangle, as far as the volume behind it depends on it.
struct Wedge {
  f64 low, middle, high, area;

  __device__ Wedge(Exact a, Exact b, Exact c)
      : low(a.x), middle(b.x), high(c.x), area(area_of(a, b, c)) {
    sort_three(low, middle, high, [](f64 x) { return x; });
  }
  // The volume between the triangle and the plane at x, where the triangle comes first. The plane
  // cuts off a tetrahedron at one corner.
  __device__ f64 volume_up_to(f64 x) const {
    bool is_past = x > middle;
    f64 tip = is_past ? high - x : x - low, side = is_past ? high - middle : middle - low;
    f64 sum = is_past ? (x - low) + (x - middle) + (x - high) : 0;
    if (tip > 0 && area > 0)
      sum += tip * tip * tip / (side * (high - low));
    return sum * area * (1. / 3);
  }
};

// The first of `xs` gets all that the running sum would have brought from the voxels before it.
__device__ void add_piece(u32 *row, i64 stride, Span xs, const Exact (&piece)[5], f64 full) {
  const Wedge a(piece[0], piece[1], piece[2]), b(piece[0], piece[2], piece[3]),
      c(piece[0], piece[3], piece[4]);
  f64 low = min(a.low, c.low), high = max(a.high, c.high), volume = 0;
  int first = max(int(floor(low + 0.5)), 0), last = max(int(floor(high + 0.5)) + 1, 0);
  first = max(first, min(last, xs.first));
  for (int x = first - (low < first - 0.5), before = 0; x <= min(last, xs.last); x++) {
    f64 through = a.volume_up_to(x + 0.5) + b.volume_up_to(x + 0.5) + c.volume_up_to(x + 0.5);
    int share = x < first ? 0 : int(rint((through - volume) * full));
    if (share != before)
      atomicAdd(&row[max(x - xs.first, 0) * stride], u32(share - before));
    volume = through, before = share;
  }
}

__global__ void add_faces(Frame frame, const Fixed *points, const Face *faces, const u64 *starts,
                          void *steps) {
  for_each_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    bool is_beyond = min(t.a.x, min(t.b.x, t.c.x)) >> frame.bits > frame.xs.last + 1;
    i64 facing = edge_function(t.a, t.b, t.c.y, t.c.z);
    if (is_beyond || facing == 0)
      return;
    Exact strip[5], piece[5];
    Sorted<1>(frame.in_voxels(t.a), frame.in_voxels(t.b), frame.in_voxels(t.c)).slab(y, strip);
#pragma unroll 1
    for (int k = 0; k < 3; k++) {
      const Sorted<2> part(strip[0], strip[1], strip[2]);
      strip[1] = strip[2], strip[2] = strip[3], strip[3] = strip[4];
      if (area_of(part.a, part.b, part.c) == 0)
        continue;
      Span own = zs.within({int(floor(part.a.z + 0.5)), int(ceil(part.c.z - 0.5))});
      for (int z = own.first; z <= own.last; z++) {
        part.slab(z, piece);
        add_piece((u32 *)steps + frame.row(y, z), i64(frame.size.y) * frame.size.z, frame.xs, piece,
                  facing > 0 ? -FULL : FULL);
      }
    }
  });
}

// `seen` gets bit 0 for a positive mean, bit 1 for a negative one, and both for one beyond 1. With
// both, parts overlap or disagree on what is outside, and the mean is not the share covered.
__global__ void sum_rows(f32 *voxels, i64 rows, int length, u32 *seen) {
  constexpr int BATCH = 8; // loads in flight
  i64 row = thread_number();
  u32 sum = 0, signs = 0;
  for (int x = 0; row < rows && x < length; x += BATCH) {
    f32 *own = voxels + x * rows + row;
    u32 steps[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      steps[k] = x + k < length ? bit_cast<u32>(own[k * rows]) : 0;
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      sum += steps[k];
      u32 size = min(sum, -sum);
      signs |= size <= NOISE ? 0 : size > FULL + NOISE ? 3 : i32(sum) > 0 ? 1 : 2;
      if (x + k < length)
        own[k * rows] = size <= NOISE ? 0 : size >= FULL - NOISE ? 1 : f32(size) / FULL;
    }
  }
  if (signs)
    atomicOr(seen, signs);
}

// For meshes that have no exact coverage, which are sampled at several points of each voxel.
__global__ void add_sample(f32 *voxels, const u8 *inside, i64 count, f32 weight) {
  if (i64 i = thread_number(); i < count && inside[i])
    voxels[i] += weight;
}
