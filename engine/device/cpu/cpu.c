#include "device/cpu/cpu.h"

#include "base/cgroup.h"
#include "device/cpu/block.h"
#include "device/cpu/fenced.h"

#include <malloc.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  vk_device base;
  bool reversed;
  void *staging;
  vk_allocations with_margins;
} cpu;

static bool allocate(vk_device *device, size_t bytes, void **address, vk_error *error) {
  if (device->has_margins)
    return vk_fenced_allocate(&((cpu *)device)->with_margins, bytes, address, error);
  // Huge pages make the first touch of a volume several times cheaper.
  const size_t huge_page = 2 << 20, gpu_alignment = 256;
  bool is_large = bytes >= 2 * huge_page;
  if (posix_memalign(address, is_large ? huge_page : gpu_alignment, bytes) != 0)
    return vk_fail_with(error, VK_OUT_OF_MEMORY, "out of memory");
  if (is_large)
    madvise(*address, bytes, MADV_HUGEPAGE);
  // Fresh pages are zero here but not on a GPU, which would hide a forgotten initialisation.
  if (device->target.kind == VK_EMULATE)
    memset(*address, VK_MARGIN_BYTE, bytes);
  return true;
}

// Slabs of many sizes leave holes in malloc's heap, whose pages would add up to many times a cap.
static void give_back_pages(char *address) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), least = 1 << 17;
  size_t size = malloc_usable_size(address), skipped = -(uintptr_t)address % page;
  if (size >= least)
    madvise(address + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

static void release(vk_device *device, void *address) {
  if (device->has_margins) {
    vk_fenced_release(&((cpu *)device)->with_margins, address);
    return;
  }
  bool has_cap = device->memory_free == device->memory_limit;
  if (has_cap)
    give_back_pages(address);
  free(address);
}

static bool copy(vk_device *device, void *to, const void *from, size_t bytes, vk_error *error) {
  memmove(to, from, bytes);
  return true;
}

static bool zero(vk_device *device, void *address, size_t bytes, vk_error *error) {
  memset(address, 0, bytes);
  return true;
}

static bool nothing_to_wait_for(vk_device *device, vk_error *error) {
  return true;
}

static void *staging(vk_device *device, vk_error *error) {
  cpu *self = (cpu *)device;
  if (!self->staging && !(self->staging = malloc(VK_STAGING_BYTES)))
    (void)vk_fail_host_memory(error);
  return self->staging;
}

static bool is_intact(vk_device *device, void *address, vk_error *error) {
  return vk_fenced_is_intact(&((cpu *)device)->with_margins, address, error);
}

static bool load(vk_device *device, const vk_image *image, void **handle, vk_error *error) {
  return (*handle = vk_library_load(&image->binary, vk_block_statics, error)) != NULL;
}

static void unload(vk_device *device, void *handle) {
  vk_library_unload(handle);
}

static void *find_function(vk_device *device, void *handle, const vk_image *image,
                           vk_symbol symbol) {
  return vk_library_function(handle, symbol);
}

static void *find_variable(vk_device *device, void *handle, const vk_image *image,
                           vk_symbol symbol) {
  return vk_library_variable(handle, symbol);
}

static bool launch(vk_device *device, void *function, const vk_shape *shape, void **arguments,
                   vk_error *error) {
  cpu *self = (cpu *)device;
  vk_block_job job = {function,
                      shape,
                      arguments,
                      self->reversed,
                      device->has_margins ? &self->with_margins : NULL,
                      &device->stray};
  uint64_t blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
  // In a checked library __shared__ is plain static, as only such variables get red zones.
  if (blocks == 1 || device->processors == 1 || job.function->library->globals)
    return vk_run_blocks(&job, 0, blocks, error);

  // Runs of neighbouring blocks share cache lines; many runs a core even out their costs.
  uint64_t run = 1 + blocks / (64 * (uint64_t)device->processors);
  atomic_bool failed = false;
#pragma omp parallel for schedule(dynamic) num_threads(device->processors)
  for (uint64_t first = 0; first < blocks; first += run) {
    vk_error own;
    if (!failed && !vk_run_blocks(&job, first, run < blocks - first ? run : blocks - first, &own) &&
        !atomic_exchange(&failed, true))
      *error = own;
  }
  return !failed;
}

static bool make_texture(vk_device *device, vk_texture *texture, const void *voxels,
                         vk_error *error) {
  size_t bytes = vk_texture_bytes(texture);
  vk_cpu_texture *made;
  if (!allocate(device, sizeof *made + bytes, (void **)&made, error))
    return false;
  *made = (vk_cpu_texture){
      .voxels = memcpy(made + 1, voxels, bytes),
      .dtype = (int)texture->dtype,
      .size = {texture->size[0], texture->size[1], texture->size[2]},
      .layout = (int)texture->layout,
      .address = (int)texture->address,
      .linear = texture->linear,
      .normalized = texture->normalized,
      .scaled = texture->scaled,
  };
  texture->storage = made;
  texture->handle = texture->surface = (uintptr_t)made;
  return true;
}

static bool read_texture(vk_device *device, const vk_texture *texture, void *voxels,
                         vk_error *error) {
  memcpy(voxels, ((vk_cpu_texture *)texture->storage)->voxels, vk_texture_bytes(texture));
  return true;
}

static void free_texture(vk_device *device, vk_texture *texture) {
  release(device, texture->storage);
}

static void close_cpu(vk_device *device) {
  free(((cpu *)device)->staging);
  vk_text_free(&((cpu *)device)->with_margins);
  free(device);
}

static const vk_device_ops CPU_OPS = {
    .allocate = allocate,
    .release = release,
    .upload = copy,
    .download = copy,
    .transfer = copy,
    .copy = copy,
    .zero = zero,
    .sync = nothing_to_wait_for,
    .staging = staging,
    .load = load,
    .unload = unload,
    .find_function = find_function,
    .find_variable = find_variable,
    .launch = launch,
    .is_intact = is_intact,
    .make_texture = make_texture,
    .read_texture = read_texture,
    .free_texture = free_texture,
    .close = close_cpu,
};

static int sharers = 1;

// The launcher may have bound this process to fewer cores, and the user's own choice stands.
void vk_cpu_share(int processes) {
  int cores = (int)sysconf(_SC_NPROCESSORS_ONLN) / processes;
  if (!getenv("OMP_NUM_THREADS") && cores < omp_get_max_threads())
    omp_set_num_threads(cores > 1 ? cores : 1);
  sharers = processes;
}

size_t vk_cpu_allowance(void) {
  return vk_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup") / 2 / (size_t)sharers;
}

vk_device *vk_cpu_open(vk_device_kind kind, bool check, vk_error *error) {
  cpu *self = calloc(1, sizeof *self);
  if (!self) {
    (void)vk_fail_host_memory(error);
    return NULL;
  }
  self->base = (vk_device){
      .ops = &CPU_OPS,
      .target.kind = kind,
      .processors = omp_get_max_threads(),
      .max_shared = VK_CPU_MAX_SHARED,
      .memory_limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
  };
  self->base.memory_free = self->base.memory_limit / 2 / (size_t)sharers; // half is for the system
#ifdef __SANITIZE_ADDRESS__
  self->base.processors = 1; // __shared__ is plain static there, for the sanitizer to guard it
#else
  self->base.target.is_checked = check;
  self->base.has_margins = check || kind == VK_EMULATE;
#endif
  snprintf(self->base.name, sizeof self->base.name, kind == VK_CPU ? "CPU" : "emulated GPU");
  const char *order = getenv("VOXKILN_THREAD_ORDER");
  self->reversed = kind == VK_EMULATE && order && !strcmp(order, "reverse");
  return &self->base;
}
