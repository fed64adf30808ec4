// What the engine (C) and a kernel compiled for the CPU (C++) know of each other.
#pragma once

typedef enum { VK_SHUFFLE, VK_BALLOT, VK_MATCH } vk_cpu_collective;

typedef struct vk_cpu_block vk_cpu_block;

// Threads are named by their linear number in the block.
struct vk_cpu_block {
  unsigned grid[3], size[3], index[3];
  void **arguments;
  void *shared; // dynamic shared memory; the same address for the life of the calling thread
  int reversed;
  // Returns how many threads voted 1.
  int (*barrier)(vk_cpu_block *, int thread, int vote, int line);
  unsigned long long (*collective)(vk_cpu_block *, int thread, vk_cpu_collective, unsigned mask,
                                   unsigned long long value, unsigned source_lane);
  void (*fault)(vk_cpu_block *, const char *reason); // does not return
};

// Runs the block's threads from `first_turn` on, and stops after one that had to wait.
typedef void vk_cpu_kernel(vk_cpu_block *, int first_turn);

typedef struct {
  const void *voxels;
  int dtype, size[3];
  int layout;  // 3D, 2D, layered
  int address; // wrap, clamp, mirror, border
  int linear, normalized, scaled;
} vk_cpu_texture;
