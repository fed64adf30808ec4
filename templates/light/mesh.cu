// A picture of a mesh. A thread takes a face and visits the samples under it, or with few faces
// every so many rows of them. Each sample keeps the largest of nearness and face number in one
// integer, so the order of the threads does not matter. Then a thread takes a sample and shades it.
// A streamed mesh is drawn a piece at a time, and each piece recolours the samples that it has won.
//
// %block 256
// %option sliced
// %precompile
#include "mesh.cuh"

using Exact = Vec<f64>;

__device__ i64 own_number() {
  return i64(blockIdx.x) * blockDim.x + threadIdx.x;
}

struct View {
  Affine to_eye; // right, down and forward from the eye
  f64 scale;     // samples to a length, at a depth of 1 in perspective
  bool is_perspective;
  int2 size; // in samples
  Exact clip_normal;
  f64 clip_offset;

  // The last number is a nearness, which is linear across the picture.
  __device__ Exact project(Exact p) const {
    const f64 factor = is_perspective ? scale / p.z : scale;
    return {p.x * factor + size.x / 2., p.y * factor + size.y / 2.,
            is_perspective ? 1 / p.z : -p.z};
  }
};

// Its faces are numbered from `first`. The last three arrays may be null.
struct Piece {
  const Point *vertices;
  const Face *faces;
  i64 count, first;
  const Point *normals;
  const f32 *values;
  const Vec<u8> *colors;
};

struct Seen {
  Face face;
  Exact a, b, c;

  __device__ Seen(const Piece &m, i64 number, const View &view) : face(m.faces[number]) {
    auto place = [&](u32 i) { return view.project(view.to_eye(m.vertices[i].as<f64>())); };
    a = place(face.x), b = place(face.y), c = place(face.z);
  }

  // How much each corner counts at the middle of a sample. Not finite for a face seen edge on.
  __device__ Exact weights(int x, int y) const {
    const Exact p{x + 0.5, y + 0.5, 0};
    const Exact areas{cross(b - p, c - p).z, cross(c - p, a - p).z, cross(a - p, b - p).z};
    return areas * (1 / (areas.x + areas.y + areas.z));
  }

  __device__ Exact on_face(Exact w, const View &view) const {
    const Exact near = w * Exact{a.z, b.z, c.z};
    return view.is_perspective ? near * (1 / (near.x + near.y + near.z)) : w;
  }

  template <class T> __device__ Exact blend(const Vec<T> *items, Exact w) const {
    return items[face.x].template as<f64>() * w.x + items[face.y].template as<f64>() * w.y +
           items[face.z].template as<f64>() * w.z;
  }
};

// `reaches` start as zeros, and become the keys of how far the faces go along each direction.
__global__ void reach(u64 *reaches, const Exact *directions, int count, Piece m) {
  const i64 i = own_number();
  for (int d = 0; d < count && i < m.count; d++)
    for (int k = 0; k < 3; k++)
      if (u64 key = to_key(dot(directions[d], m.vertices[m.faces[i][k]].as<f64>()));
          key > reaches[d])
        atomicMax(&reaches[d], key);
}

__global__ void cover(u64 *nearest, View view, Piece m, int bands) {
  const i64 number = own_number() / bands;
  if (number >= m.count)
    return;
  const Seen t(m, number, view);
  const Exact last = {view.size.x - 1., view.size.y - 1., 0};
  const Vec<int> low = lower(upper(lower(lower(t.a, t.b), t.c), {}), last).as<int>();
  const Vec<int> high = lower(upper(upper(upper(t.a, t.b), t.c), {}), last).as<int>();
  for (int y = low.y + own_number() % bands; y <= high.y; y += bands)
    for (int x = low.x; x <= high.x; x++) {
      const Exact w = t.weights(x, y);
      if (w.x >= 0 && w.y >= 0 && w.z >= 0 && w.x + w.y + w.z < 2 &&
          dot(view.clip_normal, t.blend(m.vertices, t.on_face(w, view))) <= view.clip_offset) {
        const u64 key = to_key(f32(dot(w, Exact{t.a.z, t.b.z, t.c.z})));
        atomicMax(&nearest[i64(y) * view.size.x + x], key << 32 | u64(m.first + number + 1));
      }
    }
}

// Evenly spaced colours from `low` to `high`. Null if the mesh is not coloured by its values.
struct Scale {
  const Point *colors;
  int count;
  f64 low, high;

  __device__ Exact operator()(f64 value) const {
    if (is_nan(value))
      return {0.5, 0.5, 0.5};
    const f64 place = clamp((value - low) / (high - low), 0., 1.) * (count - 1);
    const int below = min(int(place), count - 2);
    return along(colors[below], colors[below + 1] - colors[below], place - below).as<f64>();
  }
};

// Much of the light is even, so that colours stay near those of their bar.
__device__ f64 brightness(Exact normal) {
  const Exact key = {-0.42, -0.57, -0.71};
  return 0.3 + 0.36 * fabs(normal.z) + 0.48 * max(dot(normal, key) * (normal.z > 0 ? -1 : 1), 0.);
}

// Through a cut, the back of the surface is seen. It is drawn flat, so that the cut looks solid.
__global__ void shade(Point *samples, View view, const u64 *nearest, Piece m, Scale scale) {
  const i64 i = own_number();
  if (i >= i64(view.size.x) * view.size.y || u32(nearest[i]) <= m.first)
    return;
  const Seen t(m, u32(nearest[i]) - m.first - 1, view);
  const Exact w = t.on_face(t.weights(i % view.size.x, i / view.size.x), view);
  const Point corner = m.vertices[t.face.x];
  const Exact flat =
      cross((m.vertices[t.face.y] - corner).as<f64>(), (m.vertices[t.face.z] - corner).as<f64>());
  Exact color = {0.95, 0.89, 0.78};
  if (scale.colors)
    color = scale(dot(w, Exact{m.values[t.face.x], m.values[t.face.y], m.values[t.face.z]}));
  else if (m.colors)
    color = t.blend(m.colors, w) * (1 / 255.);
  const Exact normal = normalized(view.to_eye.turn(m.normals ? t.blend(m.normals, w) : flat));
  const bool is_cut = !(view.clip_normal == Exact{}) && cross(t.b - t.a, t.c - t.a).z > 0;
  samples[i] = (is_cut ? Exact{0.36, 0.38, 0.42} : color * min(brightness(normal), 1.)).as<f32>();
}

__global__ void average(Vec<u8> *rgb, int2 size, int per_side, const Point *samples,
                        const u64 *nearest, Point background) {
  const i64 i = own_number();
  if (i >= i64(size.x) * size.y)
    return;
  Point sum = {};
  for (int k = 0; k < per_side * per_side; k++) {
    const i64 y = per_side * (i / size.x) + k / per_side;
    const i64 at = (y * size.x + i % size.x) * per_side + k % per_side;
    sum = sum + (nearest[at] ? samples[at] : background);
  }
  sum = sum * (255.f / (per_side * per_side));
  rgb[i] = {saturate<u8>(sum.x), saturate<u8>(sum.y), saturate<u8>(sum.z)};
}
