// Runs the threads of one CUDA block on the calling thread.
#pragma once

#include "device/allocations.h"
#include "device/cpu/library.h"

enum { VK_CPU_MAX_SHARED = 227 << 10 }; // as much as any GPU has

typedef struct {
  const vk_cpu_function *function;
  const vk_shape *shape;
  void **arguments;
  bool reversed;                // take the threads last to first
  const vk_allocations *arrays; // NULL unless the device has margins
  vk_stray *stray;
} vk_block_job;

// Where a library keeps the calling thread's variables, if it leaves that to the engine.
void *vk_block_statics(void);

// Runs `count` blocks, from the one with the linear number `first`.
bool vk_run_blocks(const vk_block_job *job, uint64_t first, uint64_t count, vk_error *error);

// From now on a kernel that crashes fails its launch and the process lives on. This takes over
// SIGSEGV, SIGBUS, SIGFPE and SIGILL, so it is for a program to call, not a library.
void vk_catch_kernel_crashes(void);

// After an interruption, ends running kernels where they are, and not only between two blocks. Safe
// in a signal handler. If any runs, this takes over SIGURG until vk_end_preempting.
void vk_preempt_kernels(void);
void vk_end_preempting(void);
