// Rebins a helical cone-beam scan into views whose rays are parallel when seen along the axis. Each
// column of such a view comes from another position of the source, so a thread finds the two real
// views about it once, and then takes a few rows.
//
// %block 256
// %option one_thread
// %precompile
#include "arc.cuh"
#include "loops.cuh"
#include "upright.cuh"

constexpr int ROWS = 8;

struct View {
  f64 angle;
  Warp warp; // from the tangents of a ray's angles across and up
};

struct Rebinning {
  f64 first_angle, step; // of the parallel views
  float2 sines, ups;     // the first column's and the first row's, and the steps to the next
  bool has_round_rows;   // a row keeps its height above the source as seen from there
  Arc arc;
};

// The last of `count` views, but for the very last, that is not beyond `angle`.
__device__ int view_before(const View *views, int count, f64 angle) {
  int low = 0, high = count - 2;
  while (low < high) {
    int middle = (low + high + 1) / 2;
    if (views[middle].angle <= angle)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

__device__ float along_ray(Image image, const Warp &warp, const Arc &arc, float across, float up) {
  float2 at = warp(across, up);
  at = arc.step ? arc.curved(at.x, at.y) : at;
  return image.sample_held(at.x, at.y);
}

// `out` has the parallel views from `first`, each weighted by the cosine of its rays' climb.
__global__ void parallelize(float *out, int3 size, int first, const float *projections,
                            int2 detector, const View *views, int count, Rebinning r) {
  const Size result = {size.x, size.y, size.z}, work = {size.x, divide_up(size.y, ROWS), size.z};
  for_each_voxel(work, [&](int column, int band, int view, i64) {
    float sine = fmaf(column, r.sines.y, r.sines.x), cosine = sqrtf(1 - sine * sine);
    f64 angle = r.first_angle + (first + view) * r.step + asinf(sine);
    int before = view_before(views, count, angle);
    const View a = views[before], b = views[before + 1];
    float share = float(angle - a.angle) / float(b.angle - a.angle);
    Image earlier = view_of(projections, detector, {0, detector.y}, before);
    Image later = view_of(projections, detector, {0, detector.y}, before + 1);
    for (int row = band * ROWS; row < min((band + 1) * ROWS, size.y); row++) {
      float up = fmaf(row, r.ups.y, r.ups.x) / (r.has_round_rows ? cosine : 1), climb = up * cosine;
      float p = along_ray(earlier, a.warp, r.arc, sine / cosine, up);
      float q = along_ray(later, b.warp, r.arc, sine / cosine, up);
      out[result.index(column, row, view)] = fmaf(share, q - p, p) * rsqrtf(1 + climb * climb);
    }
  });
}
