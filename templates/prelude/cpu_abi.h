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
  // Returns only if the kernel may read or write these bytes.
  void (*touch)(vk_cpu_block *, const void *address, unsigned long size, int writes,
                const void *instruction);
};

// A static variable, as the compiler's AddressSanitizer pass describes it.
typedef struct {
  char *start;
  unsigned long bytes, bytes_with_zone;
  const char *name;
  unsigned long unused[4];
} vk_cpu_global;

typedef struct {
  const vk_cpu_global *each;
  unsigned long count;
} vk_cpu_globals;

// Runs the block's threads from `first_turn` on, and stops after one that had to wait.
typedef void vk_cpu_kernel(vk_cpu_block *, int first_turn);

typedef struct {
  const void *voxels;
  int dtype, size[3];
  int layout;  // 3D, 2D, layered
  int address; // wrap, clamp, mirror, border
  int linear, normalized, scaled;
} vk_cpu_texture;
