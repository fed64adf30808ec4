-- Kernels that use CUDA's libraries, which are run on each device and compiled with each NVRTC.
local uses = {}

uses.standard = [[
  #include <algorithm>
  #include <array>
  #include <cmath>
  #include <cstddef>
  #include <functional>
  #include <limits>
  #include <tuple>
  #include <type_traits>
  #include <utility>
  using namespace std;
  struct Pair { char a; int b; };
  __global__ void f(double *out) {
    std::array<int, 3> a = {1, 2, 9};
    std::swap(a[0], a[2]);
    out[0] = std::numeric_limits<std::uint16_t>::max();
    out[1] = numeric_limits<float>::infinity();
    out[2] = std::is_same_v<std::conditional_t<true, float, int>, decltype(std::exp(1.f))>;
    out[3] = std::min(std::clamp(7, 1, 2), max(3, 4));
    out[4] = std::make_pair(a[0], 1).first;
    out[5] = std::get<1>(std::make_tuple(1, sqrt(16)));
    out[6] = M_PI_2;
    out[7] = offsetof(Pair, b);
    out[8] = std::plus<int>()(6, std::is_trivially_copy_assignable<Pair>::value);
  }
]]

uses.complex = [[
  #include <complex>
  #include <cuComplex.h>
  #include <cupy/complex.cuh>
  #include <math_constants.h>
  #include <pycuda-complex.hpp>
  #include <thrust/complex.h>
  __global__ void f(complex<double> *out, thrust::complex<double> a, const complex<float> *in) {
    __shared__ pycuda::complex<float> kept[2];
    kept[1] = *in;
    complex<float> b = kept[1];
    std::complex<double> sum;
    sum += conj(a) * 2 - 1.f;
    cuComplex u = make_cuComplex(-3, 4), v = make_cuComplex(1, 2);
    cuComplex product = cuCmulf(u, v), quotient = cuCdivf(u, v);
    complex<double> all[] = {
        a * b, a / b, sqrt(a), exp(b), std::log(a), pow(a, 2), thrust::sin(b),
        polar(2.0, CUDART_PI / 2), 2.0 / a, {std::abs(a), norm(a)}, a * complex<double>(0, 1),
        {double(a != b && b == b), double(a == -3.0)}, {cuCrealf(product), cuCimagf(product)},
        {quotient.x, quotient.y}, {-sum.real(), std::sqrt(16.)}};
    for (auto z : all)
      *out++ = z;
  }
]]

uses.short_floats = [[
  #include <cuda_bf16.h>
  #include <cuda_fp16.h>
  #ifndef NAME
  #define NAME half
  #define Short __half
  #endif
  #define JOIN_(a, b) a##b
  #define JOIN(a, b) JOIN_(a, b)
  __device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
  __global__ void widen(float *out, const Short *in) { out[thread()] = in[thread()]; }
  __global__ void narrow(Short *out, const float *in, int count) {
    if (thread() < count) out[thread()] = JOIN(__float2, NAME)(in[thread()]);
  }
  __global__ void stencil(Short *out, const Short *in, Short weight) {
    __shared__ Short tile[64];
    int i = thread();
    tile[i] = in[i];
    __syncthreads();
    Short around = tile[(i + 63) % 64] + tile[(i + 1) % 64];
    out[i] = __hmul(__hfma(Short(-2.f), tile[i], around), weight);
  }
]]

uses.groups = [[
  #include <cooperative_groups.h>
  #include <cooperative_groups/reduce.h>
  #include <cooperative_groups/scan.h>
  namespace cg = cooperative_groups;
  __device__ int reverse(cg::thread_group group, int *shared, int value) {
    shared[group.thread_rank()] = value;
    group.sync();
    return shared[group.size() - 1 - group.thread_rank()];
  }
  __global__ void f(double *out) {
    __shared__ int shared[64];
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    int i = block.thread_rank();
    out += 5 * cg::this_grid().thread_rank();
    out[0] = reverse(block, shared, i);
    cg::sync(block);
    out[1] = cg::reduce(tile, i, cg::plus<int>());
    out[2] = cg::exclusive_scan(tile, 1);
    out[3] = tile.shfl(double(i), 3);
    out[4] = tile.ballot(i % 2 == 0) + 256 * tile.meta_group_rank();
  }
]]

uses.cub = [[
  #include <cub/cub.cuh>
  __global__ void f(int *values) {
    using Scan = cub::BlockScan<int, 256>;
    __shared__ Scan::TempStorage scratch;
    Scan(scratch).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
  }
]]

uses.curand = [[
  #include <curand_kernel.h>
  __global__ void f(uint4 *words, float *normal) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(0, i, 0, &state);
    uint4 first = curand4(&state);
    if (i == 0) *words = first;
    normal[i] = curand_normal(&state);
  }
]]

uses.surfaces = [[
  __global__ void volume(cudaSurfaceObject_t s) {
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    float outside = surf3Dread<float>(s, -4, y, z, cudaBoundaryModeZero);
    surf3Dwrite(surf3Dread<float>(s, 4 * x, y, z) * 2 + outside, s, 4 * x, y, z);
  }
  __global__ void layers(cudaSurfaceObject_t to, cudaSurfaceObject_t from) {
    unsigned short value;
    surf2Dread(&value, from, 2 * (threadIdx.x + 1), 0, cudaBoundaryModeClamp);
    surf2DLayeredwrite(value, to, 2 * threadIdx.x, 0, 1);
  }
  __global__ void sample(float *out, cudaTextureObject_t t) { *out = tex3D<float>(t, 1, .5f, .5f); }
]]

uses.structs = [[
  namespace astra {
  namespace detail { __constant__ float table[2][3]; }
  static __device__ int calls = 40;
  __constant__ int twin;
  namespace { __device__ const float *source; }
  __global__ void fetch(float *out) { *out = detail::table[1][1] + source[1] + twin; ++calls; }
  }
  namespace other { __constant__ int twin; __global__ void fetch(float *out) { *out = twin; } }

  extern "C" {
  typedef struct { char tag; double weight; } Item;
  }
  struct Base { short first; };
  template <class T> struct alignas(16) Job : Base {
    __device__ T scaled(int i) const { return data[i] * scale; }
  #ifdef NEVER
    int absent;
  #else
    bool flag;
  #endif
    T scale, shift[2];
    const T *__restrict__ data;
    int3 size;
    Item items[2];
    union { int whole; float real; };
    T *out;
  };
  __constant__ Job<float> kept;
  __device__ void work(const Job<float> &j) {
    float all[] = {float(j.first), float(j.flag), j.scaled(1), j.shift[0], j.shift[1],
                   float(j.size.z), float(j.items[1].tag), float(j.items[1].weight), j.real};
    for (int i = 0; i < 9; i++) j.out[i] = all[i];
  }
  __global__ void given(char before, Job<float> job) { work(job); }
  __global__ void from_constant() { work(kept); }
  __global__ void weigh(double *out, const Item *items, const float2 *pairs) {
    *out = items[1].tag * items[1].weight + pairs[1].x;
  }
  struct Bits { int low : 4, high : 28; };
  __global__ void bits(int *out, Bits b) { *out = b.high; }
]]

return uses
