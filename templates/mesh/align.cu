// Iterated closest points, point to plane and with Tukey's weights, from thousands of starts.
//
// All is in the coordinates of the CAD mesh's tree. In `explore` a thread takes one start through
// all its iterations, and looks each point's nearest plane up in a coarse grid. For the few poses
// that remain, the points are shared out: `accumulate` asks the tree itself, `add_up` joins the
// sums in a fixed order, and `advance` takes the step.
//
// %block 64
// %option sliced
// %precompile
#include "tree.cuh"

constexpr int UNKNOWNS = 6;
constexpr f32 FACING = 0.7f; // the least cosine between normals that match

// A point of a surface.
struct Spot {
  Point at, normal;
};

// lib/align/poses.lua unpacks this.
struct Pose {
  Affine map;
  f64 cutoff;   // the distance from which a point counts for nothing
  f64 mismatch; // the mean of Tukey's loss, from 0 to 1
};

// Areas become integers, so that their prefix sum is exact.
__global__ void weigh_faces(u64 *areas, const Point *vertices, const Face *faces, i64 count,
                            f64 per_area) {
  if (i64 i = thread_number(); i < count) {
    const Exact a = vertices[faces[i].x].as<f64>();
    areas[i] =
        per_area / 2 *
        length(cross(vertices[faces[i].y].as<f64>() - a, vertices[faces[i].z].as<f64>() - a));
  }
}

// Even by area, and in steps of the golden ratio, so that the first few are even too.
__global__ void pick_spots(Spot *spots, int count, const Point *vertices, const Face *faces,
                           const u64 *starts, i64 face_count, u64 total, Affine map, f32 outside) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  const u64 place = __umul64hi((i + 1) * 0x9e3779b97f4a7c15, total), bits = mix(i + 1);
  i64 face = 0;
  for (i64 end = face_count; end - face > 1;)
    (starts[(face + end) / 2] <= place ? face : end) = (face + end) / 2;
  const Corners t = corners_of(vertices, faces[face], map);
  const f64 far = sqrt(u32(bits) * 0x1p-32), aside = (bits >> 32) * 0x1p-32;
  spots[i] = {(t.a + (t.b - t.a + (t.c - t.b) * aside) * far).as<f32>(),
              normalized(cross(t.b - t.a, t.c - t.a)).as<f32>() * outside};
}

// The nearest spot of the CAD mesh to the middle of each cell.
struct Cells {
  Spot *spots;
  Vec<int> size;
  f32 step;

  __device__ Point middle() const { return (size - Vec<int>{1, 1, 1}).as<f32>() * 0.5f; }

  __device__ Spot near(Point p) const {
    const Point place = along(middle() + Point{0.5f, 0.5f, 0.5f}, p, 1 / step);
    const Vec<int> at = lower(upper(place, {}), middle() * 2.f).as<int>();
    return spots[(at.z * size.y + at.y) * size.x + at.x];
  }
};

__global__ void fill_cells(Cells cells, Tree tree) {
  const int i = thread_number();
  const Vec<int> at = {i % cells.size.x, i / cells.size.x % cells.size.y,
                       i / cells.size.x / cells.size.y};
  if (at.z >= cells.size.z)
    return;
  const Point p = (at.as<f32>() - cells.middle()) * cells.step;
  const Tree::Nearest found = tree.nearest(p);
  cells.spots[i] = {p - found.offset, found.normal};
}

// The normal equations, whose unknowns are a turn about the origin and a shift. lib/align/poses.lua
// unpacks this.
template <class Real> struct Sums {
  Real products[UNKNOWNS][UNKNOWNS + 1]; // the upper triangle, and the right-hand side
  Real weight, squares, loss, count;

  __device__ void add(Spot own, Point normal, f32 height, f32 distance, f32 cutoff, f32 outside) {
    const f32 facing = dot(own.normal, normal), share = distance / cutoff;
    const bool counts = (outside ? outside * facing : fabsf(facing)) > FACING && fabsf(share) < 1;
    const f32 rest = counts ? 1 - share * share : 0, w = rest * rest;
    const Point arm = cross(own.at, normal);
    const f32 row[] = {arm.x, arm.y, arm.z, normal.x, normal.y, normal.z, -height};
#pragma unroll
    for (int i = 0; i < UNKNOWNS; i++)
#pragma unroll
      for (int j = i; j <= UNKNOWNS; j++)
        products[i][j] += w * row[i] * row[j];
    weight += w, squares += w * height * height, loss += 1 - w * rest, count++;
  }

  // Gauss's elimination. `damping` holds still whatever the points leave free.
  __device__ void solve(Real (&step)[UNKNOWNS], Real damping) {
#pragma unroll
    for (int k = 0; k < UNKNOWNS; k++) {
      products[k][k] += damping * weight + Real(1e-20);
#pragma unroll
      for (int i = k + 1; i < UNKNOWNS; i++)
#pragma unroll
        for (int j = i; j <= UNKNOWNS; j++)
          products[i][j] -= products[k][i] / products[k][k] * products[k][j];
    }
#pragma unroll
    for (int k = UNKNOWNS - 1; k >= 0; k--) {
      step[k] = products[k][UNKNOWNS];
#pragma unroll
      for (int j = k + 1; j < UNKNOWNS; j++)
        step[k] -= products[k][j] * step[j];
      step[k] /= products[k][k];
    }
  }
};

// By the unit quaternion (w, axis).
__device__ Exact turned(Exact v, f64 w, Exact axis) {
  return v + cross(axis, cross(axis, v) + v * w) * 2.;
}

__device__ void turn(Affine &map, f64 w, Exact axis) {
  const Exact x = turned({map.rows[0].x, map.rows[1].x, map.rows[2].x}, w, axis);
  const Exact y = turned({map.rows[0].y, map.rows[1].y, map.rows[2].y}, w, axis);
  const Exact z = turned({map.rows[0].z, map.rows[1].z, map.rows[2].z}, w, axis);
  map = {{{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}, turned(map.shift, w, axis)};
}

template <class Real> __device__ void take_step(Affine &map, Sums<Real> sums, Real damping) {
  Real step[UNKNOWNS];
  sums.solve(step, damping);
  const Exact half = Exact{step[0], step[1], step[2]} * 0.5;
  const f64 w = 1 / sqrt(1 + dot(half, half));
  turn(map, w, half * w);
  map.shift = map.shift + Exact{step[3], step[4], step[5]};
}

// A pose in f32, which most cards compute far faster.
struct Mover {
  Point rows[3], shift;

  __device__ Mover(const Affine &map)
      : rows{map.rows[0].as<f32>(), map.rows[1].as<f32>(), map.rows[2].as<f32>()},
        shift(map.shift.as<f32>()) {}
  __device__ Point turn(Point v) const {
    return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
  }
  __device__ Spot operator()(Spot s) const { return {turn(s.at) + shift, turn(s.normal)}; }
};

// Rotations from Alexa's super-Fibonacci spiral (2022), about places within `spread` of `centre`.
// `hand` is -1 for a mirror image.
__global__ void seed(Pose *poses, int count, Exact centre, f64 spread, f64 hand) {
  constexpr f64 PHI = 1.4142135623730951, PSI = 1.533751168755204;
  const int i = thread_number();
  if (i >= count)
    return;
  const f64 s = i + 0.5, r = sqrt(s / count), rest = sqrt(1 - s / count);
  Affine map = {{{hand, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  turn(map, rest * cospi(2 * s / PSI),
       {r * sinpi(2 * s / PHI), r * cospi(2 * s / PHI), rest * sinpi(2 * s / PSI)});
  const u64 bits = mix(i + 1);
  const Exact aside = Vec<i16>{i16(bits), i16(bits >> 16), i16(bits >> 32)}.as<f64>() * 0x1p-15;
  map.shift = centre + aside * spread;
  poses[i] = {map};
}

// The cutoff shrinks evenly from the first to the last. `outside` is as in lib/nominal.lua.
__global__ void explore(Pose *poses, f32 *mismatches, int count, const Spot *spots, int spot_count,
                        Cells cells, f32 outside, int iterations, float2 cutoffs) {
  const int i = thread_number();
  if (i >= count)
    return;
  Pose pose = poses[i];
  for (int done = 0; done <= iterations; done++) {
    const f32 cutoff = cutoffs.x * powf(cutoffs.y / cutoffs.x, f32(done) / iterations);
    const Mover move(pose.map);
    Sums<f32> sums = {};
    for (int k = 0; k < spot_count; k++) {
      const Spot own = move(spots[k]), other = cells.near(own.at);
      const Point offset = own.at - other.at;
      const f32 height = dot(offset, other.normal);
      sums.add(own, other.normal, height, max(fabsf(height), length(offset) - cells.step), cutoff,
               outside);
    }
    pose.cutoff = cutoff, pose.mismatch = sums.loss / sums.count;
    if (done < iterations)
      take_step(pose.map, sums, 1e-3f);
  }
  poses[i] = pose, mismatches[i] = pose.mismatch;
}

// Each pose has `shares` threads.
__global__ void accumulate(Sums<f32> *partial, int shares, const Pose *poses, int count,
                           const Spot *spots, int spot_count, Tree tree, f32 outside) {
  const int i = thread_number();
  if (i >= count * shares)
    return;
  const Mover move(poses[i / shares].map);
  const f32 cutoff = poses[i / shares].cutoff;
  Sums<f32> sums = {};
  for (int k = i % shares; k < spot_count; k += shares) {
    const Spot own = move(spots[k]);
    const Tree::Nearest found = tree.nearest(own.at, cutoff);
    sums.add(own, found.normal, dot(found.offset, found.normal), found.distance, cutoff, outside);
  }
  partial[i] = sums;
}

__global__ void add_up(f64 *totals, int count, const f32 *partial, int shares) {
  constexpr int FIELDS = sizeof(Sums<f32>) / sizeof(f32);
  const int i = thread_number();
  if (i >= count * FIELDS)
    return;
  f64 sum = 0;
#pragma unroll 16
  for (int k = 0; k < shares; k++)
    sum += partial[(i64(i / FIELDS) * shares + k) * FIELDS + i % FIELDS];
  totals[i] = sum;
}

// The cutoff follows the residuals down, but slowly: the few faces that fix one direction must not
// be cut off while the many others already fit.
__global__ void advance(Pose *poses, int count, const Sums<f64> *totals, f64 least_cutoff) {
  constexpr f64 SHRINK = 0.6, DEVIATIONS = 5;
  const int i = thread_number();
  if (i >= count || totals[i].weight == 0)
    return;
  const f64 wanted = DEVIATIONS * sqrt(totals[i].squares / totals[i].weight);
  poses[i].cutoff = max(clamp(wanted, SHRINK * poses[i].cutoff, poses[i].cutoff), least_cutoff);
  take_step(poses[i].map, totals[i], 1e-5);
}
