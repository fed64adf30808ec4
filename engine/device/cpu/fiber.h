// Coroutines with stacks of their own, on Boost.Context's switch.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct vk_fiber vk_fiber;

struct vk_fiber {
  void (*body)(vk_fiber *);
  bool finished;
  void *context, *caller;
  char *stack;
  size_t stack_size;
  const void *caller_stack; // for AddressSanitizer
  size_t caller_stack_size;
};

// Readies a zeroed or used fiber to run `body` from its start. False if there is no memory.
bool vk_fiber_start(vk_fiber *fiber, void (*body)(vk_fiber *));
void vk_fiber_resume(vk_fiber *fiber); // returns when it yields or finishes
void vk_fiber_yield(vk_fiber *fiber);
