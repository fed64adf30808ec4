// Voxel-driven backprojection: each voxel takes a bilinear sample of every view. A block owns
// 16 x 16 lines of voxels along z, keeps their sums in registers through all the views, and writes
// them once. gather.cuh says why that is fast.
//
// %param UPRIGHT integer 0..1 -- every detector's columns run along z
// %param NX integer 1..1073741824 late
// %param NY integer 1..1073741824 late
// %param NZ integer 1..1073741824 late
// %option one_thread
// %precompile UPRIGHT=1,0
#include "gather.cuh"
#include "rays.cuh"

constexpr int SIDE = 16, DEPTH = 32;
constexpr int RESIDENT = 3; // blocks on a multiprocessor; with more, registers spill

struct Views {
  const float *projections;
  const Camera *cameras;
  int2 detector;
  int steps, count;
  int3 corner;

  __device__ int2 voxel(int own) const {
    int2 place = place_line<SIDE, 4>(own);
    return {corner.x + place.x, corner.y + place.y};
  }

  __device__ Line line_through(int2 voxel, int view) const {
    Camera c = cameras[view];
    float x = voxel.x - middle(%(NX)s), y = voxel.y - middle(%(NY)s), z = corner.z - middle(%(NZ)s);
    return {apply(c.u, x, y, z), apply(c.v, x, y, z), apply(c.w, x, y, z), c.u.z, c.v.z, c.w.z};
  }

  __device__ Image image(int view) const {
    return {projections + i64(view) * detector.x * detector.y, detector.x, detector.y, detector.x};
  }

  __device__ Footprint footprint(int view) const {
    Footprint footprint;
    for (int i = 0; i < 4; i++) {
      int x = min(corner.x + i % 2 * (SIDE - 1), %(NX)s - 1);
      int y = min(corner.y + i / 2 * (SIDE - 1), %(NY)s - 1);
      Line line = line_through({x, y}, view);
      footprint.include_line(line, DEPTH);
      footprint.is_bounded &= line.w > 0 && fmaf(DEPTH - 1, line.dw, line.w) > 0;
    }
    return footprint;
  }

  __device__ bool has_line(int own) const { return voxel(own).x < %(NX)s && voxel(own).y < %(NY)s; }
  __device__ Line line(int own, int view) const { return line_through(voxel(own), view); }
};

// `size` is that of the projections.
__global__ void __launch_bounds__(THREADS, RESIDENT)
    backproject(float *out, const float *projections, int3 size, const Camera *cameras) {
  Size volume = {%(NX)s, %(NY)s, %(NZ)s};
  int3 block = split_block(divide_up(volume.x, SIDE), divide_up(volume.y, SIDE));
  int3 corner = {block.x * SIDE, block.y * SIDE, block.z * DEPTH};
  Views views = {projections, cameras, {size.x, size.y}, size.z, min(DEPTH, volume.z - corner.z),
                 corner};
  Sums<DEPTH, %(UPRIGHT)s, true> sums[OWN_LINES];
  gather(views, sums);
  for (int own = 0; own < OWN_LINES; own++) {
    int2 voxel = views.voxel(own);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      if (k < views.count && views.has_line(own))
        out[volume.index(voxel.x, voxel.y, corner.z + k)] = sums[own].at[k];
  }
}
