// The FFT along one axis of a volume, in one read and one write of it.
//
// A block takes a few neighbouring lines into shared memory, with a team of threads for each. Along
// x a team is a run of threads. Along y and z the teams alternate, so that a warp reads
// neighbouring columns. On the CPU a lone thread takes its lines as the lanes of a SIMD vector.
//
// %param T      dtype f32,f64
// %param SHARED integer 0..1 -- whether the lines fit in shared memory; else they are in `scratch`
// %block 256
// %option one_thread fmad
// %precompile T=f32,f64 SHARED=1,0
#include "border.cuh"
#include "fft.cuh"
#include "loops.cuh"

using T = %(T)s;
using Value = vk::Complex<T>;

#if VK_ONE_THREAD
constexpr int OWN = 8; // lines of a thread, as in lua/voxkiln/kit/fft/lines.lua
typedef T Lanes __attribute__((vector_size(OWN * sizeof(T))));
#else
constexpr int OWN = 1;
using Lanes = T;
#endif

using Line = vk::FftLine<T, Lanes>;

struct Work {
  i64 count;     // of lines
  i64 step;      // between a line's samples in memory
  int per_block; // lines; a power of two
  void *scratch;
};

// With `im` null, `re` has the real and imaginary parts in turn, or only real parts.
struct Signal {
  T *re, *im;
  bool is_real;
};

// The part of a real volume that is transformed. It may reach beyond the volume.
struct Box {
  int3 volume_size, from, size;
  int rows_together; // 2 if rows go in pairs, as the two parts of one complex line
};

__device__ Value get(const vk::Complex<Lanes> &z, int own) {
  return {((const T *)&z.re)[own], ((const T *)&z.im)[own]};
}

__device__ void put(vk::Complex<Lanes> &z, int own, Value value) {
  ((T *)&z.re)[own] = value.re, ((T *)&z.im)[own] = value.im;
}

// f(own, i) for this thread's share of the first `count` positions of each of its lines.
template <class F> __device__ void each(const Line &line, int count, F f) {
  line.share(count, [&](int i) {
    for (int own = 0; own < OWN; own++)
      f(own, i);
  });
}

// As `each`, but put(own, i, fetch(own, i)), with several fetches in flight together.
template <class Fetch, class Put>
__device__ void each_fetched(const Line &line, int count, Fetch fetch, Put put) {
  constexpr int AHEAD = VK_ONE_THREAD ? 1 : 8;
  for (int first = line.lane; first < count; first += AHEAD * line.lanes)
    for (int own = 0; own < OWN; own++) {
      decltype(fetch(0, 0)) fetched[AHEAD];
      VK_UNROLLED for (int k = 0; k < AHEAD; k++) {
        fetched[k] = fetch(own, min(first + k * line.lanes, count - 1));
      }
      VK_UNROLLED for (int k = 0; k < AHEAD; k++) {
        if (first + k * line.lanes < count)
          put(own, first + k * line.lanes, fetched[k]);
      }
    }
}

// f(line, first, kept) with the number of this thread's first line, and how many of its lines
// exist. The others must still be loaded, with anything, and transformed.
template <class F> __device__ void for_each_line(const Work &work, const FftPlan &plan, F f) {
  extern __shared__ vk::Complex<Lanes> nearby[];
  const int teams = work.per_block / OWN, lanes = blockDim.x / teams;
  const bool alternate = work.step > 1;
  const int team = alternate ? threadIdx.x % teams : threadIdx.x / lanes;
  const int lane = alternate ? threadIdx.x / teams : threadIdx.x % lanes;
  constexpr bool IS_NEARBY = %(SHARED)s && !VK_ONE_THREAD;
  auto *all =
      IS_NEARBY ? nearby : (vk::Complex<Lanes> *)work.scratch + i64(blockIdx.x) * teams * plan.room;
  const Line line = {plan, all + (alternate ? team : team * plan.room), lane, lanes,
                     alternate ? teams : 1};
  for (i64 tile = blockIdx.x; tile * work.per_block < work.count; tile += gridDim.x) {
    const i64 first = tile * work.per_block + team * OWN;
    f(line, first, int(clamp<i64>(work.count - first, 0, OWN)));
    __syncthreads();
  }
}

// `out` may be `in`. With `sign` -1, conjugating before and after makes it the inverse.
__global__ void __launch_bounds__(THREADS, sizeof(T) == 4 ? 4 : 1)
    complex_lines(Signal out, Signal in, Work work, FftPlan plan, T sign, T scale) {
  for_each_line(work, plan, [&](const Line &line, i64 first, int kept) {
    i64 starts[OWN];
    for (int own = 0; own < OWN; own++) {
      i64 number = min(first + own, work.count - 1), outer = number / work.step;
      starts[own] = number + outer * work.step * (plan.length - 1);
    }
    auto load = [&](auto read) {
      each_fetched(
          line, plan.length, [&](int own, int i) { return read(starts[own] + i * work.step); },
          [&](int own, int i, Value z) {
            put(line.sample(i), own, {z.re, sign * z.im});
          });
    };
    if (in.im || in.is_real)
      load([&](i64 at) { return Value{in.re[at], in.im ? in.im[at] : 0}; });
    else
      load([&](i64 at) { return ((const Value *)in.re)[at]; });
    line.transform();
    each(line, plan.length, [&](int own, int k) {
      Value z = get(line.bin(k), own);
      z = {z.re * scale, z.im * (sign * scale)};
      i64 at = starts[own] + k * work.step;
      if (own < kept && out.im)
        out.re[at] = z.re, out.im[at] = z.im;
      else if (own < kept)
        ((Value *)out.re)[at] = z;
    });
  });
}

// The one or two rows that make up a line.
struct Rows {
  int count, y, z;
  i64 in_spectrum;

  __device__ static Rows of(const Box &box, const Work &work, i64 number) {
    const int per_plane = divide_up(box.size.y, box.rows_together);
    number = min(number, work.count - 1);
    const int z = number / per_plane, y = (number - i64(z) * per_plane) * box.rows_together;
    return {min(box.rows_together, box.size.y - y), box.from.y + y, box.from.z + z,
            (i64(z) * box.size.y + y) * (box.size.x / 2 + 1)};
  }

  // Null for a row that is absent, or that the border's constant stands for.
  __device__ T *in_volume(T *volume, int3 size, int row, int border) const {
    const int j = fold(y + row, size.y, border), k = fold(z, size.z, border);
    return row < count && (j | k) >= 0 ? volume + (i64(k) * size.y + j) * size.x : nullptr;
  }
};

// Along x, keeping the bins up to half the length. The spectra of a pair of rows are the even and
// the odd part of their line's.
__global__ void __launch_bounds__(THREADS, sizeof(T) == 4 ? 4 : 1)
    from_real(Value *out, const T *in, Box box, Work work, FftPlan plan, int border, T outside) {
  const int bins = plan.length / 2 + 1;
  for_each_line(work, plan, [&](const Line &line, i64 first, int kept) {
    Rows rows[OWN];
    const T *a[OWN], *b[OWN];
    for (int own = 0; own < OWN; own++) {
      rows[own] = Rows::of(box, work, first + own);
      a[own] = rows[own].in_volume((T *)in, box.volume_size, 0, border);
      b[own] = rows[own].in_volume((T *)in, box.volume_size, 1, border);
    }
    auto fetch = [&](int own, int x) {
      return Value{a[own] && x >= 0 ? a[own][x] : outside, b[own] && x >= 0 ? b[own][x] : outside};
    };
    // The margins go apart, so that no branch of `fold` lies between the loads of the rest.
    const int low = clamp(-box.from.x, 0, plan.length),
              inside = clamp(box.volume_size.x - box.from.x, low, plan.length) - low;
    each_fetched(
        line, inside, [&](int own, int i) { return fetch(own, box.from.x + low + i); },
        [&](int own, int i, Value z) { put(line.sample(low + i), own, z); });
    each(line, plan.length - inside, [&](int own, int i) {
      i += i < low ? 0 : inside;
      put(line.sample(i), own, fetch(own, fold(box.from.x + i, box.volume_size.x, border)));
    });
    line.transform();
    each(line, bins, [&](int own, int k) {
      Value z = get(line.bin(k), own), opposite = get(line.bin(k ? plan.length - k : 0), own);
      if (own < kept)
        out[rows[own].in_spectrum + k] = (z + opposite.conjugate()).scaled(T(0.5));
      if (own < kept && rows[own].count == 2)
        out[rows[own].in_spectrum + bins + k] = (opposite.conjugate() - z).times_i().scaled(T(0.5));
    });
  });
}

// The inverse, which writes the part of the box that lies in the volume.
__global__ void __launch_bounds__(THREADS, sizeof(T) == 4 ? 4 : 1)
    to_real(T *out, const Value *in, Box box, Work work, FftPlan plan, T scale) {
  const int bins = plan.length / 2 + 1;
  for_each_line(work, plan, [&](const Line &line, i64 first, int kept) {
    Rows rows[OWN];
    T *a[OWN], *b[OWN];
    for (int own = 0; own < OWN; own++) {
      rows[own] = Rows::of(box, work, first + own);
      a[own] = own < kept ? rows[own].in_volume(out, box.volume_size, 0, CONSTANT) : nullptr;
      b[own] = own < kept ? rows[own].in_volume(out, box.volume_size, 1, CONSTANT) : nullptr;
    }
    auto fetch = [&](int own, int k) {
      const Value *row = in + rows[own].in_spectrum;
      return Pack<Value, 2>{row[k], rows[own].count == 2 ? row[bins + k] : Value{}};
    };
    each_fetched(line, bins, fetch, [&](int own, int k, Pack<Value, 2> pair) {
      Value p = pair.at[0], q = pair.at[1];
      if (k == 0 || 2 * k == plan.length)
        p.im = q.im = 0;
      else
        put(line.sample(plan.length - k), own, p - q.times_i());
      put(line.sample(k), own, (p + q.times_i()).conjugate());
    });
    line.transform();
    const int low = max(-box.from.x, 0), high = min(box.volume_size.x - box.from.x, plan.length);
    each(line, high - low, [&](int own, int i) {
      Value z = get(line.bin(low + i), own);
      if (a[own])
        a[own][box.from.x + low + i] = z.re * scale;
      if (b[own])
        b[own][box.from.x + low + i] = z.im * -scale;
    });
  });
}
