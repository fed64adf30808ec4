// Voxkiln inside your own program. docs/embedding.md has an example and the rules in full.
//
// A session is a Lua state with `vox` loaded. Values go in as its global variables, operations are
// run as Lua, and results come out as the values of Lua expressions.
//
// Each function that returns bool returns false on failure. Then voxkiln_error says why, nothing
// was written through its pointers, and the session can go on. Nothing here ends the process.
//
// A session belongs to the thread that opened it. Only voxkiln_interrupt may come from another.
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

// A new session, or NULL. `settings` is NULL, or words that mean what the program's options do:
// "device=cuda:1 memory=8G scratch=/data specialize no-compile quiet". A value cannot hold a space.
// The device opens on first use.
voxkiln *voxkiln_open(const char *settings);

// Frees everything that the session holds. NULL is allowed.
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
// `dtype`, and the numbers of a list must fit it. A failure may leave some of them written.
bool voxkiln_get_data(voxkiln *session, const char *expression, const char *dtype, void *elements,
                      size_t count);

#ifdef __cplusplus
}
#endif

#endif
