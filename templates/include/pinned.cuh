// A base address for many accesses to device memory. The compiler likes to fold a base's own
// arithmetic into each access, at some eight instructions a time; it cannot see through this one.
#pragma once

template <class T> __device__ T *pinned(T *address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}
