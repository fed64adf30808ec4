// The parts of CUB that run inside a kernel. The Toolkit's cub.cuh also has those that launch
// kernels, which NVRTC cannot compile.
#pragma once

#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 12
#error the CUB of CUDA 11 includes host code, which NVRTC cannot compile; use NVRTC 12 or 13
#elif defined(__CUDACC_RTC__)
// First: in CUDA 12 it includes Thrust's host code if another header has announced Thrust.
#include <cub/block/block_load.cuh>

#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#else
#error a kernel that includes cub/cub.cuh runs on the device cuda only
#endif
