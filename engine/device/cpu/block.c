// A block starts as one fiber that runs thread after thread. When a thread has to wait for others,
// that fiber stays with it and a new one takes over the threads still to start. So a kernel without
// barriers is a plain loop, and nothing needs to know in advance which kind it is.
#include "device/cpu/block.h"

#include "base/interrupt.h"
#include "device/cpu/check.h"
#include "device/cpu/fiber.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { MAY_JUMP = false }; // out of a kernel; the sanitizer follows stacks, and reports crashes
#else
enum { MAY_JUMP = true };
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum { MAX_THREADS = 1024, WARP = 32 };

// A thread's turn is its place in the order of running: its number, or that counted from the end.
typedef struct {
  vk_fiber fiber;
  int first_turn;
  int number; // of the thread that it stays with; -1 until one waits
  uint64_t value, result;
  unsigned mask, source;
} thread;

typedef struct {
  unsigned live, waiting; // a bit for each lane
  vk_cpu_collective operation[WARP];
  thread *lanes[WARP];
} warp;

typedef struct worker {
  vk_cpu_block block; // first, so that the module's pointer to it leads here
  const vk_block_job *job;
  int size, started, live, fibers_used;
  thread threads[MAX_THREADS], *current;
  warp warps[MAX_THREADS / WARP];
  thread *ready[MAX_THREADS]; // a stack, so that one warp runs as far ahead as it may
  int ready_count;
  thread *at_barrier[MAX_THREADS]; // by turn
  int barrier_count, barrier_line, barrier_votes;
  char fault[512];
  vk_cause cause;
  vk_region shared, statics;
  vk_bounds bounds;
  sigjmp_buf on_crash;
  atomic_bool in_kernel;
  atomic_bool is_idle; // its thread has ended
  timer_t nudges;      // sends SIGURG to its thread
  bool has_timer;
  struct worker *next;
  char signal_stack[1 << 16];
} worker;

// It keeps the fibers' stacks and the start of `shared`. When its thread ends, another takes it.
static _Thread_local worker *this_worker;
static worker *_Atomic workers;
static bool catches_crashes;

// Turn to number, and number to turn.
static int reorder(const worker *w, int place) {
  return w->block.reversed ? w->size - 1 - place : place;
}

static void release_barrier_if_full(worker *w) {
  if (w->barrier_count == 0 || w->barrier_count < w->live)
    return;
  for (int turn = w->size - 1; turn >= 0; turn--) {
    thread *t = w->at_barrier[turn];
    if (!t)
      continue;
    t->result = (uint64_t)w->barrier_votes;
    w->ready[w->ready_count++] = t;
    w->at_barrier[turn] = NULL;
  }
  w->barrier_count = w->barrier_votes = 0;
}

#define FOR_EACH_LANE(lane, set)                                                                   \
  for (unsigned rest_##lane = (set), lane;                                                         \
       rest_##lane && ((lane) = (unsigned)__builtin_ctz(rest_##lane), true);                       \
       rest_##lane &= rest_##lane - 1)

static uint64_t lanes_holding(const warp *group, unsigned members, uint64_t value) {
  uint64_t found = 0;
  FOR_EACH_LANE (lane, members)
    found |= (uint64_t)(group->lanes[lane]->value == value) << lane;
  return found;
}

// Completes the collective that `lane` waits in, if all its members are there.
static void release_warp_if_full(worker *w, warp *group, unsigned lane) {
  unsigned members = group->lanes[lane]->mask & group->live;
  vk_cpu_collective operation = group->operation[lane];
  if (members & ~group->waiting)
    return;
  FOR_EACH_LANE (other, members)
    if ((group->lanes[other]->mask & group->live) != members ||
        group->operation[other] != operation)
      return;
  uint64_t ballot = operation == VK_BALLOT ? lanes_holding(group, members, 1) : 0;
  for (int i = 0; i < WARP; i++) {
    int other = w->block.reversed ? i : WARP - 1 - i;
    if (!(members >> other & 1))
      continue;
    thread *t = group->lanes[other];
    if (operation == VK_SHUFFLE) // reading an absent lane is undefined on the GPU
      t->result = members >> t->source & 1 ? group->lanes[t->source]->value : t->value;
    else
      t->result = operation == VK_BALLOT ? ballot : lanes_holding(group, members, t->value);
    w->ready[w->ready_count++] = t;
  }
  group->waiting &= ~members;
}

// A thread that has returned counts as having arrived everywhere.
static void retire(worker *w, int number) {
  warp *group = &w->warps[number / WARP];
  group->live &= ~(1u << number % WARP);
  w->live--;
  FOR_EACH_LANE (lane, group->waiting)
    if (group->waiting >> lane & 1)
      release_warp_if_full(w, group, lane);
  release_barrier_if_full(w);
}

static void retire_turns(worker *w, int first, int end) {
  for (int turn = first; turn < end; turn++)
    retire(w, reorder(w, turn));
}

// The running fiber stays with the thread `number` from here on.
static thread *settle(worker *w, int number) {
  thread *t = w->current;
  if (t->number < 0) {
    t->number = number;
    w->started = reorder(w, number) + 1;
    retire_turns(w, t->first_turn, w->started - 1);
  }
  return t;
}

// Never returns: the scheduler drops the block.
static void fault(vk_cpu_block *block, const char *reason) {
  worker *w = (worker *)block;
  snprintf(w->fault, sizeof w->fault, "%s", reason);
  vk_fiber_yield(&w->current->fiber);
}

// Apart, because a fiber that faults never comes back to free what it has.
static void describe_stray(worker *w, const char *address, int writes, const void *instruction) {
  vk_text text = {0};
  vk_library_locate(w->bounds.library, instruction, &text);
  vk_text_printf(&text, "it %s ", writes ? "writes" : "reads");
  *w->job->stray = vk_describe_stray(&w->bounds, address, &text);
  snprintf(w->fault, sizeof w->fault, "%s", text.failed ? "it strayed" : text.data);
  vk_text_free(&text);
}

static void touch(vk_cpu_block *block, const void *address, unsigned long size, int writes,
                  const void *instruction) {
  worker *w = (worker *)block;
  vk_fiber *fiber = &w->current->fiber;
  w->bounds.stack = (vk_allocation){fiber->stack, fiber->stack_size};
  if (vk_is_in_bounds(&w->bounds, address, size))
    return;
  const char *first = address;
  describe_stray(w, vk_is_in_bounds(&w->bounds, first, 1) ? first + size - 1 : first, writes,
                 instruction);
  vk_fiber_yield(fiber);
}

static int barrier(vk_cpu_block *block, int number, int vote, int line) {
  worker *w = (worker *)block;
  thread *t = settle(w, number);
  if (w->barrier_count > 0 && line != w->barrier_line) {
    char reason[96];
    snprintf(reason, sizeof reason, "threads wait at different barriers, on lines %d and %d",
             w->barrier_line, line);
    fault(block, reason);
  }
  w->barrier_line = line;
  w->barrier_votes += vote;
  w->barrier_count++;
  w->at_barrier[reorder(w, number)] = t;
  release_barrier_if_full(w);
  vk_fiber_yield(&t->fiber);
  return (int)t->result;
}

static unsigned long long collective(vk_cpu_block *block, int number, vk_cpu_collective operation,
                                     unsigned mask, unsigned long long value, unsigned source) {
  worker *w = (worker *)block;
  thread *t = settle(w, number);
  warp *group = &w->warps[number / WARP];
  unsigned lane = (unsigned)number % WARP;
  if (!(mask >> lane & 1))
    fault(block, "a thread calls a warp function with a mask that leaves it out");
  t->mask = mask;
  t->value = value;
  t->source = source % WARP;
  group->lanes[lane] = t;
  group->operation[lane] = operation;
  group->waiting |= 1u << lane;
  release_warp_if_full(w, group, lane);
  vk_fiber_yield(&t->fiber);
  return t->result;
}

static void run_threads(vk_fiber *fiber) {
  worker *w = this_worker;
  w->job->function->kernel(&w->block, ((thread *)fiber)->first_turn);
}

// The next fiber to run, or NULL with the reason in w->fault.
static thread *next_thread(worker *w) {
  if (w->ready_count > 0)
    return w->ready[--w->ready_count];
  if (w->started == w->size) {
    snprintf(w->fault, sizeof w->fault,
             "deadlock: threads wait at a barrier or warp function that the others never reach");
    return NULL;
  }
  thread *t = &w->threads[w->fibers_used++];
  t->first_turn = w->started;
  t->number = -1;
  if (vk_fiber_start(&t->fiber, run_threads))
    return t;
  snprintf(w->fault, sizeof w->fault, "out of host memory for its threads' stacks");
  return NULL;
}

static void reset(worker *w) {
  if (w->barrier_count > 0) // only after a fault
    memset(w->at_barrier, 0, sizeof w->at_barrier);
  w->started = w->fibers_used = w->ready_count = w->barrier_count = w->barrier_votes = 0;
  w->live = w->size;
  for (int first = 0; first < w->size; first += WARP) {
    int lanes = w->size - first;
    w->warps[first / WARP].live = lanes >= WARP ? ~0u : (1u << lanes) - 1;
    w->warps[first / WARP].waiting = 0;
  }
}

static void run_block(worker *w) {
  reset(w);
  while (w->live > 0 && !w->fault[0] && !vk_is_interrupted()) {
    thread *t = w->current = next_thread(w);
    if (!t)
      return;
    vk_fiber_resume(&t->fiber);
    if (!t->fiber.finished)
      continue;
    if (t->number >= 0) {
      retire(w, t->number);
    } else if (t->first_turn == 0) {
      return; // no thread ever waited
    } else {
      w->started = w->size;
      retire_turns(w, t->first_turn, w->size);
    }
  }
}

static void on_crash(int number) {
  if (this_worker && this_worker->in_kernel)
    siglongjmp(this_worker->on_crash, number);
  signal(number, SIG_DFL);
  raise(number);
}

static void nudge_soon(const worker *w) {
  const long millisecond = 1000000;
  timer_settime(w->nudges, 0, &(struct itimerspec){.it_value.tv_nsec = millisecond}, NULL);
}

static uintptr_t instruction_of(const ucontext_t *context) {
#ifdef __x86_64__
  return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context->uc_mcontext.pc;
#else
  return 0;
#endif
}

// A kernel's own code holds no lock and owns nothing, so it can be left at any instruction. In what
// it calls, such as printf, it goes on until the next nudge.
static void on_nudge(int number, siginfo_t *info, void *context) {
  worker *w = workers;
  while (w && !(info->si_code == SI_TIMER && info->si_value.sival_ptr == w))
    w = w->next;
  if (!w || !w->in_kernel || !vk_is_interrupted())
    return;
  vk_span code = w->job->function->library->code;
  if (instruction_of(context) - (uintptr_t)code.start < code.size)
    siglongjmp(w->on_crash, number);
  nudge_soon(w);
}

// SIGURG, which does nothing by default, is borrowed from the host for as long as that takes.
enum { HOSTS, CHANGING, BORROWED };
static atomic_int urgent_signal = HOSTS;
static struct sigaction hosts_action;

void vk_preempt_kernels(void) {
  const struct sigaction action = {.sa_sigaction = on_nudge,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
  for (const worker *w = workers; w; w = w->next) {
    if (!w->in_kernel || !w->has_timer)
      continue;
    if (atomic_compare_exchange_strong(&urgent_signal, &(int){HOSTS}, CHANGING)) {
      sigaction(SIGURG, &action, &hosts_action);
      urgent_signal = BORROWED;
    }
    nudge_soon(w);
  }
}

void vk_end_preempting(void) {
  if (atomic_compare_exchange_strong(&urgent_signal, &(int){BORROWED}, CHANGING)) {
    sigaction(SIGURG, &hosts_action, NULL);
    urgent_signal = HOSTS;
  }
}

void vk_catch_kernel_crashes(void) {
  catches_crashes = MAY_JUMP;
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_NODEFER};
  for (int i = 0; catches_crashes && i < VK_COUNT(signals); i++)
    sigaction(signals[i], &action, NULL);
}

static bool make_timer(worker *w) {
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, .sigev_value.sival_ptr = w};
  event._sigev_un._tid = gettid(); // sigev_notify_thread_id, which older C libraries lack
  return MAY_JUMP && timer_create(CLOCK_MONOTONIC, &event, &w->nudges) == 0;
}

static void dismiss(void *own) {
  worker *w = own;
  if (w->has_timer)
    timer_delete(w->nudges);
  w->is_idle = true;
}

static pthread_key_t dismissal;

__attribute__((constructor)) static void plan_dismissal(void) {
  pthread_key_create(&dismissal, dismiss);
}

static worker *make_worker(void) {
  worker *w = aligned_alloc(_Alignof(worker), sizeof *w);
  if (!w)
    return NULL;
  memset(w, 0, offsetof(worker, signal_stack));
  if (!vk_region_make(&w->shared) || !vk_region_make(&w->statics)) {
    free(w);
    return NULL;
  }
  w->block = (vk_cpu_block){.shared = w->shared.start,
                            .barrier = barrier,
                            .collective = collective,
                            .fault = fault,
                            .touch = touch};
  w->next = workers;
  while (!atomic_compare_exchange_weak(&workers, &w->next, w)) {
  }
  return w;
}

static worker *hire(void) {
  worker *w = workers;
  while (w && !atomic_exchange(&w->is_idle, false))
    w = w->next;
  if (!w && !(w = make_worker()))
    return NULL;
  if (catches_crashes)
    sigaltstack(&(stack_t){.ss_sp = w->signal_stack, .ss_size = sizeof w->signal_stack}, NULL);
  w->has_timer = make_timer(w);
  pthread_setspecific(dismissal, w);
  return w;
}

static void run_range(worker *w, uint64_t first, uint64_t count) {
  const unsigned *grid = w->block.grid;
  for (uint64_t i = first; i < first + count && !w->fault[0] && !vk_is_interrupted(); i++) {
    w->block.index[0] = (unsigned)(i % grid[0]);
    w->block.index[1] = (unsigned)(i / grid[0] % grid[1]);
    w->block.index[2] = (unsigned)(i / grid[0] / grid[1]);
    run_block(w);
  }
}

static void run_guarded(worker *w, uint64_t first, uint64_t count) {
  switch (sigsetjmp(w->on_crash, 0)) {
  case 0:
    w->in_kernel = true;
    run_range(w, first, count);
    break;
  case SIGURG:
    break;
  case SIGFPE:
    snprintf(w->fault, sizeof w->fault, "an integer was divided by zero");
    break;
  case SIGILL: // the compiler saw it coming, and left a trap
    snprintf(w->fault, sizeof w->fault,
             "it did something undefined, such as dividing by zero or following a null pointer");
    break;
  default:
    w->cause = VK_STRAYED;
    snprintf(w->fault, sizeof w->fault,
             "it touched memory outside its arguments, and may have damaged other volumes");
  }
  w->in_kernel = false;
}

void *vk_block_statics(void) {
  return this_worker->statics.start;
}

// With margins, shared memory of both kinds is fenced in, and the static kind starts afresh.
static bool prepare_memory(worker *w) {
  const vk_library *library = w->job->function->library;
  size_t asked = w->job->shape->shared, shared = w->job->arrays ? asked : VK_CPU_MAX_SHARED;
  if ((shared != w->shared.bytes && !vk_region_resize(&w->shared, shared)) ||
      (library->start && !vk_region_resize(&w->statics, library->static_bytes)))
    return false;
  if (library->static_bytes > 0)
    memcpy(memset(w->statics.start, 0, library->static_bytes), library->statics.start,
           library->statics.size);
  ASAN_POISON_MEMORY_REGION(w->shared.start, w->shared.open);
  ASAN_UNPOISON_MEMORY_REGION(w->shared.start, asked);
  w->bounds = (vk_bounds){library, w->job->arrays, .shared = {w->shared.start, asked},
                          .statics = {w->statics.start, library->static_bytes},
                          .block = {(char *)&w->block, sizeof w->block}};
  return true;
}

bool vk_run_blocks(const vk_block_job *job, uint64_t first, uint64_t count, vk_error *error) {
  if (!this_worker && !(this_worker = hire()))
    return vk_fail_host_memory(error);
  worker *w = this_worker;
  const vk_shape *shape = job->shape;
  w->job = job;
  w->size = (int)(shape->block[0] * shape->block[1] * shape->block[2]);
  w->fault[0] = '\0';
  w->block.arguments = job->arguments;
  w->block.reversed = job->reversed;
  memcpy(w->block.grid, shape->grid, sizeof shape->grid);
  memcpy(w->block.size, shape->block, sizeof shape->block);
  w->cause = VK_FAILED;
  if (!prepare_memory(w))
    return vk_fail_host_memory(error);

  run_guarded(w, first, count);
  const unsigned *at = w->block.index;
  bool is_intact =
      !job->arrays || (vk_region_is_intact(&w->shared) && vk_region_is_intact(&w->statics));
  if (w->fault[0])
    return vk_fail_with(error, w->cause, "in block (%u, %u, %u): %s", at[0], at[1], at[2],
                        w->fault);
  return is_intact ? vk_keep_going(error)
                   : vk_fail_with(error, VK_STRAYED, "it wrote past the end of its shared memory");
}
