#include "library.h"

#include "base/interrupt.h"

#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// A host that uses HDF5 too gets its own way of printing errors back.
static H5E_auto2_t hosts_printer;
static void *hosts_context;

void vk_hdf5_enter(void) {
  pthread_mutex_lock(&lock);
  H5dont_atexit(); // its clean-up crashes on a file that a full disk kept from closing
  H5Eget_auto2(H5E_DEFAULT, &hosts_printer, &hosts_context);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void vk_hdf5_leave(void) {
  H5Eset_auto2(H5E_DEFAULT, hosts_printer, hosts_context);
  pthread_mutex_unlock(&lock);
}

void vk_hdf5_close(const hid_t *id) {
  if (*id >= 0)
    H5Idec_ref(*id);
}

static herr_t take_complaint(unsigned depth, const H5E_error2_t *entry, void *error) {
  static const char mark[] = "error message = '"; // among much else, when a system call failed
  const char *reason = strstr(entry->desc, mark);
  if (depth == 0 && reason)
    vk_error_set(error, VK_FAILED, "%.*s", (int)strcspn(reason + strlen(mark), "'"),
                 reason + strlen(mark));
  else if (depth == 0)
    vk_error_set(error, VK_FAILED, "it is cut short or damaged (%s)", entry->desc);
  return 0;
}

bool vk_hdf5_check(hid_t status, vk_error *error) {
  if (status >= 0)
    return true;
  vk_error_set(error, VK_FAILED, "it is damaged");
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_complaint, error);
  return false;
}

// Locks fail on many network file systems.
static hid_t without_locks(void) {
  hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_file_locking(access, false, true);
  return access;
}

hid_t vk_hdf5_open_file(const char *path, vk_error *error) {
  VK_HDF5_OWNED access = without_locks();
  hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
  if (!vk_hdf5_check(file, error) && strstr(error->message, "signature not found"))
    vk_error_set(error, VK_FAILED, "it is not an HDF5 file");
  return file;
}

hid_t vk_hdf5_create_file(const char *path, bool keeps_contents) {
  VK_HDF5_OWNED access = without_locks();
  return keeps_contents ? H5Fopen(path, H5F_ACC_RDWR, access)
                        : H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
}

hid_t vk_hdf5_open_dataset(const char *path, const char *name, vk_error *error) {
  VK_HDF5_OWNED file = vk_hdf5_open_file(path, error);
  hid_t dataset = file < 0 ? file : H5Dopen2(file, name, H5P_DEFAULT);
  if (file >= 0)
    vk_hdf5_check(dataset, error);
  return dataset;
}

hid_t vk_hdf5_type(vk_dtype dtype) {
  const hid_t types[VK_DTYPE_COUNT] = {
      [VK_U8] = H5T_NATIVE_UINT8,   [VK_I8] = H5T_NATIVE_INT8,    [VK_U16] = H5T_NATIVE_UINT16,
      [VK_I16] = H5T_NATIVE_INT16,  [VK_U32] = H5T_NATIVE_UINT32, [VK_I32] = H5T_NATIVE_INT32,
      [VK_U64] = H5T_NATIVE_UINT64, [VK_I64] = H5T_NATIVE_INT64,  [VK_F32] = H5T_NATIVE_FLOAT,
      [VK_F64] = H5T_NATIVE_DOUBLE,
  };
  return types[dtype];
}

// An enumeration, such as h5py's bool, is its integers.
bool vk_hdf5_coding(hid_t type, vk_coding *coding) {
  H5T_class_t kind = H5Tget_class(type);
  size_t size = H5Tget_size(type);
  bool is_float = kind == H5T_FLOAT, is_half = is_float && size == 2 && H5Tget_ebias(type) == 15;
  if ((!is_float && kind != H5T_INTEGER && kind != H5T_ENUM) || H5Tget_precision(type) != 8 * size)
    return false;
  bool is_signed = is_float || (H5Tget_sign(type) == H5T_SGN_2 && (kind != H5T_ENUM || size > 1));
  for (int i = 0; i < VK_DTYPE_COUNT; i++) {
    const vk_dtype_info *info = &vk_dtypes[i];
    *coding =
        (vk_coding){(vk_dtype)i, is_half ? VK_HALF : VK_PLAIN, H5Tget_order(type) == H5T_ORDER_BE};
    if (info->is_float == is_float && info->is_signed == is_signed &&
        vk_sample_size(*coding) == size)
      return true;
  }
  return false;
}

enum { LONGEST_PATH = 2 * PATH_MAX, DEEPEST = 16 };

typedef struct {
  char file[PATH_MAX], name[PATH_MAX];
} mapping;

// Where the library looks for a source of a virtual dataset, in its order.
static bool find_source(hid_t dataset, const char *source, char found[LONGEST_PATH]) {
  char own[PATH_MAX] = "";
  H5Fget_name(dataset, own, sizeof own);
  if (strcmp(source, ".") == 0)
    return snprintf(found, LONGEST_PATH, "%s", own) > 0;
  bool is_absolute = *source == '/';
  const char *folders[] = {is_absolute ? "" : NULL, getenv("HDF5_VDS_PREFIX"), dirname(own), "."};
  for (int i = 0; i < VK_COUNT(folders); i++) {
    const char *name = is_absolute && i > 0 ? strrchr(source, '/') : source;
    if (folders[i] && snprintf(found, LONGEST_PATH, "%s/%s", folders[i], name) > 0 &&
        access(found, R_OK) == 0)
      return true;
  }
  return false;
}

static bool check_readable(hid_t dataset, int depth, vk_text *sources, vk_error *error);

static bool check_source(hid_t dataset, const mapping *s, int depth, vk_text *sources,
                         vk_error *error) {
  char path[LONGEST_PATH];
  if (!find_source(dataset, s->file, path))
    return vk_fail(error, "its data is in %s, which is missing", s->file);
  if (depth == DEEPEST)
    return vk_fail(error, "its virtual datasets are made of one another");
  VK_HDF5_OWNED inner = vk_hdf5_open_dataset(path, s->name, error);
  if (inner < 0)
    return vk_fail(error, "its data is %s in %s, which cannot be opened", s->name, path);
  vk_text_add(sources, path, strlen(path) + 1);
  return check_readable(inner, depth + 1, sources, error);
}

// The library would give zeros for a source that is not there. Names with %b stand for as many
// sources as there are.
static bool check_sources(hid_t dataset, hid_t creation, int depth, vk_text *sources,
                          vk_error *error) {
  mapping last = {""};
  size_t count = 0;
  H5Pget_virtual_count(creation, &count);
  for (size_t i = 0; i < count; i++) {
    mapping s = {""};
    H5Pget_virtual_filename(creation, i, s.file, sizeof s.file - 1);
    H5Pget_virtual_dsetname(creation, i, s.name, sizeof s.name - 1);
    bool is_new = strcmp(s.file, last.file) != 0 || strcmp(s.name, last.name) != 0;
    if (is_new && !strchr(s.file, '%') && !strchr(s.name, '%') &&
        !(vk_keep_going(error) && check_source(dataset, &s, depth, sources, error)))
      return false;
    last = s;
  }
  return true;
}

static bool check_readable(hid_t dataset, int depth, vk_text *sources, vk_error *error) {
  VK_HDF5_OWNED creation = H5Dget_create_plist(dataset);
  for (int i = 0; i < H5Pget_nfilters(creation); i++) {
    char name[32] = "";
    H5Z_filter_t filter =
        H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
    if (H5Zfilter_avail(filter) <= 0)
      return vk_fail(
          error,
          "its compression, %d (%s), needs a plugin; set HDF5_PLUGIN_PATH, or save it with gzip",
          filter, name);
  }
  return H5Pget_layout(creation) != H5D_VIRTUAL ||
         check_sources(dataset, creation, depth, sources, error);
}

bool vk_hdf5_check_readable(hid_t dataset, vk_text *sources, vk_error *error) {
  return check_readable(dataset, 0, sources, error) && vk_text_check(sources, error);
}
