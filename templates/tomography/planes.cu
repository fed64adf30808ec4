// Two views both see each plane through their two sources. By Grangeat's formula, the derivative
// of the object's integral over that plane follows from the integrals along the lines in which such
// planes meet the detector, so the two views must agree on it. `integrate` tabulates those lines, a
// thread for each. `compare` then needs only look-ups, as a roll or an offset just moves the lines.
//
// %block 256
// %option one_thread
// %precompile
#include "items.cuh"
#include "mismatch.cuh"
#include "vector.cuh"

// Lengths on the detector are in widths of its pixels, from `origin`.
struct Detector {
  int2 size;
  float2 origin; // where the axis meets the source's level
  float2 signs;  // of the columns toward rising angles, and of the rows along the axis
  float aspect;
  float curvature; // 1 over the distance from the source; 0 for a parallel beam
};

// In each view's table, x is a line's distance from the origin and y is its slope.
struct Table {
  int2 size;
  float2 first; // the distance and the angle of entry (0, 0)
  float step;   // between angles
};

// A line whose ends are not both in air is NaN, since the object goes on beyond them.
__global__ void integrate(float *out, Table table, const float *views, int count, Detector d,
                          float air) {
  for_each_voxel({table.size.x, table.size.y, count}, [&](int i, int j, int view, i64 at) {
    float distance = table.first.x + i, angle = table.first.y + j * table.step;
    float slope = tanf(angle), secant = 1 / cosf(angle);
    float sum = 0, first = NAN, last = NAN;
    for (int column = 0; column < d.size.x; column++) {
      float x = column - d.origin.x, y = fmaf(x, slope, distance * secant);
      float value = sample_inside(views, d.size, view, column, d.origin.y + y / d.aspect);
      if (!isfinite(value))
        continue;
      first = isfinite(first) ? first : value, last = value;
      sum += value / sqrtf(1 + (x * x + y * y) * d.curvature * d.curvature);
    }
    out[at] = fabsf(first) <= air && fabsf(last) <= air ? sum * secant : NAN;
  });
}

// The source circles the z axis at a distance of 1.
struct Source {
  float angle, height;

  __device__ float3 place() const { return {cosf(angle), sinf(angle), height}; }
};

// A plane as one view sees it.
struct Trace {
  float distance, angle, gain;
};

__device__ Trace trace(float3 normal, Source source, const Detector &d) {
  float cosine = cosf(source.angle), sine = sinf(source.angle);
  float x = (normal.y * cosine - normal.x * sine) * d.signs.x, y = normal.z * d.signs.y;
  float length = copysignf(sqrtf(x * x + y * y), y);
  return {(normal.x * cosine + normal.y * sine) / (length * d.curvature), atanf(-x / y),
          1 / (length * fabsf(length))};
}

struct Tables {
  const float *values;
  Table shape;

  __device__ float derivative(int view, Trace t, Line line, const Detector &d) const {
    float angle = t.angle + line.roll, y = (angle - shape.first.y) / shape.step;
    float x = t.distance - (line.column - d.origin.x) * sinf(angle) - shape.first.x;
    return t.gain * (sample_inside(values, shape.size, view, x + 0.5f, y) -
                     sample_inside(values, shape.size, view, x - 0.5f, y));
  }
};

constexpr int SAMPLES = 128;

// A thread compares one view with the others, on planes that cross the axis in one of `bands` of
// height. Those of a parallel beam are all level.
__global__ void compare(Mismatch *out, int bands, const float *values, Table table,
                        const Source *sources, int count, Detector d, Line line, float2 step) {
  const Tables tables = {values, table};
  for_each_item(count * bands, [&](int at) {
    const int view = at % count, band = at / count;
    Differences differences;
    for (int i = 0; i < SAMPLES; i++) {
      float2 random = scattered(u32(at) * SAMPLES + i);
      int other = (view + 1 + int(random.x * (count - 1))) % count;
      float up = ((band + random.y) / bands * (d.size.y - 1) - d.origin.y) * d.aspect;
      Trace a = {up, 0, 1}, b = a;
      if (d.curvature > 0) {
        float3 from = sources[view].place(), to = sources[other].place();
        float3 on_axis = {0, 0, (from.z + to.z) / 2 + up * d.signs.y * d.curvature};
        float3 normal = normalized(cross(to - from, on_axis - from));
        a = trace(normal, sources[view], d), b = trace(normal, sources[other], d);
      }
      differences.add([&](int k) {
        Line own = trial(line, step, k);
        return tables.derivative(view, a, own, d) - tables.derivative(other, b, own, d);
      });
    }
    out[at] = differences.mismatch(SAMPLES / 8);
  });
}
