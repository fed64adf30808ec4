// The first stage of the watershed: a relief of any type becomes keys (see types.cuh). The highest
// key is kept for the voxels that no flood may enter.
//
// %param T     dtype
// %param LEVEL dtype u32,u64
// %block 256
// %option one_thread
// %precompile T=f32,u8,i8,u16,i16 LEVEL=u32
// %precompile T=f64,u32,i32,u64,i64 LEVEL=u64
#include "loops.cuh"

using T = %(T)s;
using Level = %(LEVEL)s;

// `seeds` are the floors at the markers. With `is_inverted` the flood starts from the top.
__global__ void lay_floors(Level *__restrict__ floors, Level *__restrict__ seeds,
                           const T *__restrict__ relief, const u32 *__restrict__ markers,
                           const u8 *__restrict__ mask, i64 count, bool is_inverted) {
  constexpr Level DRY = highest<Level>();
  for_each_index(count, [&](i64 i) {
    Key<T> key = is_inverted ? ~to_key(relief[i]) : to_key(relief[i]);
    Level floor = is_nan(relief[i]) || (mask && !mask[i]) ? DRY : min(Level(key), Level(DRY - 1));
    floors[i] = floor, seeds[i] = markers[i] ? floor : DRY;
  });
}
