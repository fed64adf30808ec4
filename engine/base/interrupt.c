#include "base/interrupt.h"

#include <stdatomic.h>

static atomic_bool flag;

void vk_set_interrupted(bool interrupted) {
  flag = interrupted;
}

bool vk_is_interrupted(void) {
  return flag;
}

bool vk_keep_going(vk_error *error) {
  return !flag || vk_fail_with(error, VK_INTERRUPTED, "interrupted");
}
