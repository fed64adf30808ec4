#include "device/cpu/fenced.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t round_up(size_t size, size_t step) {
  return (size + step - 1) / step * step;
}

static size_t whole_pages(size_t bytes) {
  return round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
}

// As wide as the array, so that an index which is a plane or a whole volume out still meets it.
static size_t fence_bytes(size_t bytes) {
  const size_t least = 1 << 20, most = 1 << 30;
  return bytes < least ? least : bytes > most ? most : whole_pages(bytes);
}

// The array ends as near to its fence as the widest load of a kernel allows.
static size_t front_margin(size_t bytes) {
  return whole_pages(bytes) - round_up(bytes, 16);
}

static char *reserve(size_t bytes) {
  char *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

bool vk_fenced_allocate(vk_allocations *all, size_t bytes, void **address, vk_error *error) {
  size_t fence = fence_bytes(bytes), open = whole_pages(bytes);
  char *start = reserve(open + 2 * fence);
  if (start && mprotect(start + fence, open, PROT_READ | PROT_WRITE) == 0) {
    madvise(start + fence, open, MADV_HUGEPAGE);
    *address = (char *)memset(start + fence, VK_MARGIN_BYTE, open) + front_margin(bytes);
    if (vk_allocations_add(all, (vk_allocation){*address, bytes}, error))
      return true;
  }
  if (start)
    munmap(start, open + 2 * fence);
  return vk_fail_with(error, VK_OUT_OF_MEMORY, "out of memory");
}

void vk_fenced_release(vk_allocations *all, void *address) {
  size_t bytes = vk_allocations_remove(all, address).bytes, fence = fence_bytes(bytes);
  munmap((char *)address - front_margin(bytes) - fence, whole_pages(bytes) + 2 * fence);
}

bool vk_fenced_is_intact(const vk_allocations *all, void *address, vk_error *error) {
  char *start = address;
  size_t bytes = vk_allocations_near(all, address)->bytes, before = front_margin(bytes);
  return vk_check_margins(start - before, before, start + bytes, round_up(bytes, 16) - bytes,
                          error);
}

bool vk_fenced_is_near(vk_allocation allocation, const void *address) {
  size_t fence = fence_bytes(allocation.bytes);
  return (uintptr_t)address - (uintptr_t)allocation.start + fence < allocation.bytes + 2 * fence;
}

bool vk_region_make(vk_region *region) {
  char *start = reserve(3 * (size_t)VK_LARGEST_REGION);
  *region = (vk_region){start ? start + VK_LARGEST_REGION : NULL};
  return start != NULL;
}

bool vk_region_resize(vk_region *region, size_t bytes) {
  size_t open = whole_pages(bytes);
  if (bytes > VK_LARGEST_REGION ||
      (open > region->open && mprotect(region->start, open, PROT_READ | PROT_WRITE) != 0) ||
      (open < region->open && mprotect(region->start + open, region->open - open, PROT_NONE) != 0))
    return false;
  region->bytes = bytes;
  region->open = open;
  memset(region->start + bytes, VK_MARGIN_BYTE, open - bytes);
  return true;
}

bool vk_region_is_intact(vk_region *region) {
  vk_error ignored;
  return vk_check_margins(region->start, 0, region->start + region->bytes,
                          region->open - region->bytes, &ignored);
}
