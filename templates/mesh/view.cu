// A quick picture of a mesh, in parallel projection with the light at the eye. A thread takes a
// face and visits the samples under it. Each sample keeps the largest of nearness and face number
// in one integer, so the order of the threads does not matter. Then a thread takes a sample and
// shades it. A streamed mesh is drawn a piece at a time, with its faces numbered from
// `first`, and each piece recolours the samples that it has won.
//
// %block 256
// %precompile
#include "geometry.cuh"

constexpr int SAMPLES = 2; // along each side of a pixel
constexpr f64 AMBIENT = 0.22;

struct Corners {
  Exact a, b, c;

  __device__ Corners(const Point *vertices, Face face, Affine view)
      : a(view(vertices[face.x].as<f64>())), b(view(vertices[face.y].as<f64>())),
        c(view(vertices[face.z].as<f64>())) {}

  // How much each corner counts at the middle of a sample. Not finite for a face seen edge on.
  __device__ Exact weights(int x, int y) const {
    Exact p{x + 0.5, y + 0.5, 0};
    Exact areas{cross(b - p, c - p).z, cross(c - p, a - p).z, cross(a - p, b - p).z};
    return areas * (1 / (areas.x + areas.y + areas.z));
  }
};

// `box` gets the lowest x and y and then the highest, of a view that is scaled to suit integers.
__global__ void frame(i32 *box, const Point *vertices, const Face *faces, i64 count, Affine view) {
  if (i64 i = thread_number(); i < count) {
    Corners t(vertices, faces[i], view);
    Exact low = lower(lower(t.a, t.b), t.c), high = upper(upper(t.a, t.b), t.c);
    for (int axis = 0; axis < 2; axis++) {
      if (low[axis] < box[axis])
        atomicMin(&box[axis], i32(floor(low[axis])));
      if (high[axis] > box[2 + axis])
        atomicMax(&box[2 + axis], i32(ceil(high[axis])));
    }
  }
}

// `view` gives samples along x and y, and along z a nearness above 0.
__global__ void cover(u64 *nearest, int2 size, const Point *vertices, const Face *faces, i64 count,
                      i64 first, Affine view) {
  i64 i = thread_number();
  if (i >= count)
    return;
  Corners t(vertices, faces[i], view);
  Exact low = lower(lower(t.a, t.b), t.c), high = upper(upper(t.a, t.b), t.c);
  int width = SAMPLES * size.x, height = SAMPLES * size.y;
  for (int y = max(int(low.y), 0); y <= min(int(high.y), height - 1); y++)
    for (int x = max(int(low.x), 0); x <= min(int(high.x), width - 1); x++)
      if (Exact w = t.weights(x, y); w.x >= 0 && w.y >= 0 && w.z >= 0 && w.x + w.y + w.z < 2) {
        u64 nearness = bit_cast<u32>(f32(dot(w, Exact{t.a.z, t.b.z, t.c.z})));
        atomicMax(&nearest[i64(y) * width + x], nearness << 32 | u64(first + i + 1));
      }
}

__device__ Vec<u8> to_bytes(Exact color) {
  return {saturate<u8>(color.x), saturate<u8>(color.y), saturate<u8>(color.z)};
}

// `colors` may be null.
__global__ void shade(Vec<u8> *samples, int2 size, const u64 *nearest, const Point *vertices,
                      const Face *faces, const Vec<u8> *colors, i64 first, Affine view) {
  i64 i = thread_number(), width = SAMPLES * size.x;
  if (i >= width * SAMPLES * size.y || u32(nearest[i]) <= first)
    return;
  Face face = faces[u32(nearest[i]) - first - 1];
  Corners t(vertices, face, view);
  Exact w = t.weights(i % width, i / width), color{242, 227, 199};
  if (colors)
    color = colors[face.x].as<f64>() * w.x + colors[face.y].as<f64>() * w.y +
            colors[face.z].as<f64>() * w.z;
  f64 facing = fabs(normalized(cross(t.b - t.a, t.c - t.a)).z);
  samples[i] = to_bytes(color * (AMBIENT + (1 - AMBIENT) * facing));
}

__global__ void average(Vec<u8> *rgb, int2 size, const Vec<u8> *samples) {
  i64 i = thread_number();
  if (i >= i64(size.x) * size.y)
    return;
  Exact sum{};
  for (int k = 0; k < SAMPLES * SAMPLES; k++) {
    int x = SAMPLES * (i % size.x) + k % SAMPLES, y = SAMPLES * (i / size.x) + k / SAMPLES;
    sum = sum + samples[i64(y) * SAMPLES * size.x + x].as<f64>();
  }
  rgb[i] = to_bytes(sum * (1.0 / (SAMPLES * SAMPLES)));
}
