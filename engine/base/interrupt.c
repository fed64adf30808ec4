#include "base/interrupt.h"

#include <stdatomic.h>

static atomic_bool flag, has_failed;

void vk_set_interrupted(bool interrupted) {
  has_failed = false;
  flag = interrupted;
}

bool vk_is_interrupted(void) {
  return flag;
}

bool vk_is_stopping(void) {
  return has_failed;
}

bool vk_keep_going(vk_error *error) {
  if (!flag)
    return true;
  has_failed = true;
  return vk_fail_with(error, VK_INTERRUPTED, "interrupted");
}
