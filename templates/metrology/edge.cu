// Moves each vertex of a surface along the gradient to the edge itself, whatever the levels on its
// two sides. A thread takes a vertex. Derivatives are those of a Gaussian that is centred on the
// exact point, so no interpolation draws the surface toward the voxels.
//
// Blur moves the steepest place of a curved edge inward, and the zero of the Laplacian outward by
// as much. The sum of the two second derivatives has neither bias (Verbeek and van Vliet 1994).
//
// %param T dtype
// %param REACH integer 3..8 = 4 -- voxels to each side
// %block 128
// %option fmad sliced
// %precompile T=f32,u16,u8
#include "loops.cuh"
#include "mesh.cuh"

using T = %(T)s;
constexpr int REACH = %(REACH)s, TAPS = 2 * REACH;

// Some planes of a volume, from `first` on. They hold all that the vertices reach.
struct Planes {
  const T *voxels;
  Size size;
  int first;
  f32 level, sigma;
};

struct Derivatives {
  Point gradient, pure, mixed; // mixed: yz, zx and xy

  __device__ f32 along(Point n) const {
    return dot(pure, n * n) + 2 * dot(mixed, Point{n.y * n.z, n.z * n.x, n.x * n.y});
  }
  __device__ f32 laplacian() const { return pure.x + pure.y + pure.z; }
};

// The weights of the orders 0, 1 and 2 for a voxel that is `away` from the point.
__device__ Point weights(f32 away, f32 sigma) {
  const f32 t = away / sigma, bell = __expf(-t * t / 2) / (2.5066283f * sigma);
  return {bell, bell * t / sigma, bell * (t * t - 1) / (sigma * sigma)};
}

// At `offset` from the voxel `base`. The level is taken off, as the cut-off weights do not sum to
// 0.
__device__ Derivatives derivatives_at(const Planes &v, Vec<int> base, Point offset) {
  const Point whole = {floorf(offset.x), floorf(offset.y), floorf(offset.z)};
  const Vec<int> from = base + whole.as<int>() - Vec<int>{REACH - 1, REACH - 1, REACH - 1};
  const Point away = whole - offset - Point{REACH - 1, REACH - 1, REACH - 1};
  Point along_x[TAPS], along_y[TAPS];
  int columns[TAPS];
#pragma unroll
  for (int i = 0; i < TAPS; i++) {
    along_x[i] = weights(away.x + i, v.sigma), along_y[i] = weights(away.y + i, v.sigma);
    columns[i] = clamp(from.x + i, 0, v.size.x - 1);
  }
  Derivatives d = {};
#pragma unroll 1
  for (int k = 0; k < TAPS; k++) {
    Point flat = {}, sloped = {}; // by the order along x, for the orders 0 and 1 along y
    f32 bent = 0;
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
      const T *row = v.voxels + v.size.index(0, clamp(from.y + j, 0, v.size.y - 1),
                                             clamp(from.z + k - v.first, 0, v.size.z - 1));
      Point sum = {};
#pragma unroll
      for (int i = 0; i < TAPS; i++)
        sum = sum + along_x[i] * (f32(row[columns[i]]) - v.level);
      flat = flat + sum * along_y[j].x, sloped = sloped + sum * along_y[j].y;
      bent += sum.x * along_y[j].z;
    }
    const Point z = weights(away.z + k, v.sigma);
    d.gradient = d.gradient + Point{flat.y * z.x, sloped.x * z.x, flat.x * z.y};
    d.pure = d.pure + Point{flat.z * z.x, bent * z.x, flat.x * z.z};
    d.mixed = d.mixed + Point{sloped.x * z.y, flat.y * z.y, sloped.y * z.x};
  }
  return d;
}

// Cupping makes the values fall again inside the edge, which moves its steepest place outward. The
// slopes some way to both sides tell by how much, as the tails of the edge itself are alike there.
// Where the values bend down, that is the far side of a thin wall, and tells nothing.
__device__ f32 shift_by_cupping(const Planes &v, Vec<int> base, Point at, Point inward,
                                f32 steepness, f32 curvature) {
  constexpr f32 STEEPER = 1.5f; // at the edge than where it is measured
  constexpr f32 BENT = 0.045f, MOST = 0.15f;
  const f32 apart = 3 * v.sigma;
  f32 slope = 0, bend = 0;
#pragma unroll 1
  for (f32 side = -1; side <= 1; side += 2) {
    const Derivatives d = derivatives_at(v, base, along(at, inward, side * apart));
    const f32 spread = clamp(1 - side * apart * curvature / 2, 0.f, 2.f);
    slope += side * spread * dot(d.gradient, inward), bend += d.along(inward);
  }
  const f32 trust = clamp(2 - fabsf(bend) * v.sigma / (BENT * steepness), 0.f, 1.f);
  return trust * clamp(-STEEPER * slope / steepness * (v.sigma + 0.15f) / 2.5066283f, -MOST, MOST);
}

// The secant method, from the slope of a sharp edge. A vertex stays where the gradient is below
// `weakest` or no edge is within FARTHEST, and its curvature is then NaN. `to_normals` takes a
// gradient to the world.
__global__ void refine(Point *out, Point *normals, f32 *curvatures, const Point *vertices,
                       i64 count, Planes v, Affine to_voxels, Affine to_world, Affine to_normals,
                       f32 weakest) {
  constexpr f32 FARTHEST = 1.5f, LONGEST_STEP = 0.7f, SETTLED = 0.02f; // voxels
  constexpr int MOST_STEPS = 6;
  const i64 i = i64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  const Vec<f64> place = to_voxels(vertices[i].as<f64>());
  const Vec<int> base = place.as<int>();
  const Point start = (place - base.as<f64>()).as<f32>();
  Point inward = {};
  Derivatives d;
  f32 t = 0, step = INFINITY, last = 0, slope = 0;
#pragma unroll 1
  for (int done = 0; done < MOST_STEPS && fabsf(step) > SETTLED && fabsf(t) <= FARTHEST; done++) {
    d = derivatives_at(v, base, along(start, inward, t));
    inward = done ? inward : normalized(d.gradient);
    const f32 value = d.along(inward) + d.laplacian();
    slope = done ? (value - last) / step : -2 * length(d.gradient) / (v.sigma * v.sigma + 0.4f);
    step = slope < 0 ? clamp(-value / slope, -LONGEST_STEP, LONGEST_STEP)
                     : copysignf(LONGEST_STEP, value);
    t += step, last = value;
  }
  const f32 steepness = dot(d.gradient, inward);
  const bool is_found = fabsf(step) <= SETTLED && fabsf(t) <= FARTHEST && steepness >= weakest;
  const f32 curvature = (d.along(inward) - d.laplacian()) / steepness;
  if (is_found)
    t += shift_by_cupping(v, base, along(start, inward, t), inward, steepness, curvature);
  const Vec<f64> normal = to_normals.turn((is_found ? d.gradient : inward).as<f64>());
  out[i] = is_found ? to_world(place + (inward * t).as<f64>()).as<f32>() : vertices[i];
  normals[i] = normalized(normal * -1.).as<f32>();
  curvatures[i] = is_found ? curvature : NAN;
}
