// The one interface to a device. Work is done in the order asked; only download and sync wait.
// A device belongs to the thread that opened it, or that has entered it.
#pragma once

#include "base/dtype.h"
#include "device/compiler.h"

typedef struct {
  unsigned grid[3], block[3];
  unsigned shared; // bytes of dynamic shared memory
} vk_shape;

// How to find something in a module: CUDA goes by name, the CPU by the number of its stub. The
// prelude's own variables have the number -1.
typedef struct {
  int number;
  const char *name;
  bool is_instance;
} vk_symbol;

// templates/prelude/cpu_abi.h numbers these two in the same order.
typedef enum { VK_TEXTURE_3D, VK_TEXTURE_2D, VK_TEXTURE_LAYERED } vk_texture_layout;
typedef enum { VK_WRAP, VK_CLAMP, VK_MIRROR, VK_BORDER } vk_texture_address;

typedef struct {
  vk_dtype dtype;
  int size[3];
  vk_texture_layout layout;
  vk_texture_address address;
  bool linear, normalized;
  bool scaled;     // 8- and 16-bit integers are fetched as floats, over their greatest value
  bool is_surface; // kernels may write to it
  uint64_t handle, surface; // what a kernel receives, as a texture and as a surface
  void *storage;
} vk_texture;

// Where a checked kernel missed an allocation.
typedef struct {
  const void *start; // or NULL
  size_t bytes;
  long long offset;
} vk_stray;

typedef struct vk_device vk_device;

enum { VK_STAGING_BYTES = 1 << 25 }; // pinning takes 0.4 ms a MiB

typedef struct {
  bool (*allocate)(vk_device *, size_t bytes, void **address, vk_error *);
  void (*release)(vk_device *, void *address);
  bool (*upload)(vk_device *, void *to, const void *from, size_t bytes, vk_error *);
  bool (*download)(vk_device *, void *to, const void *from, size_t bytes, vk_error *);
  // Either way, from any thread, and done on return. It runs beside the queued work, which must not
  // touch that memory.
  bool (*transfer)(vk_device *, void *to, const void *from, size_t bytes, vk_error *);
  bool (*copy)(vk_device *, void *to, const void *from, size_t bytes, vk_error *);
  bool (*zero)(vk_device *, void *address, size_t bytes, vk_error *);
  bool (*sync)(vk_device *, vk_error *);
  // The device's own VK_STAGING_BYTES of host memory, or NULL. A transfer from there is several
  // times faster.
  void *(*staging)(vk_device *, vk_error *);

  bool (*load)(vk_device *, const vk_image *, void **module, vk_error *);
  void (*unload)(vk_device *, void *module);
  void *(*find_function)(vk_device *, void *module, const vk_image *, vk_symbol); // or NULL
  void *(*find_variable)(vk_device *, void *module, const vk_image *, vk_symbol); // or NULL
  bool (*launch)(vk_device *, void *function, const vk_shape *, void **arguments, vk_error *);
  // Where the device `has_margins`: false if something has written just outside an allocation.
  // That damage is then mended.
  bool (*is_intact)(vk_device *, void *address, vk_error *);

  bool (*make_texture)(vk_device *, vk_texture *, const void *voxels, vk_error *);
  bool (*read_texture)(vk_device *, const vk_texture *, void *voxels, vk_error *);
  void (*free_texture)(vk_device *, vk_texture *);
  void (*close)(vk_device *);
} vk_device_ops;

// For a GPU that other code in the process uses too. The CPU needs none of this.
typedef struct {
  // Between these two the calling thread may use the device. After, its own GPU is current again.
  void (*enter)(vk_device *);
  void (*leave)(vk_device *);
  // What is queued on the stream `then` from now on waits for what `first` has by now.
  bool (*order)(vk_device *, void *first, void *then, vk_error *);
  void (*wait_for_all)(vk_device *); // streams
  bool (*holds)(vk_device *, const void *address, vk_error *);
  void (*trim)(vk_device *); // gives the driver the memory that is not in use
} vk_sharing_ops;

// Memory that belongs to the host program.
typedef struct vk_borrowed {
  void (*give_back)(void *context);
  void *context;
  bool is_read_only;
  struct vk_borrowed *next;
} vk_borrowed;

struct vk_device {
  const vk_device_ops *ops;
  const vk_sharing_ops *sharing; // or NULL
  void *stream;                  // a GPU's
  vk_borrowed *unused;           // by any array, but perhaps not by the queued work
  vk_borrowed **returned;        // a list of the lender's
  vk_target target;
  char name[128];
  char identity[16];   // a GPU's UUID, which unlike its index is the same in every process
  int index;           // which GPU
  int processors;      // multiprocessors, or CPU threads
  size_t max_shared;   // bytes a block
  size_t memory_limit; // what the device has, or the user's cap
  size_t memory_free;  // how much of that other programs had left when it was opened
  size_t bytes_in_use, peak_bytes;
  size_t bytes_borrowed; // which do not count against the limit
  int driver;            // the CUDA version of a GPU's driver: 12080 for 12.8
  bool has_watchdog;     // a display's, which ends a launch that takes seconds
  bool has_margins;      // around each allocation, for is_intact
  vk_stray stray; // of the launch that has just failed; its message ends before that one's name
};

typedef struct {
  char name[32];       // auto, cuda, cuda:N, cpu or emulate
  int turn;            // where the name has no number, processes take the GPUs in turn, from 0
  size_t memory_limit; // 0 for all that the device has
  bool check;          // catch kernels that stray, at a cost
  bool in_order;       // with the work on CUDA's default stream
  // For auto: whether there are kernels for this GPU without compiling.
  bool (*is_precompiled)(const vk_device *, void *context);
  void *context;
} vk_device_request;

vk_device *vk_device_open(const vk_device_request *request, vk_error *error);
void vk_device_plan_for(vk_device *device, size_t most_bytes); // lowers memory_free
void vk_device_close(vk_device *device);

// Allocation, counted against the device's limit.
bool vk_device_allocate(vk_device *device, size_t bytes, void **address, vk_error *error);
void vk_device_release(vk_device *device, void *address, size_t bytes);

// Moves the borrowed memory that is `unused` to `returned`, once the queued work is done with it.
void vk_device_return_borrowed(vk_device *device);

// Fills in handle and storage from a copy of the voxels.
bool vk_texture_make(vk_device *device, vk_texture *texture, const void *voxels, vk_error *error);
void vk_texture_free(vk_device *device, vk_texture *texture);
size_t vk_texture_bytes(const vk_texture *texture);
