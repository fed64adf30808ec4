// Voxel-driven backprojection: each voxel takes a bilinear sample of every view. A block owns
// 16 x 16 lines of voxels along z, keeps their sums in registers through all the views, and writes
// them once. gather.cuh says why that is fast.
//
// %param UPRIGHT integer 0..1 -- every detector's columns run along z
// %param PART integer 0..1 -- goes on from the sums in `out`, with some planes and rows
// %param NX integer 1..1073741824 late
// %param NY integer 1..1073741824 late
// %param NZ integer 1..1073741824 late
// %block 256
// %option one_thread sliced
// %precompile UPRIGHT=1,0 PART=0,1
#include "gather.cuh"
#include "rays.cuh"

constexpr bool PART = %(PART)s;
constexpr int SIDE = 16, DEPTH = 32;
constexpr int RESIDENT = 3; // blocks on a multiprocessor; with more, registers spill

struct Views {
  const float *projections;
  const Camera *cameras;
  int2 detector;
  Span rows;
  int steps, count;
  int3 corner;
  float2 places[OWN_LINES]; // of the lines, from the middle of the volume

  __device__ int2 voxel(int own) const {
    int2 place = place_line<SIDE, 4>(own);
    return {corner.x + place.x, corner.y + place.y};
  }

  __device__ static float2 from_middle(int2 voxel) {
    return {voxel.x - middle(%(NX)s), voxel.y - middle(%(NY)s)};
  }

  // The view's camera, for a z that counts from the block's first plane.
  __device__ Camera stage(int view) const {
    Camera c = cameras[view];
    float z = corner.z - middle(%(NZ)s);
    c.u.w = fmaf(c.u.z, z, c.u.w), c.v.w = fmaf(c.v.z, z, c.v.w), c.w.w = fmaf(c.w.z, z, c.w.w);
    return c;
  }

  __device__ static Line line_at(float2 place, Camera c) {
    auto at = [&](float4 row) { return fmaf(row.x, place.x, fmaf(row.y, place.y, row.w)); };
    return {at(c.u), at(c.v), at(c.w), c.u.z, c.v.z, c.w.z};
  }

  __device__ Image image(int view) const { return view_of(projections, detector, rows, view); }

  __device__ Footprint footprint(int view) const {
    Footprint footprint;
    for (int i = 0; i < 4; i++) {
      int x = min(corner.x + i % 2 * (SIDE - 1), %(NX)s - 1);
      int y = min(corner.y + i / 2 * (SIDE - 1), %(NY)s - 1);
      Line line = line_at(from_middle({x, y}), stage(view));
      footprint.include_line(line, DEPTH);
      footprint.is_bounded &= line.w > 0 && fmaf(DEPTH - 1, line.dw, line.w) > 0;
    }
    return footprint;
  }

  __device__ bool has_line(int own) const { return voxel(own).x < %(NX)s && voxel(own).y < %(NY)s; }
  __device__ Line line(int own, Camera c) const { return line_at(places[own], c); }
};

// `out` has the volume's `planes`, and `projections` the detector's `rows` of `count` views.
__global__ void __launch_bounds__(THREADS, RESIDENT)
    backproject(float *out, Span planes, const float *projections, int2 detector, Span rows,
                int count, const Camera *cameras) {
  Size volume = {%(NX)s, %(NY)s, %(NZ)s};
  if (!PART)
    planes = {0, volume.z}, rows = {0, detector.y};
  int3 block = split_block(divide_up(volume.x, SIDE), divide_up(volume.y, SIDE));
  int3 corner = {block.x * SIDE, block.y * SIDE, planes.first + block.z * DEPTH};
  Views views = {projections, cameras, detector, rows, count, min(DEPTH, planes.stop() - corner.z),
                 corner};
  for (int own = 0; own < OWN_LINES; own++) {
    float2 place = Views::from_middle(views.voxel(own));
    views.places[own] = {kept(place.x), kept(place.y)};
  }
  Sums<DEPTH, %(UPRIGHT)s, true> sums[OWN_LINES];
  for (int own = 0; PART && own < OWN_LINES; own++) {
    int2 voxel = views.voxel(own);
    // Stepped, and not indexed as below: the compiler would keep all those addresses, and spill.
    const float *sum = out + volume.index(voxel.x, voxel.y, block.z * DEPTH);
#pragma unroll
    for (int k = 0; k < DEPTH; k++, sum += i64(volume.x) * volume.y)
      sums[own].at[k] = k < views.count && views.has_line(own) ? *sum : 0;
  }
  gather(views, sums);
  for (int own = 0; own < OWN_LINES; own++) {
    int2 voxel = views.voxel(own);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      if (k < views.count && views.has_line(own))
        out[volume.index(voxel.x, voxel.y, block.z * DEPTH + k)] = sums[own].at[k];
  }
}
