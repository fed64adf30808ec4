#include "device/allocations.h"

#include <stdint.h>
#include <string.h>

static vk_allocation *items(const vk_allocations *all) {
  return (vk_allocation *)all->data;
}

static size_t count(const vk_allocations *all) {
  return all->size / sizeof(vk_allocation);
}

// How many start at the address or before it.
static size_t rank(const vk_allocations *all, const void *address) {
  size_t low = 0, high = count(all);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if ((uintptr_t)items(all)[middle].start <= (uintptr_t)address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

bool vk_allocations_add(vk_allocations *all, vk_allocation added, vk_error *error) {
  size_t at = rank(all, added.start);
  vk_text_add(all, &added, sizeof added);
  if (!vk_text_check(all, error))
    return false;
  memmove(items(all) + at + 1, items(all) + at, (count(all) - 1 - at) * sizeof added);
  items(all)[at] = added;
  return true;
}

vk_allocation vk_allocations_remove(vk_allocations *all, const void *start) {
  size_t after = rank(all, start);
  vk_allocation removed = items(all)[after - 1];
  memmove(items(all) + after - 1, items(all) + after, (count(all) - after) * sizeof removed);
  all->size -= sizeof removed;
  return removed;
}

const vk_allocation *vk_allocations_near(const vk_allocations *all, const void *address) {
  size_t after = rank(all, address);
  if (after == 0 || after == count(all))
    return count(all) == 0 ? NULL : &items(all)[after - (after > 0)];
  const vk_allocation *below = &items(all)[after - 1], *above = below + 1;
  intptr_t past = (intptr_t)address - (intptr_t)below->start - (intptr_t)below->bytes;
  return past <= (intptr_t)above->start - (intptr_t)address ? below : above;
}

static bool is_untouched(const char *margin, size_t size) {
  return size == 0 || (*margin == (char)VK_MARGIN_BYTE && !memcmp(margin, margin + 1, size - 1));
}

bool vk_check_margins(char *front, size_t before, char *back, size_t after, vk_error *error) {
  bool is_back_whole = is_untouched(back, after);
  if (is_back_whole && is_untouched(front, before))
    return true;
  memset(front, VK_MARGIN_BYTE, before);
  memset(back, VK_MARGIN_BYTE, after);
  return vk_fail_with(error, VK_STRAYED, "it wrote %s of",
                      is_back_whole ? "before the start" : "past the end");
}
