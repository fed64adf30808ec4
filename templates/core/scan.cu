// Replaces each element of an array by the sum of those before it. Each block owns one stretch: it
// first adds that up, and in a second launch scans it, starting from the sum of the earlier
// stretches. There are so few of those that every block adds them itself, which saves a launch.
//
// %param T dtype
// %block 256
// %option one_thread
// %precompile T=u32,u64
#include "block.cuh"
#include "loops.cuh"

using T = %(T)s;
constexpr int RUN = 4; // neighbouring elements that a thread scans by itself

// Every thread gets the sum.
template <class Term> __device__ u64 sum_of(const Term *terms, i64 first, i64 end) {
  u64 own = 0, total;
#pragma unroll 4
  for (i64 i = first + threadIdx.x; i < end; i += blockDim.x)
    own += terms[i];
  block_exclusive_sum(own, total);
  return total;
}

__global__ void sum_stretches(u64 *sums, const T *values, i64 count, i64 stretch) {
  i64 first = blockIdx.x * stretch;
  u64 sum = sum_of(values, first, min(first + stretch, count));
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

// The sum of everything goes after the last of `sums`.
__global__ void scan_stretches(T *values, u64 *sums, i64 count, i64 stretch) {
  u64 carry = sum_of(sums, 0, blockIdx.x);
  i64 end = min((blockIdx.x + 1) * stretch, count);
  for (i64 first = blockIdx.x * stretch; first < end; first += blockDim.x * RUN) {
    i64 at = first + threadIdx.x * RUN;
    T run[RUN];
    u64 own = 0, total;
#pragma unroll
    for (int k = 0; k < RUN; k++)
      own += run[k] = at + k < end ? values[at + k] : 0;
    u64 before = carry + block_exclusive_sum(own, total);
#pragma unroll
    for (int k = 0; k < RUN; before += run[k++])
      if (at + k < end)
        values[at + k] = before;
    carry += total;
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
    sums[gridDim.x] = carry;
}
