#include "device/cpu/fiber.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define leave_stack __sanitizer_start_switch_fiber
#define enter_stack __sanitizer_finish_switch_fiber
#define forget_frames __asan_unpoison_memory_region
#else
#define leave_stack(frames, bottom, size) ((void)(frames))
#define enter_stack(frames, bottom, size) ((void)(frames))
#define forget_frames(bottom, size) ((void)0)
#endif

// Boost declares these for C++ only, but they are assembly with C linkage.
typedef struct {
  void *context, *data;
} transfer;
transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *stack_top, size_t size, void (*entry)(transfer));

// A GPU thread may have 512 KiB of local memory. Pages cost nothing until they are touched.
enum { STACK_BYTES = 640 << 10 };

static void enter(transfer from) {
  vk_fiber *fiber = from.data;
  fiber->caller = from.context;
  enter_stack(NULL, &fiber->caller_stack, &fiber->caller_stack_size);
  fiber->body(fiber);
  fiber->finished = true;
  leave_stack(NULL, fiber->caller_stack, fiber->caller_stack_size);
  jump_fcontext(fiber->caller, NULL);
}

static bool allocate_stack(vk_fiber *fiber) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED)
    return false;
  madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
  // Stacks whose tops were equally aligned would all fight over the same few cache sets.
  size_t stagger = (uintptr_t)stack / STACK_BYTES % 128 * 448;
  fiber->stack = stack;
  fiber->stack_size = STACK_BYTES - stagger;
  return true;
}

bool vk_fiber_start(vk_fiber *fiber, void (*body)(vk_fiber *)) {
  if (!fiber->stack && !allocate_stack(fiber))
    return false;
  if (fiber->context && !fiber->finished)
    forget_frames(fiber->stack, fiber->stack_size);
  fiber->body = body;
  fiber->finished = false;
  fiber->context = make_fcontext(fiber->stack + fiber->stack_size, fiber->stack_size, enter);
  return true;
}

void vk_fiber_resume(vk_fiber *fiber) {
  void *frames = NULL;
  leave_stack(&frames, fiber->stack, fiber->stack_size);
  fiber->context = jump_fcontext(fiber->context, fiber).context;
  enter_stack(frames, NULL, NULL);
}

void vk_fiber_yield(vk_fiber *fiber) {
  void *frames = NULL;
  leave_stack(&frames, fiber->caller_stack, fiber->caller_stack_size);
  fiber->caller = jump_fcontext(fiber->caller, NULL).context;
  enter_stack(frames, &fiber->caller_stack, &fiber->caller_stack_size);
}
