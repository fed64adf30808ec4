// The sums of the six products of a vector field's components, and the number of its vectors. Each
// block leaves its own, and one block then adds those up, so the order is fixed. Vectors count by
// their direction and their weight. Those that are zero or not finite are left out.
//
// %param REAL dtype f32,f64
// %block 256
// %option one_thread
// %precompile REAL=f32
#include "block.cuh"
#include "loops.cuh"
#include "vector.cuh"

using Real = %(REAL)s;

constexpr int COUNT = 8; // xx, yy, zz, xy, xz, yz; the voxels that count; those of negative weight
struct Sums {
  f64 at[COUNT];
};

__device__ Sums add(Sums a, Sums b) {
  for (int k = 0; k < COUNT; k++)
    a.at[k] += b.at[k];
  return a;
}

__device__ void publish(Sums own, Sums *out) {
  own = block_reduce(own, [](Sums a, Sums b) { return add(a, b); });
  if (threadIdx.x == 0)
    *out = own;
}

__global__ void sum_products(Sums *partial, const Real *x, const Real *y, const Real *z,
                             const u8 *mask, const Real *weights, i64 count) {
  Sums own = {};
  for_each_index(count, [&](i64 i) {
    const Vec<f64> d = {x[i], y[i], z[i]};
    const f64 weight = mask && !mask[i] ? 0 : weights ? weights[i] : 1;
    const Vec<f64> e = d * (weight / dot(d, d));
    own.at[7] += weight < 0;
    if (const f64 trace = dot(d, e); trace > 0 && trace < INFINITY)
      own = add(own, {d.x * e.x, d.y * e.y, d.z * e.z, d.x * e.y, d.x * e.z, d.y * e.z, 1, 0});
  });
  publish(own, &partial[blockIdx.x]);
}

// The result replaces the first partial one.
__global__ void merge(Sums *partial, int count) {
  Sums own = {};
  block_stride(count, [&](int i) { own = add(own, partial[i]); });
  publish(own, partial);
}
