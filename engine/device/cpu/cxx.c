#include "device/cpu/cxx.h"

#include "base/file.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { MAX_WORDS = 48, LARGEST_OUTPUT = 1 << 28 };

static struct {
  const char *name;
  char path[PATH_MAX], real_path[PATH_MAX]; // empty if it was not found
  vk_hash identity;
} cxx;

// -march=native ties a module to this kind of processor.
static vk_hash hash_instruction_set(vk_hash hash) {
#ifdef __x86_64__
  static const unsigned leaves[][2] = {{1, 0}, {7, 0}, {7, 1}, {0x80000001, 0}};
  for (int i = 0; i < VK_COUNT(leaves); i++) {
    unsigned words[4] = {0};
    __get_cpuid_count(leaves[i][0], leaves[i][1], &words[0], &words[1], &words[2], &words[3]);
    if (leaves[i][0] == 1)
      words[1] = 0; // the number of the core that answered
    hash = vk_hash_add(hash, words, sizeof words);
  }
  return hash;
#else
  unsigned long features[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
  return vk_hash_add(hash, features, sizeof features);
#endif
}

static bool search_path(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/')) {
    snprintf(path, PATH_MAX, "%s", name);
    return access(path, X_OK) == 0;
  }
  for (const char *folders = getenv("PATH"); folders && *folders;) {
    size_t size = strcspn(folders, ":");
    snprintf(path, PATH_MAX, "%.*s/%s", (int)size, folders, name);
    if (access(path, X_OK) == 0)
      return true;
    folders += size + (folders[size] == ':');
  }
  return false;
}

// The program's file stands for its version: asking it would cost every warm run a process.
static void find_compiler(void) {
  const char *chosen = getenv("VOXKILN_CXX");
  cxx.name = chosen && *chosen ? chosen : "c++";
  struct stat file;
  if (!search_path(cxx.name, cxx.path) || !realpath(cxx.path, cxx.real_path) ||
      stat(cxx.real_path, &file) != 0) {
    cxx.path[0] = '\0';
    return;
  }
  long long version[] = {file.st_size, file.st_mtime};
  cxx.identity = vk_hash_add(vk_hash_string(cxx.identity, cxx.real_path), version, sizeof version);
  cxx.identity = hash_instruction_set(cxx.identity);
}

static void find_compiler_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_compiler);
}

bool vk_cxx_available(vk_error *error) {
  find_compiler_once();
  return cxx.path[0] || vk_fail(error,
                                "kernels run on the CPU through a C++ compiler, and '%s' was not "
                                "found; install g++, or name one in VOXKILN_CXX",
                                cxx.name);
}

// The sanitizers only insert the calls, which templates/prelude/cpu_check.h answers.
static const char *const CHECKING[] = {
    "-g1",
    "-fsanitize=kernel-address,bounds",
    "--param=asan-instrumentation-with-call-threshold=0",
    "--param=asan-globals=1",
    "-fno-optimize-sibling-calls",
    "-DVK_CHECK",
};

static int add_flags(vk_target target, const vk_compile_options *options, const char **words) {
  static const char *const always[] = {
      "-shared",
      "-fPIC",
      "-pipe",
      "-fno-use-linker-plugin",
      "-w",
      "-fmax-errors=3",
      "-march=native",
      // Everything but the stubs becomes local, so thread numbers can live in registers.
      "-fwhole-program",
      "-fvisibility=hidden",
      // As on the GPU: no errno, traps or exceptions, and any pointer may be cast to any other.
      "-fno-math-errno",
      "-fno-trapping-math",
      "-fno-exceptions",
      "-fno-rtti",
      "-fno-threadsafe-statics",
      "-fno-strict-aliasing",
      "-fsigned-char",
#ifdef __SANITIZE_ADDRESS__
      "-O0",
      "-g1",
      "-fsanitize=address,undefined",
      "-fno-sanitize-recover=all",
      "-DVK_SANITIZE",
#else
      "-nodefaultlibs", // linking the C++ library would double the time of a small compile
#endif
  };
  int count = 0;
  words[count++] = target.kind == VK_CPU && !target.is_checked ? "-O3" : "-O1";
  words[count++] = vk_wants_cxx20(options) ? "-std=c++20" : "-std=c++17";
  for (int i = 0; i < VK_COUNT(always); i++)
    words[count++] = always[i];
  for (int i = 0; target.is_checked && i < VK_COUNT(CHECKING); i++)
    words[count++] = CHECKING[i];
  words[count++] = vk_may_fuse(options) ? "-ffp-contract=fast" : "-ffp-contract=off";
  if (target.kind == VK_EMULATE)
    words[count++] = "-DVK_EMULATE=1";
  else if (options->one_thread)
    words[count++] = "-DVK_ONE_THREAD=1";
  return count;
}

vk_hash vk_cxx_identity(vk_target target, const vk_compile_options *options) {
  find_compiler_once();
  const char *flags[MAX_WORDS];
  vk_hash hash = cxx.identity;
  for (int i = 0, count = add_flags(target, options, flags); i < count; i++)
    hash = vk_hash_string(hash, flags[i]);
  return hash;
}

// The source, the log and the module are files in memory.
typedef struct {
  int fd;
  char path[48];
} scratch;

static scratch open_scratch(void) {
  scratch file = {.fd = memfd_create("voxkiln", MFD_CLOEXEC)};
  snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
  return file;
}

// A host that reaps every child leaves no status. Without warnings, only a failure writes a log.
static int wait_for(pid_t compiler, int log) {
  const useconds_t pause = 2000;
  int status;
  pid_t ended;
  while ((ended = waitpid(compiler, &status, WNOHANG)) == 0) {
    if (vk_is_interrupted())
      kill(-compiler, SIGTERM); // on which it removes its temporary files
    usleep(pause);
  }
  return ended == compiler ? status : vk_is_interrupted() || lseek(log, 0, SEEK_END) != 0;
}

// In a process group of its own, so that it can be ended together with the programs that it starts.
static bool spawn(const char **words, int source, int module, int log, int *status) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, module, module); // clears close-on-exec
  pid_t child;
  int problem = posix_spawn(&child, cxx.path, &actions, &attributes, (char **)words, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  *status = problem ? 0 : wait_for(child, log);
  errno = problem;
  return !problem;
}

static bool report_log(const scratch *file, vk_error *error) {
  vk_text log = {0};
  if (vk_keep_going(error) && vk_file_read(file->path, LARGEST_OUTPUT, &log, error))
    vk_error_set(error, VK_FAILED, "%s", log.size ? log.data : "the compiler ended unexpectedly");
  vk_text_free(&log);
  return false;
}

static bool compile_with(const char *headers, vk_target target, const vk_compile_options *options,
                         const vk_text *source, vk_image *image, vk_error *error) {
  scratch input = open_scratch(), module = open_scratch(), log = open_scratch();
  const char *words[MAX_WORDS] = {cxx.path};
  int count = 1 + add_flags(target, options, words + 1);
  const char *files[] = {"-iquote",   headers, "-x",  "c++",   "-", "-o",
                         module.path, "-lm",   "-lc", "-lgcc", NULL};
  memcpy(words + count, files, sizeof files);

  int status = 0;
  bool ok = input.fd >= 0 && module.fd >= 0 && log.fd >= 0 &&
            vk_write_fully(input.fd, source->data, source->size) &&
            lseek(input.fd, 0, SEEK_SET) == 0 && spawn(words, input.fd, module.fd, log.fd, &status);
  if (!ok)
    vk_error_set(error, VK_FAILED, "cannot run %s: %s", cxx.path, strerror(errno));
  else if (status != 0)
    ok = report_log(&log, error);
  else
    ok = vk_file_read(module.path, LARGEST_OUTPUT, &image->binary, error);
  vk_text_puts(&image->compiler, basename(cxx.real_path));
  close(input.fd);
  close(module.fd);
  close(log.fd);
  return ok;
}

static bool write_header(int folder, const vk_header *header, vk_error *error) {
  int fd = openat(folder, header->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  bool ok = fd >= 0 && vk_write_fully(fd, header->text.data, header->text.size);
  if (!ok)
    vk_error_set(error, VK_FAILED, "cannot write a header for the compiler: %s", strerror(errno));
  if (fd >= 0)
    close(fd);
  return ok;
}

// The headers need names, so they lie where the compiler keeps its own temporary files.
bool vk_cxx_compile(vk_target target, const vk_compile_options *options, const vk_program *program,
                    vk_image *image, vk_error *error) {
  const char *chosen = getenv("TMPDIR");
  const char *temporary = chosen && access(chosen, W_OK) == 0 ? chosen : P_tmpdir;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/voxkiln-XXXXXX", temporary);
  int folder = mkdtemp(path) ? open(path, O_DIRECTORY | O_CLOEXEC) : -1;
  if (folder < 0)
    return vk_fail(error, "cannot make a folder in %s: %s; set TMPDIR", temporary, strerror(errno));
  bool ok = true;
  for (int i = 0; ok && i < program->count; i++)
    ok = write_header(folder, &program->headers[i], error);
  ok = ok && compile_with(path, target, options, &program->source, image, error);
  for (int i = 0; i < program->count; i++)
    unlinkat(folder, program->headers[i].name, 0);
  close(folder);
  rmdir(path);
  return ok;
}
