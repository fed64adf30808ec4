// out = FUNCTION at each voxel, for vox.map, which writes the three pieces of code. Without
// coordinates the voxels are one flat run, moved in 16-byte packs. Neighbours and several outputs
// are left to stencil.cu.
//
// %param OUT        dtype
// %param REAL       dtype f32,f64   -- what the expression computes in
// %param INDEXED    integer 0..1    -- whether it uses x, y or z
// %param ARGUMENTS  code            -- , const u8 *in1, real s1
// %param INPUTS     code            -- , in1
// %param FUNCTION   code            -- (real x, real y, real z, real v1) { return v1 + s1; }
// %param NX integer 1..1073741824 late
// %param NY integer 1..1073741824 late
// %param NZ integer 1..1073741824 late
// %block 256
// %option one_thread
#include "loops.cuh"

using Out = %(OUT)s;
using real = %(REAL)s;

#include "expression.cuh"

template <class F, class... In>
__device__ void evaluate(Out *out, int first_z, F f, const In *...in) {
  const Size size = {%(NX)s, %(NY)s, %(NZ)s};
  if constexpr (%(INDEXED)s)
    for_each_voxel(size, [&](int x, int y, int z, i64 i) {
      out[i] = narrow<Out>(f(x, y, first_z + z, in[i]...));
    });
  else
    transform(
        size.count(), out, [&](In... values) { return narrow<Out>(f(0, 0, 0, values...)); }, in...);
}

__global__ void map(Out *out, int first_z %(ARGUMENTS)s) {
  evaluate(out, first_z, [=] %(FUNCTION)s %(INPUTS)s);
}
