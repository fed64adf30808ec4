// A host with ways of its own, which the library must leave as they are.
#include <hdf5.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tiffio.h>
#include <unistd.h>
#include <voxkiln.h>

#define EXPECT(condition)                                                                          \
  if (!(condition))                                                                                \
  exit(printf("%s: %s\n", #condition, voxkiln_error()) > 0)

static voxkiln *vk;

static void on_ctrl_c(int number) {
  voxkiln_interrupt(vk);
}

static void on_tiff(const char *module, const char *format, va_list arguments) {
  puts("the host heard of a TIFF file that is not its own");
}

static herr_t on_hdf5(hid_t stack, void *context) {
  return puts("the host heard of an HDF5 file that is not its own");
}

static void work(void) {
  EXPECT(voxkiln_run(vk, "v = vox.read('slice.dcm') v:write('a.h5') v:write('a.tif') "
                         "assert(vox.read('a.h5'):sum() + vox.read('a.tif'):sum() == 32)"));
  EXPECT(!voxkiln_run(vk, "vox.kernel{source='__global__ void f() { slip; }'}"));
  EXPECT(strstr(voxkiln_error(), "slip"));
  EXPECT(truncate("a.tif", 20) == 0 && !voxkiln_run(vk, "vox.read('a.tif')"));
  EXPECT(truncate("a.h5", 200) == 0 && !voxkiln_run(vk, "vox.read('a.h5')"));
  EXPECT(voxkiln_run(vk, "k = vox.kernel{source='__global__ void f(volatile int *p) {"
                         "  for (;;) *p = 1; }'} a = vox.array{dtype='i32', length=1}"));
  EXPECT(!voxkiln_run(vk,
                      "p = io.popen('sleep 0.2; kill -INT $PPID') k:launch({grid=4, block=1}, a)"));
  EXPECT(strstr(voxkiln_error(), "interrupted"));
}

static void outlive_a_fork(void) {
  EXPECT(voxkiln_run(vk, "s = vox.volume{size={2, 2, 2}, fill=1, stream=true} + 1"));
  pid_t copy = fork();
  if (copy == 0)
    exit(0);
  waitpid(copy, NULL, 0);
  EXPECT(voxkiln_run(vk, "assert(#vox.files('.voxkiln-scratch-*/*') > 0 and s:sum() == 16)"));
}

int main(void) {
  struct sigaction before[SIGSYS + 1], after;
  H5E_auto2_t printer;
  alarm(120); // ends a hang
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_ctrl_c}, NULL);
  signal(SIGCHLD, SIG_IGN); // as servers do
  TIFFSetErrorHandler(on_tiff);
  H5Eset_auto2(H5E_DEFAULT, on_hdf5, NULL);
  for (int number = 1; number <= SIGSYS; number++)
    sigaction(number, NULL, &before[number]);
  EXPECT((vk = voxkiln_open("quiet")));
  work();
  outlive_a_fork();
  for (int number = 1; number <= SIGSYS; number++)
    EXPECT(sigaction(number, NULL, &after) == 0 && after.sa_handler == before[number].sa_handler);
  EXPECT(TIFFLIB_VERSION < 20221213 || TIFFSetErrorHandler(NULL) == on_tiff);
  EXPECT(H5Eget_auto2(H5E_DEFAULT, &printer, NULL) >= 0 && printer == on_hdf5);
  voxkiln_close(vk);
  return puts("done") < 0;
}
