// Finds the axis of rotation. A line through the object is measured from both its ends, and the two
// values agree only if the axis is in the right column. `sum_rows` and `resample` make one sinogram
// at even angles, and `mismatch` gives a block to each column that is tried.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "loops.cuh"
#include "upright.cuh"

constexpr float PI = M_PI;

// Where a view's rows lie on its upright detector.
struct Band {
  Warp warp;
  float shift, first_row;
};

// `lines` gets a row for each view: the sum of `rows` rows. `projections` has those that are
// `held`.
__global__ void sum_rows(float *lines, int2 shape, const float *projections, int2 detector,
                         Span held, const Band *bands, int rows) {
  for_each_voxel({shape.x, shape.y, 1}, [&](int column, int view, int, i64 at) {
    const Band &band = bands[view];
    Image image = view_of(projections, detector, held, view);
    float sum = 0;
    for (int i = 0; i < rows; i++)
      sum += band.warp.sample(image, column + band.shift, band.first_row + i);
    lines[at] = sum;
  });
}

// The two views that make up an angle of the sinogram.
struct Blend {
  int before, after;
  float share; // of the second
};

__global__ void resample(float *sinogram, int2 shape, const float *lines, const Blend *blends) {
  for_each_voxel({shape.x, shape.y, 1}, [&](int column, int angle, int, i64 at) {
    Blend blend = blends[angle];
    sinogram[at] = (1 - blend.share) * lines[i64(blend.before) * shape.x + column] +
                   blend.share * lines[i64(blend.after) * shape.x + column];
  });
}

struct Moments {
  f64 count, sum, squares, differences;
};

// Column first + block * step scores the squared difference between opposite rays, over their
// variance, so that empty space does not pass for a match. `slope` is the tangent of the angle
// between neighbouring rays. The pairs are a low-discrepancy sequence, which leaves the noise that
// interpolation removes the same for every column.
__global__ void mismatch(f64 *scores, const float *sinogram, int2 shape, float arc, float slope,
                         float first, float step, int pairs) {
  Image image = {sinogram, shape.x, shape.y, shape.x, {0, shape.y}};
  float axis = first + blockIdx.x * step, reach = fminf(axis, shape.x - 1 - axis);
  float per_radian = (shape.y - 1) / arc;
  Moments own = {};
  block_stride(pairs, [&](int i) {
    float side = reach * (2 * (i + 0.5f) / pairs - 1), turn = PI - 2 * atanf(side * slope);
    float room = (arc - turn) * per_radian; // angles at which both ends were measured
    if (room < -2)
      return;
    float angle = fmaxf(room, 0) * (u32(i) * 0x9e3779b9u * 0x1p-32f);
    f64 a = image.sample(axis + side, angle);
    f64 b = image.sample(axis - side, fminf(angle + turn * per_radian, shape.y - 1));
    if (isfinite(a + b))
      own = {own.count + 2, own.sum + a + b, own.squares + a * a + b * b,
             own.differences + (a - b) * (a - b)};
  });
  own = block_reduce(own, [](Moments a, Moments b) {
    return Moments{a.count + b.count, a.sum + b.sum, a.squares + b.squares,
                   a.differences + b.differences};
  });
  f64 spread = own.squares - own.sum * own.sum / own.count;
  if (threadIdx.x == 0)
    scores[blockIdx.x] = spread > 1e-9 * own.squares ? own.differences / spread : 1;
}
