// Thins a packed mask to curves, after Lee, Kashyap and Chu (1994). A pass takes one layer from one
// of six sides. `mark` finds its voxels, and `peel` removes those that still can go, in eight
// subgrids by parity. No two voxels of a subgrid are neighbours, so they can go at once, and the
// result does not depend on the order of the threads. Voxels are held back until `release` reaches
// their distance from the surface, so the mask shrinks evenly in the world, not toward a box.
//
// A thread has 32 voxels, and most find nothing to do in one load. The bits of a 400^3 volume
// fit in the cache of a large GPU.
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
  __device__ u32 removable(const Window &window, u32 voxels) const {
    u32 found = 0;
    for_each_bit(voxels, [&](int bit) {
      const u32 around = window.around(bit);
      if (around & behind() && around & (around - 1) && is_simple(around))
        found |= 1u << bit;
    });
    return found;
  }
};

// What a round of six passes has found. It starts as zero.
struct Round {
  u32 has_changed, inverted_nearest; // the bits of the least distance that is still held
};

// Clears the voxels of `held` whose distance is at most `level`.
__global__ void release(void *held, const float *distance, int3 size, float level, Round *round) {
  const Words words(size);
  u32 nearest = ~0u;
  words.for_each([&](i64 index) {
    u32 &word = ((u32 *)held)[index], left = 0;
    if (!word)
      return;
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

// `held` may be null.
__global__ void mark(void *marks, const void *mask, const void *held, int3 size, Side side,
                     Round *round) {
  const Words words(size);
  words.for_each([&](i64 index) {
    const u32 *word = (const u32 *)mask + index;
    u32 found = *word & ~(held ? ((const u32 *)held)[index] : 0);
    if (found) {
      const int3 at = words.place(index);
      if (found &= side.exposed(word, words.size, at))
        found = side.removable({(const u32 *)mask, words.size, at, found}, found);
    }
    ((u32 *)marks)[index] = found;
    if (found && !round->has_changed)
      round->has_changed = 1;
  });
}

// Takes the rows whose y and z have one parity. A block has `rows` whole ones, so it can do the
// even and the odd x in one launch.
__global__ void peel(void *mask, const void *marks, int3 voxels, Side side, int2 parity, int rows) {
  const Size size = Words(voxels).size;
  const u32 down = divide_up(size.y, 2);
  const i64 first = i64(blockIdx.x) * rows;
  const u32 first_y = first % down, first_z = first / down;
  for (int odd = 0; odd < 2; odd++) {
    block_stride(rows * size.x, [&](u32 i) {
      const u32 row = first_y + i / size.x;
      const int3 at = {int(i % size.x), int(row % down * 2 + parity.x),
                       int((first_z + row / down) * 2 + parity.y)};
      if (!size.contains(0, at.y, at.z))
        return;
      const i64 index = size.index(at.x, at.y, at.z);
      if (const u32 marked = ((const u32 *)marks)[index] & 0x55555555u << odd)
        ((u32 *)mask)[index] &= ~side.removable({(u32 *)mask, size, at, marked}, marked);
    });
    __syncthreads();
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
