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

// A triangle has at most eight corners after five cuts; rounding may add a few.
struct Polygon {
  static constexpr int MOST = 12;
  Exact corners[MOST];
  int count;

  __device__ void add(Exact corner) {
    if (count < MOST)
      corners[count++] = corner;
  }
  // The part where side * (coordinate - limit) is at most 0.
  __device__ Polygon cut(int axis, f64 limit, int side) const {
    Polygon part;
    part.count = 0;
    for (int i = 0; i < count; i++) {
      Exact a = corners[i], b = corners[i + 1 < count ? i + 1 : 0];
      f64 from = side * (a[axis] - limit), to = side * (b[axis] - limit);
      if (from <= 0)
        part.add(a);
      if (from * to < 0)
        part.add(a + (b - a) * (from / (from - to)));
    }
    return part;
  }
  __device__ Polygon slab(int axis, int centre) const {
    return cut(axis, centre + 0.5, 1).cut(axis, centre - 0.5, -1);
  }
  // The signed volume between the polygon and the plane at x, where the polygon comes first.
  __device__ f64 volume_up_to(f64 x) const {
    Polygon part = cut(0, x, 1);
    f64 sum = 0;
    for (int i = 2; i < part.count; i++) {
      Exact a = part.corners[0], b = part.corners[i - 1], c = part.corners[i];
      sum += cross(c - a, b - a).x * (3 * x - a.x - b.x - c.x);
    }
    return sum / 6;
  }
};

// The first of `xs` gets all that the running sum would have brought from the voxels before it.
__device__ void add_piece(u32 *row, i64 stride, Span xs, const Polygon &piece) {
  f64 low = INFINITY, high = -INFINITY;
  for (int i = 0; i < piece.count; i++)
    low = min(low, piece.corners[i].x), high = max(high, piece.corners[i].x);
  int first = max(int(floor(low + 0.5)), 0), last = max(int(floor(high + 0.5)) + 1, 0);
  first = max(first, min(last, xs.first));
  f64 volume = piece.volume_up_to(first - 0.5);
  for (int x = first, before = 0; x <= min(last, xs.last); x++) {
    f64 through = piece.volume_up_to(x + 0.5);
    int share = rint((through - volume) * FULL);
    if (share != before)
      atomicAdd(&row[max(x - xs.first, 0) * stride], u32(share - before));
    volume = through, before = share;
  }
}

__global__ void add_faces(Frame frame, const Fixed *points, const Face *faces, const u64 *starts,
                          void *steps) {
  for_each_strip(frame, points, faces, starts, [&](Corners t, int y, Span zs) {
    bool is_beyond = min(t.a.x, min(t.b.x, t.c.x)) >> frame.bits > frame.xs.last + 1;
    if (is_beyond || edge_function(t.a, t.b, t.c.y, t.c.z) == 0)
      return;
    Polygon whole = {{frame.in_voxels(t.a), frame.in_voxels(t.b), frame.in_voxels(t.c)}, 3};
    Polygon strip = whole.slab(1, y);
    for (int z = zs.first; z <= zs.last; z++) {
      Polygon piece = strip.slab(2, z);
      if (piece.count > 2)
        add_piece((u32 *)steps + frame.row(y, z), i64(frame.size.y) * frame.size.z, frame.xs,
                  piece);
    }
  });
}

// `seen` gets bit 0 for a positive mean, bit 1 for a negative one, and both for one beyond 1. With
// both, parts overlap or disagree on what is outside, and the mean is not the share covered.
__global__ void sum_rows(f32 *voxels, i64 rows, int length, u32 *seen) {
  i64 row = thread_number();
  u32 sum = 0, signs = 0;
  for (int x = 0; row < rows && x < length; x++) {
    f32 &voxel = voxels[x * rows + row];
    sum += bit_cast<u32>(voxel);
    i64 size = abs(i64(i32(sum)));
    signs |= size <= NOISE ? 0 : size > FULL + NOISE ? 3 : i32(sum) > 0 ? 1 : 2;
    voxel = size <= NOISE ? 0 : size >= FULL - NOISE ? 1 : f32(size) / FULL;
  }
  if (signs)
    atomicOr(seen, signs);
}

// For meshes that have no exact coverage, which are sampled at several points of each voxel.
__global__ void add_sample(f32 *voxels, const u8 *inside, i64 count, f32 weight) {
  if (i64 i = thread_number(); i < count && inside[i])
    voxels[i] += weight;
}
