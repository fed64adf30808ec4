// The extension module voxkiln._native, which voxkiln/_native.pyi describes. It uses only voxkiln.h
// and Python's stable ABI.
#pragma once

#include <Python.h>

#include "voxkiln.h"

#include <signal.h>

extern voxkiln *session;

// What the package hands over when it starts.
typedef struct {
  PyObject *classes;    // from a class's name to its Python type
  PyObject *make_error; // from a cause and a message to an exception
  PyObject *tell;       // takes whether it is a warning, and its text
  unsigned long main_thread;
} package_hooks;

extern package_hooks hooks;

// turn.c: the calls into the session lie between these two, and run without the GIL.
typedef struct {
  PyThreadState *thread;
  bool hears_ctrl_c;
} turn;

bool start_turns(void);
bool begin_turn(turn *t);
bool end_turn(turn *t, bool ok); // false with an exception set
void tidy_if_idle(void);
// Keeps the exception that is set, for end_turn to raise again. Returns false.
bool fail_with_exception(void);
// Or the callback's own calls would get the warnings so far. One that is an error ends the call.
bool tell_before_callback(void);
void drop_reference(void *object); // from any thread

// values.c
extern PyTypeObject *value_type;
bool start_values(PyObject *module);
voxkiln_value handle_of(PyObject *value); // which must be of value_type
PyObject *to_python(voxkiln_value value);
PyObject *items_to_tuple(voxkiln_value list);

typedef enum { FAILED, CONVERTED, FOREIGN } conversion; // the package converts foreign objects
// The result is a copy, to be given to free_converted whatever the outcome.
conversion from_python(PyObject *object, voxkiln_value *value);
void free_converted(voxkiln_value *value);

// dlpack.c
PyObject *to_capsule(PyObject *module, PyObject *arguments);
PyObject *from_capsule(PyObject *module, PyObject *capsule);
