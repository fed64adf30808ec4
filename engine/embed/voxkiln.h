// Voxkiln inside your own program. docs/embedding.md has an example and the rules in full.
//
// A session is a Lua state with `vox` loaded. Either call operations by name, on handles to its
// values, or set its global variables, run Lua, and get the values of Lua expressions.
//
// Each function that takes a session and returns bool returns false on failure. Then voxkiln_error
// says why, and the session can go on. Nothing was written through the function's pointers, except
// that a buffer of elements may be partly filled. Nothing here ends the process.
//
// A session belongs to the thread that opened it, unless it was opened with `any-thread`. Only
// voxkiln_interrupt, voxkiln_keep and voxkiln_release may come from another.
#ifndef VOXKILN_H
#define VOXKILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct voxkiln voxkiln;

// What a volume's voxels are, and where they lie. They are packed, with x fastest in memory.
// On the way in, only dtype and size are needed: what is left at zero takes its default.
typedef struct voxkiln_layout {
  const char *dtype;      // u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64, or NumPy's name
  int64_t size[3];        // voxels along x, y and z
  double spacing[3];      // by default 1
  double origin[3];       // the centre of voxel 0,0,0
  double direction[3][3]; // the unit vectors of x, y and z; by default the world's
  const char *unit;       // m, mm, um, nm, angstrom or NULL
} voxkiln_layout;

// Such as "0.1.0".
const char *voxkiln_version(void);

// Why the last call that failed on this thread did. It lasts until the next one fails.
const char *voxkiln_error(void);

// The kind of that failure. Later releases may add more.
typedef enum voxkiln_cause {
  VOXKILN_FAILED,
  VOXKILN_OUT_OF_MEMORY, // of the device
  VOXKILN_INTERRUPTED,
  VOXKILN_NOT_COMPILED, // a kernel is not in the cache, and may not or cannot be compiled
  VOXKILN_MISSING_FILE,
  VOXKILN_MISSING_INPUT, // or option
  VOXKILN_CALLBACK_FAILED
} voxkiln_cause;

voxkiln_cause voxkiln_error_cause(void);

// Sends the whole process's notes and warnings to `listener`, or if that is NULL to standard error.
// Set it while no call runs. It may be called on any thread, and must not call into a session.
void voxkiln_listen(void (*listener)(void *context, bool is_warning, const char *text),
                    void *context);

// A new session, or NULL. `settings` is NULL, or words that mean what the program's options do:
// "device=cuda:1 memory=8G scratch=/data specialize no-compile quiet". A value cannot hold a space.
// The device opens on first use. There are two more words:
//   any-thread  any thread may call, and they take turns. Each keeps its own current GPU.
//   in-order    the session's work keeps its order with that on CUDA's default stream.
voxkiln *voxkiln_open(const char *settings);

// Frees everything that the session holds. Release its handles before, or never. NULL is allowed.
void voxkiln_close(voxkiln *session);

// Runs Lua, such as "peaks = scan:h_maxima{h=h}", and waits for the device to finish it.
bool voxkiln_run(voxkiln *session, const char *code);

// Runs a script, as `voxkiln run` does. `arguments` may be NULL if `count` is 0.
bool voxkiln_run_file(voxkiln *session, const char *path, int count, const char *const *arguments);

// Makes the call that the session is in, if any, fail with "interrupted". Safe in a signal handler.
void voxkiln_interrupt(voxkiln *session);

// Each of these sets the global variable `name` to a copy, so your memory is yours again at once.
bool voxkiln_set_number(voxkiln *session, const char *name, double value);
bool voxkiln_set_integer(voxkiln *session, const char *name, int64_t value);
bool voxkiln_set_string(voxkiln *session, const char *name, const char *value);
bool voxkiln_set_volume(voxkiln *session, const char *name, const voxkiln_layout *layout,
                        const void *voxels);
bool voxkiln_set_array(voxkiln *session, const char *name, const char *dtype, const void *elements,
                       size_t count);

// Each of these evaluates a Lua expression, such as "peaks:count()". True and false are 1 and 0.
bool voxkiln_get_number(voxkiln *session, const char *expression, double *value);
bool voxkiln_get_integer(voxkiln *session, const char *expression, int64_t *value);

// Any value but nil, as `print` shows it. The text lasts until the next voxkiln_get_string.
bool voxkiln_get_string(voxkiln *session, const char *expression, const char **value);

// That of a volume. Its strings last as long as the session.
bool voxkiln_get_layout(voxkiln *session, const char *expression, voxkiln_layout *layout);

// Copies out a volume, an array such as "mesh.vertices", or a list of numbers such as
// "t:column('volume')". It must have exactly `count` elements. A volume or an array must be of
// `dtype`, and the numbers of a list must fit it.
bool voxkiln_get_data(voxkiln *session, const char *expression, const char *dtype, void *elements,
                      size_t count);

// Values ------------------------------------------------------------------------------------------

// Plain values are copied in and out. All others stay in the session, behind a handle: volumes,
// arrays, meshes, tables of results, functions and so on.
typedef struct voxkiln_handle voxkiln_handle;

typedef enum voxkiln_type {
  VOXKILN_NIL,
  VOXKILN_BOOLEAN,
  VOXKILN_INTEGER,
  VOXKILN_NUMBER,
  VOXKILN_STRING, // `length` bytes. One that you are given has a zero after them.
  VOXKILN_LIST,   // `length` items. An empty Lua table is an empty list.
  VOXKILN_VECTOR, // a list of x, y and z
  VOXKILN_TABLE,  // `length` pairs of items: a key, and then its value
  VOXKILN_HANDLE
} voxkiln_type;

typedef struct voxkiln_value {
  voxkiln_type type;
  bool is_yours; // to release
  size_t length;
  union {
    bool boolean;
    int64_t integer;
    double number;
    const char *string;
    const struct voxkiln_value *items;
    voxkiln_handle *handle;
  } as;
} voxkiln_value;

// These make arguments. They copy nothing, and need no releasing. A zeroed value is nil.
voxkiln_value voxkiln_boolean(bool boolean);
voxkiln_value voxkiln_integer(int64_t integer);
voxkiln_value voxkiln_number(double number);
voxkiln_value voxkiln_string(const char *string);
voxkiln_value voxkiln_list(size_t length, const voxkiln_value *items);
voxkiln_value voxkiln_table(size_t pairs, const voxkiln_value *items);

// Releases a value that a function gave you, with all that is in it, and makes it nil. Any thread
// may call it at any time, as the session frees a handle's memory only in its next call. It returns
// whether there is then so much to free that voxkiln_tidy is worth calling.
bool voxkiln_release(voxkiln_value *value);
bool voxkiln_tidy(voxkiln *session);

// A handle of your own to the same thing, which outlasts the list that it came in. Else nil.
voxkiln_value voxkiln_keep(voxkiln_value handle);

// Such as "volume", "mesh", "data table" or "function". NULL if it is no handle.
const char *voxkiln_class(voxkiln_value handle);

// Calls -------------------------------------------------------------------------------------------

// Calls the operation `name`, or the first argument's method of that name, or a global function.
// The options are a table after the inputs. `results` becomes a list. It does not wait for the
// device.
bool voxkiln_call(voxkiln *session, const char *name, size_t count, const voxkiln_value *arguments,
                  voxkiln_value *results);

// The same for a handle to a function.
bool voxkiln_call_value(voxkiln *session, voxkiln_value function, size_t count,
                        const voxkiln_value *arguments, voxkiln_value *results);

// Such as a volume's "spacing".
bool voxkiln_get_field(voxkiln *session, voxkiln_value handle, const char *name,
                       voxkiln_value *value);

// As the other setters and getters, for any value.
bool voxkiln_set_value(voxkiln *session, const char *name, voxkiln_value value);
bool voxkiln_get_value(voxkiln *session, const char *expression, voxkiln_value *value);

// A function of yours, for an option such as `callback` or `where`. `arguments` is a list, which
// lasts until it returns. It may call into the session. It gives its results to voxkiln_return, and
// fails by returning false, after voxkiln_fail or after a call that failed.
typedef bool (*voxkiln_callback)(voxkiln *session, voxkiln_value arguments, void *context);

// `forget`, unless NULL, is called once the session has no more use for `context`. It is not
// called if this fails.
bool voxkiln_make_function(voxkiln *session, voxkiln_callback callback,
                           void (*forget)(void *context), void *context, voxkiln_value *function);
bool voxkiln_return(voxkiln *session, size_t count, const voxkiln_value *results);
bool voxkiln_fail(const char *message); // returns false

// Memory ------------------------------------------------------------------------------------------

typedef struct voxkiln_device {
  int gpu;         // its CUDA ordinal, or -1 where the device's memory is the host's
  void *stream;    // a GPU's CUstream, in its primary context. All the session's work is on it.
  bool can_borrow; // false on `emulate`, and on `cpu` if it checks its kernels
} voxkiln_device;

// Opens the device, if it is not open.
bool voxkiln_get_device(voxkiln *session, voxkiln_device *device);

// Makes a flat array if `shape` is an integer, its length. Else it makes a volume, and `shape` is a
// table of the options of vox.grid. The elements are copied from host memory.
bool voxkiln_upload(voxkiln *session, const char *dtype, voxkiln_value shape, const void *elements,
                    voxkiln_value *value);

// Copies all of a volume, an array or a picture, which must be of `bytes`, to host memory.
bool voxkiln_download(voxkiln *session, voxkiln_value handle, void *elements, size_t bytes);

// Memory of yours on the session's device.
typedef struct voxkiln_memory {
  void *address;     // a multiple of 16
  bool is_read_only; // then the session writes to a copy
  // Unless NULL, called at the end of a later call, once no value and no queued work uses it.
  void (*give_back)(void *context);
  void *context;
} voxkiln_memory;

// As voxkiln_upload, but with no copy. If this fails, `give_back` is not called.
bool voxkiln_borrow(voxkiln *session, const char *dtype, voxkiln_value shape,
                    const voxkiln_memory *memory, voxkiln_value *value);

// The device address of a volume, an array or a picture, for you to read and write. It stays valid
// until you release `loan`, even if the value is freed. It is reused only after the work that is on
// any stream by then.
bool voxkiln_lend(voxkiln *session, voxkiln_value handle, void **address, voxkiln_value *loan);

// Makes what is queued on the CUstream `then` from now on wait for what `first` has by now. One of
// them is usually the session's. Without a GPU it does nothing.
bool voxkiln_order(voxkiln *session, void *first, void *then);

#ifdef __cplusplus
}
#endif

#endif
