// Least squares for a plane, a sphere, a cylinder or a cone, on the faces of a mesh that belong to
// it: those that lie near it, face its way, and hang together with a seed. A thread takes a face,
// or for the sums a share of the chosen ones.
//
// %block 128
// %precompile
#include "triangle.cuh"
#include "union_find.cuh"

constexpr int UNKNOWNS = 7; // shifts along the frame, tilts toward u and v, the radius, the angle

// A cone, whose side leans from the axis by the angle, and has this radius level with its centre. A
// cylinder has the angle 0, and a plane -90 degrees.
struct Shape {
  Exact centre, u, v, axis;
  f64 radius, cosine, sine;
  bool is_sphere;
  f64 side; // -1 for a hole

  struct Place {
    Exact local, normal; // in the frame
    f64 distance, slant; // outward from the shape, and along its side
  };

  __device__ Exact turn(Exact d) const { return {dot(d, u), dot(d, v), dot(d, axis)}; }

  __device__ Place place(Exact point) const {
    const Exact p = turn(point - centre), out = {p.x, p.y, is_sphere ? p.z : 0};
    const f64 beyond = length(out) - radius;
    return {p, normalized(out) * cosine - Exact{0, 0, sine}, beyond * cosine - p.z * sine,
            beyond * sine + p.z * cosine};
  }
};

// `normals` may be null.
struct Surface {
  const Point *vertices, *normals;
  const Face *faces;

  __device__ Corners corners(Face f) const {
    return {vertices[f.x].as<f64>(), vertices[f.y].as<f64>(), vertices[f.z].as<f64>()};
  }
  __device__ Exact normal(Face f) const {
    const Corners t = corners(f);
    return normalized(normals ? (normals[f.x] + normals[f.y] + normals[f.z]).as<f64>()
                              : cross(t.b - t.a, t.c - t.a));
  }
  __device__ f64 area(Face f) const {
    const Corners t = corners(f);
    return length(cross(t.b - t.a, t.c - t.a)) / 2;
  }
  __device__ Triangle about(Exact point, Face f) const {
    const Corners t = corners(f);
    return frame_of({t.a - point, t.b - point, t.c - point});
  }
};

// `nearest` starts with all bits set, and gets the squared distance above the face's number.
__global__ void find_nearest(u64 *nearest, Surface s, i64 count, Exact point) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  const Triangle t = s.about(point, s.faces[i]);
  const u64 key = u64(bit_cast<u32>(squared_distance(t, {}))) << 32 | i;
  if (t.has_normal() && key < *(volatile u64 *)nearest)
    atomicMin(nearest, key);
}

// `seed` gets the nearest point of that face, and its normal.
__global__ void find_seed(Exact *seed, const u64 *nearest, Surface s, Exact point) {
  const Face f = s.faces[u32(*nearest)];
  const Triangle t = s.about(point, f);
  if (threadIdx.x == 0)
    seed[0] = point - t.unturn(t.offset_to({})).as<f64>(), seed[1] = s.normal(f);
}

__global__ void find_reaches(f32 *reaches, Surface s, i64 count, Exact seed) {
  if (i64 i = thread_number(); i < count)
    reaches[i] = sqrtf(squared_distance(s.about(seed, s.faces[i]), {}));
}

__global__ void separate(u32 *parents, u8 *is_seeded, i64 count) {
  if (i64 i = thread_number(); i < count)
    parents[i] = i, is_seeded[i] = 0;
}

struct Limits {
  f64 reach, band, cosine; // from the seed, from the shape, and between their normals
};

__global__ void join(u8 *fits, u32 *parents, Surface s, i64 count, const f32 *reaches, Shape shape,
                     Limits limits) {
  const i64 i = thread_number();
  if (i >= count)
    return;
  const Face f = s.faces[i];
  bool is_near = reaches[i] <= limits.reach;
  Exact normal = {};
  for (int k = 0; k < 3 && is_near; k++) {
    const Shape::Place place = shape.place(s.vertices[f[k]].as<f64>());
    is_near = fabs(place.distance) <= limits.band, normal = normal + place.normal;
  }
  fits[i] =
      is_near && shape.side * dot(normalized(normal), shape.turn(s.normal(f))) > limits.cosine;
  if (fits[i])
    unite(parents, f.x, f.y), unite(parents, f.x, f.z);
}

// Noise may exclude the seed's own face, so all within `reach` of it stand in.
__global__ void mark_seeded(u8 *is_seeded, u32 *parents, const u8 *fits, const Face *faces,
                            i64 count, const f32 *reaches, f32 reach) {
  if (i64 i = thread_number(); i < count && fits[i] && reaches[i] <= reach)
    is_seeded[flatten_to_root(parents, faces[i].x)] = 1;
}

__global__ void keep_seeded(u8 *fits, u32 *parents, const u8 *is_seeded, const Face *faces,
                            i64 count) {
  if (i64 i = thread_number(); i < count && fits[i])
    fits[i] = is_seeded[flatten_to_root(parents, faces[i].x)];
}

struct Sample {
  Exact at, normal;
  f64 area;
};

// `count` of the chosen faces, evenly through their list.
__global__ void take_samples(Sample *samples, int count, Surface s, const u64 *chosen, i64 length) {
  if (i64 i = thread_number(); i < count) {
    const Face f = s.faces[chosen[(2 * i + 1) * length / (2 * count)]];
    const Corners t = s.corners(f);
    samples[i] = {(t.a + t.b + t.c) * (1. / 3), s.normal(f), s.area(f)};
  }
}

// lib/features/region.lua unpacks this.
struct Sums {
  f64 products[UNKNOWNS + 1][UNKNOWNS + 1]; // the upper triangle; the last column is the distance's
  f64 area;
  Exact position;
  f64 highest[4]; // of the distance, less the distance, the height, and less the height
};

// The corners are the measured points: a face's middle lies inside a round shape.
__global__ void accumulate(Sums *partial, int shares, Surface s, const u64 *chosen, i64 count,
                           Shape shape) {
  const int share = thread_number();
  if (share >= shares)
    return;
  Sums sums = {{}, 0, {}, {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};
  for (i64 i = share; i < count; i += shares) {
    const Face f = s.faces[chosen[i]];
    const f64 w = s.area(f) / 3;
    for (int k = 0; k < 3; k++) {
      const auto [p, n, distance, slant] = shape.place(s.vertices[f[k]].as<f64>());
      const f64 row[] = {
          -n.x,          -n.y,   -n.z,    n.z * p.x - n.x * p.z, n.z * p.y - n.y * p.z,
          -shape.cosine, -slant, distance};
#pragma unroll
      for (int a = 0; a <= UNKNOWNS; a++)
#pragma unroll
        for (int b = a; b <= UNKNOWNS; b++)
          sums.products[a][b] += w * row[a] * row[b];
      sums.area += w, sums.position = sums.position + p * w;
      const f64 values[] = {distance, -distance, p.z, -p.z};
#pragma unroll
      for (int a = 0; a < 4; a++)
        sums.highest[a] = max(sums.highest[a], values[a]);
    }
  }
  partial[share] = sums;
}

__global__ void add_up(f64 *total, const f64 *partial, int shares) {
  constexpr int FIELDS = sizeof(Sums) / sizeof(f64);
  const int i = thread_number();
  if (i >= FIELDS)
    return;
  f64 joined = partial[i];
#pragma unroll 16
  for (int k = 1; k < shares; k++)
    joined =
        i < FIELDS - 4 ? joined + partial[k * FIELDS + i] : max(joined, partial[k * FIELDS + i]);
  total[i] = joined;
}
