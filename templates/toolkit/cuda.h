// The Driver API is of no use in a kernel, but libraries ask this header for CUDA's version.
#pragma once

#ifdef __CUDACC_VER_MAJOR__
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#else
#define CUDA_VERSION 12000
#endif
