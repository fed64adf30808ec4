// Thins a packed mask to curves, after Lee, Kashyap and Chu (1994). A pass takes one layer from one
// of six sides. `mark` finds its voxels, and `peel` removes those that still can go, in eight
// subgrids by parity. No two voxels of a subgrid are neighbours, so they can go at once, and the
// result does not depend on the order of the threads. Voxels are held back until `release` reaches
// their distance from the surface, so the mask shrinks evenly in the world, not toward a box.
//
// A thread looks at a word of 32 voxels, and most find nothing to do in one load. The block then
// shares out the voxels that need a test, which come in runs. The bits of a 400^3 volume fit in the
// cache of a large GPU.
//
// %block 256
// %option one_thread
// %precompile
#include "block.cuh"
#include "window.cuh"

// Parts of a neighbourhood: the low plane across each axis, and who shares a face or an edge.
constexpr u32 LOW_X = 0x1249249, LOW_Y = 0x01c0e07, LOW_Z = 0x00001ff;
constexpr u32 FACES = 0x0415410, EDGES = 0x2aa8aaa;

__device__ u32 step_x(u32 bits) {
  return (bits & ~(LOW_X << 2)) << 1 | (bits & ~LOW_X) >> 1;
}
__device__ u32 step_y(u32 bits) {
  return (bits & ~(LOW_Y << 6)) << 3 | (bits & ~LOW_Y) >> 3;
}
__device__ u32 step_z(u32 bits) {
  return bits << 9 | bits >> 9;
}

// Whether the lowest of `goals` reaches the others by repeating `grow` inside `within`.
template <class Grow> __device__ bool are_joined(u32 goals, u32 within, Grow grow) {
  for (u32 reached = goals & -goals, before = 0; reached != before;) {
    before = reached, reached = grow(reached) & within;
    if (!(goals & ~reached))
      return true;
  }
  return false;
}

// Whether a voxel can go without a change of topology (Bertrand and Malandain, 1994): its set
// neighbours are one piece, and its empty faces are one piece by way of the edges.
__device__ bool is_simple(u32 around) {
  const auto by_corners = [](u32 bits) {
    bits |= step_x(bits), bits |= step_y(bits);
    return bits | step_z(bits);
  };
  const auto by_faces = [](u32 bits) { return bits | step_x(bits) | step_y(bits) | step_z(bits); };
  return are_joined(around, around, by_corners) &&
         are_joined(~around & FACES, ~around & (FACES | EDGES), by_faces);
}

// The side that a pass takes from.
struct Side {
  int axis, sign;

  // The voxels of a word that have nothing in front of them.
  __device__ u32 exposed(const u32 *word, Size size, int3 at) const {
    const int dx = axis == 0 ? sign : 0, dy = axis == 1 ? sign : 0, dz = axis == 2 ? sign : 0;
    const u32 next =
        size.contains(at.x + dx, at.y + dy, at.z + dz) ? word[size.index(dx, dy, dz)] : 0;
    return *word & ~(dx > 0 ? *word >> 1 | next << 31 : dx < 0 ? *word << 1 | next >> 31 : next);
  }

  // The nine neighbours behind a voxel.
  __device__ u32 behind() const {
    const u32 low = axis == 0 ? LOW_X : axis == 1 ? LOW_Y : LOW_Z;
    return sign > 0 ? low : low << (axis == 0 ? 2 : axis == 1 ? 6 : 18);
  }

  // The end of a curve stays. So does a voxel with nothing behind it: a flat ribbon is all surface
  // when seen from above, and would be eaten from its end.
  __device__ bool takes(u32 around) const {
    return around & behind() && around & (around - 1) && is_simple(around);
  }
};

// A stub is an end of one voxel on something that is not a curve. The rim of a shrinking plate
// keeps leaving them behind, and each would grow into a spur.
__device__ bool is_stub(const void *mask, Size size, Vec<int> at, u32 around) {
  return __popc(around) == 1 &&
         __popc(neighbours_of(mask, size, neighbour(at, __ffs(around) - 1))) > 2;
}

// The whole block calls this. pick(k, word) is called for each k below THREADS. It returns some
// bits of a word, and sets `word` to its place. Then visit(voxel) is called for each of those bits.
template <class Pick, class Visit> __device__ void share_voxels(Pick pick, Visit visit) {
  __shared__ int3 words[THREADS];
  __shared__ u16 list[32 * THREADS];
  __shared__ u32 count;
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  block_stride(THREADS, [&](int k) {
    if (const u32 bits = pick(k, words[k])) {
      u16 *next = list + shared_add(&count, u32(__popc(bits)));
      for_each_bit(bits, [&](int bit) { *next++ = 32 * k + bit; });
    }
  });
  __syncthreads();
  block_stride(count, [&](int i) {
    const int3 word = words[list[i] / 32];
    visit(Vec<int>{32 * word.x + list[i] % 32, word.y, word.z});
  });
  __syncthreads();
}

__device__ bool has_bit(const void *bits, Size size, Vec<int> at) {
  return ((const u32 *)bits)[size.index(at.x / 32, at.y, at.z)] >> at.x % 32 & 1;
}

// No other block writes the voxel's word, so a lone thread needs no atomic.
__device__ void flip(void *bits, Size size, Vec<int> at) {
  u32 *word = (u32 *)bits + size.index(at.x / 32, at.y, at.z);
  if constexpr (VK_ONE_THREAD)
    *word ^= 1u << at.x % 32;
  else
    atomicXor(word, 1u << at.x % 32);
}

// What a round of six passes has found. It starts as zero.
struct Round {
  u32 has_changed, inverted_nearest; // the bits of the least distance that is still held
};

// Clears the voxels of `held` whose distance is at most `level`.
__global__ void release(void *held, const float *distance, int3 size, float level, Round *round) {
  const Words words(size);
  u32 nearest = ~0u;
  words.for_each([&](i64 index) {
    u32 &word = ((u32 *)held)[index];
    if (!word)
      return;
    u32 left = 0;
    const float *own = distance + words.first_voxel(index);
    for_each_bit(word, [&](int bit) {
      if (own[bit] > level)
        left |= 1u << bit, nearest = min(nearest, __float_as_uint(own[bit]));
    });
    word = left;
  });
  nearest = block_reduce(nearest, [](u32 a, u32 b) { return min(a, b); });
  if (threadIdx.x == 0 && ~nearest > round->inverted_nearest)
    atomicMax(&round->inverted_nearest, ~nearest);
}

// `held` may be null. `stubs` is zero, and gets the marks of the stubs. If it is null, they stay.
__global__ void mark(void *marks, void *stubs, const void *mask, const void *held, int3 size,
                     Side side, Round *round) {
  const Words words(size);
  const auto pick = [&](int k, int3 &at) -> u32 {
    const i64 index = i64(blockIdx.x) * THREADS + k;
    if (index >= words.size.count())
      return 0;
    const u32 *word = (const u32 *)mask + index;
    const u32 released = *word & ~(held ? ((const u32 *)held)[index] : 0);
    ((u32 *)marks)[index] = 0;
    return released ? released & side.exposed(word, words.size, at = words.place(index)) : 0;
  };
  bool has_marked = false;
  share_voxels(pick, [&](Vec<int> at) {
    const u32 around = neighbours_of(mask, words.size, at);
    const bool has_stub = stubs && is_stub(mask, words.size, at, around);
    if (has_stub)
      flip(stubs, words.size, at);
    if (has_stub || side.takes(around))
      flip(marks, words.size, at), has_marked = true;
  });
  if (has_marked && !round->has_changed)
    round->has_changed = 1;
}

// Takes the rows whose y and z have one parity. A block has `rows` whole ones, so it can do the
// even and the odd x in one launch. It leaves `stubs` zero.
__global__ void peel(void *mask, void *stubs, const void *marks, int3 voxels, Side side,
                     int2 parity, int rows) {
  const Size size = Words(voxels).size;
  const u32 down = divide_up(size.y, 2), count = rows * size.x;
  const i64 first = i64(blockIdx.x) * rows;
  const u32 first_y = first % down, first_z = first / down;
  for (int odd = 0; odd < 2; odd++)
    for (u32 start = 0; start < count; start += THREADS) {
      const auto pick = [&](int k, int3 &place) -> u32 {
        const u32 i = start + k, row = first_y + i / size.x;
        const int3 at = {int(i % size.x), int(row % down * 2 + parity.x),
                         int((first_z + row / down) * 2 + parity.y)};
        if (i >= count || !size.contains(0, at.y, at.z))
          return 0;
        place = at;
        return ((const u32 *)marks)[size.index(at.x, at.y, at.z)] & 0x55555555u << odd;
      };
      share_voxels(pick, [&](Vec<int> at) {
        const u32 around = neighbours_of(mask, size, at);
        const bool was_stub = stubs && has_bit(stubs, size, at);
        if (was_stub)
          flip(stubs, size, at);
        if (was_stub ? around != 0 : side.takes(around))
          flip(mask, size, at);
      });
    }
}

// `out` is zero.
__global__ void unpack(u8 *out, const void *mask, int3 size) {
  const Words words(size);
  words.for_each([&](i64 index) {
    for_each_bit(((const u32 *)mask)[index],
                 [&](int bit) { out[words.first_voxel(index) + bit] = 1; });
  });
}
