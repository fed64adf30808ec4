// The second half of a gradient, a Hessian or a structure tensor: the filters along y and x of what
// derivatives_z.cu left, and then what is wanted of the result. The six components of a matrix
// never reach device memory.
//
// A block owns a tile of one plane. Its threads filter along y into shared memory, four columns by
// RUN rows each. Then each filters all components along x for four voxels, and finishes those.
// With SPILLS, for a reach that shared memory cannot hold, a block uses its part of `spill`.
//
// %param REAL   dtype f32,f64
// %param MAKES  choice GRADIENT,EIGENVALUES,NORM,VESSELNESS,ORIENTATION
// %param SPILLS integer 0..1 = 0
// %block 256
// %option one_thread sliced
// %precompile REAL=f32 MAKES=ORIENTATION,GRADIENT,EIGENVALUES,NORM,VESSELNESS
#include "block.cuh"
#include "derivatives.cuh"
#include "eigen.cuh"

enum Makes { GRADIENT, EIGENVALUES, NORM, VESSELNESS, ORIENTATION };

using Real = %(REAL)s;
using Quad = Pack<Real, QUAD>;
using Vector = Vec<Real>;
using Matrix = Symmetric<Real>;
constexpr Makes MAKES = %(MAKES)s;
constexpr bool SPILLS = %(SPILLS)s;

constexpr int RUN = 8; // as in lib/derivatives.lua
constexpr int COMPONENTS = MAKES == GRADIENT ? 3 : 6;
constexpr int SOURCES = MAKES == GRADIENT ? 2 : MAKES == ORIENTATION ? 6 : 3;
constexpr int RESULTS = MAKES == ORIENTATION ? 4 : MAKES == NORM || MAKES == VESSELNESS ? 1 : 3;

// Which of derivatives_z.cu's results a component is made of. A gradient's are x, z and y.
__device__ int source_of(int component) {
  return MAKES == ORIENTATION ? component : component == COMPONENTS - 1 ? 0 : component % 3;
}

__device__ int order_along_y(int component) {
  return MAKES == ORIENTATION ? 0
         : MAKES == GRADIENT  ? component / 2
                              : (component > 2) + (component > 4);
}

struct Box {
  int3 size;
  int2 padded; // a plane of the source, which covers whole runs and quads
  int2 tile;
};

// What the grid and the options contribute.
struct Finish {
  Vector to_frame[3];         // from derivatives along the axes to those in an orthonormal frame
  Vector to_world[3];         // from that frame
  bool is_flat;               // for a 2D image
  bool keeps_out;             // for the maximum with what is there
  Real sign;                  // -1 for dark tubes
  Real plate, blob, contrast; // Frangi's 1 / (2 alpha^2), and the same of beta and gamma
};

struct Target {
  Real *parts[4];
  i64 start, row_stride, plane_stride;
};

__device__ Vector turned(const Vector (&rows)[3], Vector v) {
  return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
}

// `to_frame` is lower triangular.
__device__ Matrix in_frame(Matrix h, const Finish &f) {
  const Vector x = f.to_frame[0], y = f.to_frame[1], z = f.to_frame[2], of_z = h(z);
  const Real xy = fma(h.xx, y.x, h.xy * y.y), yy = fma(h.xy, y.x, h.yy * y.y);
  return {
      x.x * x.x * h.xx,      x.x * of_z.x, dot(z, of_z), x.x * xy, fma(y.x, of_z.x, y.y * of_z.y),
      fma(y.x, xy, y.y * yy)};
}

__device__ Vector eigenvalues(Matrix m, bool is_flat) {
  return is_flat ? PlaneSpectrum<Real>(m).values() : Spectrum<Real>(m).values();
}

__device__ Real decay(Real x) {
  if constexpr (sizeof(Real) == 4)
    return __expf(-x);
  else
    return exp(-x);
}

// Frangi's measure. In a bright tube the eigenvalues across are the largest, and negative.
__device__ Real vesselness(Matrix h, const Finish &f) {
  const Real square = h.square_norm();
  if (!(square < INFINITY))
    return NAN;
  const Vector l = eigenvalues(h.scaled(f.sign), f.is_flat);
  const Real across = f.is_flat ? l.x : l.y, ratio = quotient(across, l.x);
  const Real along = quotient(l.z, across);
  const Real not_plate = f.is_flat ? 1 : 1 - decay(ratio * ratio * f.plate);
  const Real not_blob = decay(along * along * ratio * f.blob);
  return across < 0 && across + l.z <= 0 ? not_plate * not_blob * (1 - decay(square * f.contrast))
                                         : 0;
}

// The sign is free, so the largest component is made positive.
__device__ Vector signed_unit(Vector d) {
  const Real largest = abs(d.x) >= max(abs(d.y), abs(d.z)) ? d.x : abs(d.y) >= abs(d.z) ? d.y : d.z;
  return d * copysign(rsqrt(dot(d, d)), largest);
}

// The direction of least change, and the coherence.
__device__ Values<Real, 4> orientation(Matrix s, const Finish &f) {
  const Real trace = s.trace();
  if (!(trace > Spectrum<Real>::TINY && trace < INFINITY)) {
    const Real none = trace < INFINITY ? 0 : NAN;
    return {none, none, none, none};
  }
  const auto of = [&](auto spectrum) -> Values<Real, 4> {
    const Vector l = spectrum.values(),
                 d = signed_unit(turned(f.to_world, spectrum.lowest_vector()));
    return {d.x, d.y, d.z, clamp(2 * (l.y - l.x), Real(0), Real(1))};
  };
  s = s.scaled(1 / trace);
  return f.is_flat ? of(PlaneSpectrum<Real>(s)) : of(Spectrum<Real>(s));
}

template <Makes WHAT>
__device__ Values<Real, RESULTS> finish(const Real (&c)[COMPONENTS], const Finish &f) {
  Values<Real, RESULTS> results;
  const auto give = [&](auto values) { memcpy(&results, &values, sizeof results); };
  if constexpr (WHAT == GRADIENT) {
    give(turned(f.to_frame, {c[0], c[2], c[1]}));
  } else {
    Matrix m;
    memcpy(&m, c, sizeof c);
    if constexpr (WHAT == ORIENTATION)
      give(orientation(m, f));
    else if constexpr (WHAT == EIGENVALUES)
      give(eigenvalues(in_frame(m, f), f.is_flat));
    else if constexpr (WHAT == NORM)
      give(in_frame(m, f).square_norm());
    else
      give(vesselness(in_frame(m, f), f));
  }
  return results;
}

// One job of the filter along y. Both strides count quads.
__device__ void filter_along_y(Quad *to, int to_stride, const Quad *from, u32 from_stride,
                               int order, Gaussian<Real> g) {
  const auto read = [&](int at, int k) {
    const Quad q = from[(at + k) * from_stride];
    return Values<Real, QUAD>{q.at[0], q.at[1], q.at[2], q.at[3]};
  };
  Real sums[RUN][QUAD];
  g.weights += order == 2; // so that both derivatives run the same code
  if (order == 0)
    slide<0, 0, 0, 0>(sums, g, read);
  else
    slide<1, 1, 1, 1>(sums, g, read);
#pragma unroll
  for (int i = 0; i < RUN; i++)
    to[i * to_stride] = {sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
}

// The components are `stride` apart in `row`.
template <int N>
__device__ void filter_along_x(Real (&sums)[QUAD][N], const Quad *row, int stride,
                               Gaussian<Real> g) {
  Quad quads[N];
  const auto read = [&](int at, int k) {
    Values<Real, N> values;
#pragma unroll
    for (int c = 0; c < N; c++) {
      if (k == 0)
        quads[c] = row[c * stride + u32(at) / QUAD];
      values.at[c] = quads[c].at[k];
    }
    return values;
  };
  if constexpr (N == 3)
    slide<1, 0, 0>(sums, g, read);
  else if constexpr (MAKES == ORIENTATION && N == 6)
    slide<0, 0, 0, 0, 0, 0>(sums, g, read);
  else
    slide<2, 1, 0, 1, 0, 0>(sums, g, read);
}

// NaN stays, whichever has it.
__device__ Real higher(Real a, Real b) {
  return a > b || is_nan(a) ? a : b;
}

__device__ void store(Real *to, Quad quad, int count, bool keeps_out) {
  if (count >= QUAD && size_t(to) % alignof(Quad) == 0) {
    if (keeps_out) {
      const Quad old = *(Quad *)to;
      for (int i = 0; i < QUAD; i++)
        quad.at[i] = higher(quad.at[i], old.at[i]);
    }
    *(Quad *)to = quad;
    return;
  }
#pragma unroll
  for (int i = 0; i < QUAD; i++)
    if (i < count)
      to[i] = keeps_out ? higher(quad.at[i], to[i]) : quad.at[i];
}

// For NORM, the first element of `out` rises to the largest finite square of the Hessian's norm.
__global__ void __launch_bounds__(THREADS, sizeof(Real) == 4 ? 2 : 1)
    in_planes(Target out, const Quad *__restrict__ in, Quad *spill, Box box, Gaussian<Real> along_x,
              Gaussian<Real> along_y, Finish f) {
  extern __shared__ Quad shared[];
  const u32 across = divide_up(box.size.x, box.tile.x), down = divide_up(box.size.y, box.tile.y);
  const int x0 = blockIdx.x % across * box.tile.x, y0 = blockIdx.x / across % down * box.tile.y;
  const int z = blockIdx.x / across / down, height = min(box.tile.y, box.size.y - y0);
  const u32 width = divide_up(min(box.tile.x, box.size.x - x0), QUAD),
            pitch = width + along_x.quads;
  const u32 runs = divide_up(height, RUN), in_pitch = box.padded.x / QUAD;
  const i64 own = i64(box.tile.x / QUAD + along_x.quads) * box.tile.y * COMPONENTS;
  Quad *rows = SPILLS ? spill + blockIdx.x * own : shared; // each row has its components in turn

  block_stride(COMPONENTS * runs * pitch, [&](u32 job) {
    const u32 x = job % pitch, y = job / pitch % runs * RUN, c = job / pitch / runs;
    const i64 row = (i64(z) * SOURCES + source_of(c)) * box.padded.y + y0 + y;
    filter_along_y(rows + (y * COMPONENTS + c) * pitch + x, COMPONENTS * pitch,
                   in + row * in_pitch + x0 / QUAD + x, in_pitch, order_along_y(c), along_y);
  });
  __syncthreads();

  Real highest = 0;
  block_stride(height * width, [&](u32 job) {
    const int x = job % width, y = job / width, count = box.size.x - x0 - x * QUAD;
    Real sums[QUAD][COMPONENTS];
    filter_along_x(sums, rows + y * COMPONENTS * pitch + x, pitch, along_x);
    Values<Real, RESULTS> made[QUAD];
#pragma unroll
    for (int i = 0; i < QUAD; i++) {
      made[i] = finish<MAKES>(sums[i], f);
      if (i < count && made[i].at[0] < INFINITY)
        highest = max(highest, made[i].at[0]);
    }
    const i64 at = out.start + z * out.plane_stride + (y0 + y) * out.row_stride + x0 + x * QUAD;
#pragma unroll
    for (int k = 0; k < (MAKES == NORM ? 0 : RESULTS); k++)
      store(out.parts[k] + at, {made[0].at[k], made[1].at[k], made[2].at[k], made[3].at[k]}, count,
            MAKES == VESSELNESS && f.keeps_out);
  });
  if constexpr (MAKES == NORM) {
    using Bits = Unsigned<sizeof(Real)>; // which are in the order of numbers that are not negative
    highest = block_reduce(highest, [](Real a, Real b) { return max(a, b); });
    if (threadIdx.x == 0)
      atomicMax((Bits *)out.parts[0], bit_cast<Bits>(highest));
  }
}
