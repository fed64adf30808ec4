// The viewer's slices. Each layer is painted over the picture in a launch of its own, with a thread
// for each pixel. The type of the voxels is an argument, since a uniform branch costs nothing
// beside the loads, and so a viewer compiles this once whatever it shows.
//
// %block 256
// %precompile
#include "colour.cuh"
#include "loops.cuh"
#include "mesh.cuh"
#include "style.cuh"

using Exact = Vec<f64>;

struct Voxels {
  const void *data;
  int bytes; // of one
  bool is_float, is_signed;
  Size size;

  template <class Signed, class Plain> __device__ f64 whole(i64 i) const {
    return is_signed ? f64(((const Signed *)data)[i]) : f64(((const Plain *)data)[i]);
  }

  __device__ f64 operator[](i64 i) const {
    if (is_float)
      return bytes == 4 ? ((const f32 *)data)[i] : ((const f64 *)data)[i];
    return bytes == 1   ? whole<i8, u8>(i)
           : bytes == 2 ? whole<i16, u16>(i)
           : bytes == 4 ? whole<i32, u32>(i)
                        : whole<i64, u64>(i);
  }

  __device__ bool holds(Exact p) const {
    return p.x >= -0.5 && p.y >= -0.5 && p.z >= -0.5 && p.x < size.x - 0.5 && p.y < size.y - 0.5 &&
           p.z < size.z - 0.5;
  }

  __device__ f64 at(int x, int y, int z) const {
    return (*this)[size.index(min(x, size.x - 1), min(y, size.y - 1), min(z, size.z - 1))];
  }

  // 0 outside.
  __device__ f64 nearest(Exact p) const {
    return holds(p) ? at(p.x + 0.5, p.y + 0.5, p.z + 0.5) : 0;
  }

  // A voxel of no weight is left out, so that its NaN does not spread.
  __device__ f64 linear(Exact p) const {
    p = upper(p, {});
    const Vec<int> first = p.as<int>();
    const Exact t = p - first.as<f64>();
    f64 sum = 0;
    for (int k = 0; k <= (t.z > 1e-6); k++)
      for (int j = 0; j <= (t.y > 1e-6); j++)
        for (int i = 0; i <= (t.x > 1e-6); i++)
          sum += (i ? t.x : 1 - t.x) * (j ? t.y : 1 - t.y) * (k ? t.z : 1 - t.z) *
                 at(first.x + i, first.y + j, first.z + k);
    return sum;
  }
};

// The pixels, and where their centres lie among the voxels.
struct Plane {
  Size size;
  Exact corner, right, down;

  // Calls paint(p, color) for each pixel that lies in the volume, and keeps what it returns.
  template <class Paint> __device__ void each(Vec<u8> *rgb, const Voxels &v, Paint paint) const {
    for_each_voxel(size, [&](int x, int y, int, i64 i) {
      if (const Exact p = corner + right * f64(x) + down * f64(y); v.holds(p))
        rgb[i] = packed(paint(p, unpacked(rgb[i])));
    });
  }
};

// Its light is added, or else it covers what lies under it wherever it is above the scale's low.
__global__ void paint_image(Vec<u8> *rgb, Plane plane, Voxels v, ColorScale scale, float opacity,
                            bool covers, bool is_smooth) {
  plane.each(rgb, v, [&](Exact p, float3 under) {
    const f64 value = is_smooth ? v.linear(p) : v.nearest(p);
    if (is_nan(value) || (covers && value <= scale.low))
      return under;
    return covers ? laid_over(under, scale(value), opacity) : along(under, scale(value), opacity);
  });
}

__global__ void paint_threshold(Vec<u8> *rgb, Plane plane, Voxels v, f64 above, f64 at_most,
                                float3 color, float opacity) {
  plane.each(rgb, v, [&](Exact p, float3 under) {
    const f64 value = v.nearest(p);
    return value > above && value <= at_most ? laid_over(under, color, opacity) : under;
  });
}

struct LabelStyle {
  bool has_one_color;
  float3 color;
  float opacity;
  f64 chosen; // gets a white rim; 0 for none
  bool only_chosen, only_rims;
  int rim; // in pixels
};

__global__ void paint_labels(Vec<u8> *rgb, Plane plane, Voxels v, LabelStyle style) {
  plane.each(rgb, v, [&](Exact p, float3 under) {
    const f64 label = v.nearest(p);
    const bool is_chosen = label == style.chosen;
    if (label == 0 || is_nan(label) || (style.only_chosen && !is_chosen))
      return under;
    auto ends = [&](Exact step) {
      return v.nearest(p + step * f64(style.rim)) != label ||
             v.nearest(p - step * f64(style.rim)) != label;
    };
    const bool is_rim = (is_chosen || style.only_rims) && (ends(plane.right) || ends(plane.down));
    if (is_rim && is_chosen)
      return float3{1, 1, 1};
    const float3 color =
        style.has_one_color
            ? style.color
            : float3{label_colour(label, 0), label_colour(label, 1), label_colour(label, 2)};
    return laid_over(under, color, style.only_rims ? is_rim : style.opacity);
  });
}

// `best` starts as zero. It becomes the key of the voxel of `label` that is nearest to `goal`, in
// one plane: the complement of its distance's bits, and then its index.
__global__ void find_label(u64 *best, Voxels v, f64 label, float2 goal) {
  for_each_voxel(v.size, [&](int x, int y, int, i64 i) {
    if (v[i] != label)
      return;
    const u64 key = u64(~bit_cast<u32>(hypotf(x - goal.x, y - goal.y))) << 32 | u32(i);
    if (key > *best)
      atomicMax(best, key);
  });
}

// Where a mesh crosses the plane. A thread takes a face and draws its line. Each pixel keeps the
// highest face's number from 1, and under that the bits of its value there.
__global__ void cut_mesh(u64 *marks, Size size, Affine to_pixels, const Point *vertices,
                         const Face *faces, i64 count, const f32 *values, int width) {
  for_each_index(count, [&](i64 number) {
    const Face face = faces[number];
    Exact corners[3], ends[2]; // the ends have their value for z
    for (int k = 0; k < 3; k++)
      corners[k] = to_pixels(vertices[face[k]].as<f64>());
    int found = 0;
    for (int k = 0; k < 3; k++) {
      const Exact a = corners[k], b = corners[(k + 1) % 3];
      if ((a.z > 0) == (b.z > 0))
        continue;
      const f64 t = a.z / (a.z - b.z);
      ends[found] = a + (b - a) * t;
      ends[found++].z = values ? values[face[k]] * (1 - t) + values[face[(k + 1) % 3]] * t : 0;
    }
    if (found < 2)
      return;
    // A step for each pixel along the longer axis, but only within the picture.
    const Exact line = ends[1] - ends[0];
    const int axis = fabs(line.y) > fabs(line.x);
    const f64 from = min(ends[0][axis], ends[1][axis]), to = max(ends[0][axis], ends[1][axis]);
    const f64 last = min(rint(to), (axis ? size.y : size.x) - 1.);
    for (f64 at = max(rint(from), 0.); at <= last; at++) {
      const Exact p =
          ends[0] + line * (to > from ? clamp((at - ends[0][axis]) / line[axis], 0., 1.) : 0);
      for (int side = 0; side < width; side++) {
        const f64 across = rint(p[1 - axis] - (width - 1) / 2.) + side;
        const f64 x = axis ? across : at, y = axis ? at : across;
        if (x >= 0 && y >= 0 && x < size.x && y < size.y)
          atomicMax(&marks[size.index(x, y, 0)], u64(number + 1) << 32 | bit_cast<u32>(f32(p.z)));
      }
    }
  });
}

// By the scale if it has colours, or else by the mesh's own, or else in `plain`.
__global__ void paint_cut(Vec<u8> *rgb, i64 count, const u64 *marks, const Face *faces,
                          const Vec<u8> *colors, ColorScale scale, float3 plain) {
  for_each_index(count, [&](i64 i) {
    if (!marks[i])
      return;
    const f32 value = bit_cast<f32>(u32(marks[i]));
    if (scale.colors)
      rgb[i] = packed(is_nan(value) ? float3{0.5f, 0.5f, 0.5f} : scale(value));
    else
      rgb[i] = colors ? colors[faces[(marks[i] >> 32) - 1].x] : packed(plain);
  });
}
