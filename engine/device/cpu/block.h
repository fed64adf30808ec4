// Runs the threads of one CUDA block on the calling thread.
#pragma once

#include "cpu_abi.h"
#include "device/device.h"

enum { VK_CPU_MAX_SHARED = 227 << 10 }; // as much as any GPU has

typedef struct {
  vk_cpu_kernel *kernel;
  const vk_shape *shape;
  void **arguments;
  bool reversed; // take the threads last to first
} vk_block_job;

// Runs `count` blocks, from the one with the linear number `first`.
bool vk_run_blocks(const vk_block_job *job, uint64_t first, uint64_t count, vk_error *error);

// From now on a kernel that crashes fails its launch and the process lives on. This takes over
// SIGSEGV, SIGBUS, SIGFPE and SIGILL, so it is for a program to call, not a library.
void vk_catch_kernel_crashes(void);
