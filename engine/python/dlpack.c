// DLPack's capsules, of version 1 and from before it had versions.
#include "native.h"

#include <stdlib.h>

// The layouts that the DLPack specification fixes. Strides count elements, and may be NULL.
typedef struct {
  void *data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
} tensor;

typedef struct legacy {
  tensor tensor;
  void *context;
  void (*deleter)(struct legacy *);
} legacy;

typedef struct versioned {
  uint32_t major, minor;
  void *context;
  void (*deleter)(struct versioned *);
  uint64_t flags;
  tensor tensor;
} versioned;

enum { READ_ONLY = 1, IS_COPIED = 2, MOST_AXES = 3 };

static const char LEGACY[] = "dltensor", VERSIONED[] = "dltensor_versioned";

static void delete_unused(PyObject *capsule) {
  if (PyCapsule_IsValid(capsule, VERSIONED)) {
    versioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
    if (managed->deleter)
      managed->deleter(managed);
  } else if (PyCapsule_IsValid(capsule, LEGACY)) {
    legacy *managed = PyCapsule_GetPointer(capsule, LEGACY);
    if (managed->deleter)
      managed->deleter(managed);
  }
}

// Ours --------------------------------------------------------------------------------------------

typedef struct {
  legacy as_legacy;
  versioned as_versioned;
  voxkiln_value loan;
  int64_t shape[MOST_AXES], strides[MOST_AXES];
} exported;

// It touches no Python, since it may run on any thread, and after Python has shut down.
static void end_export(exported *self) {
  voxkiln_release(&self->loan);
  free(self);
}

static void delete_legacy(legacy *managed) {
  end_export(managed->context);
}

static void delete_versioned(versioned *managed) {
  end_export(managed->context);
}

PyObject *to_capsule(PyObject *module, PyObject *arguments) {
  PyObject *loan, *address, *shape;
  tensor t = {.lanes = 1};
  int is_versioned, is_copied;
  if (!PyArg_ParseTuple(arguments, "O!OO!(bb)(ii)pp", value_type, &loan, &address, &PyTuple_Type,
                        &shape, &t.code, &t.bits, &t.device_type, &t.device_id, &is_versioned,
                        &is_copied))
    return NULL;
  if (PyTuple_Size(shape) > MOST_AXES)
    return PyErr_Format(PyExc_ValueError, "a shape has at most %d axes", MOST_AXES);
  exported *self = calloc(1, sizeof *self);
  if (!self)
    return PyErr_NoMemory();
  t.data = PyLong_AsVoidPtr(address);
  t.ndim = (int32_t)PyTuple_Size(shape);
  t.shape = self->shape;
  t.strides = self->strides;
  for (int64_t axis = t.ndim - 1, step = 1; axis >= 0; step *= t.shape[axis--]) {
    t.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
    t.strides[axis] = step;
  }
  self->loan = voxkiln_keep(handle_of(loan));
  self->as_legacy = (legacy){t, self, delete_legacy};
  self->as_versioned = (versioned){1, 0, self, delete_versioned, is_copied ? IS_COPIED : 0, t};
  PyObject *capsule = PyErr_Occurred() ? NULL
                      : is_versioned ? PyCapsule_New(&self->as_versioned, VERSIONED, delete_unused)
                                     : PyCapsule_New(&self->as_legacy, LEGACY, delete_unused);
  if (!capsule)
    end_export(self);
  return capsule;
}

// Theirs ------------------------------------------------------------------------------------------

static PyObject *to_tuple(const int64_t *numbers, int count) {
  PyObject *tuple = PyTuple_New(count);
  for (int i = 0; tuple && i < count; i++) {
    PyObject *number = PyLong_FromLongLong(numbers[i]);
    if (!number || PyTuple_SetItem(tuple, i, number) != 0)
      Py_CLEAR(tuple);
  }
  return tuple;
}

// The tensor moves to a capsule of ours that nobody else sees, which deletes it in the end.
PyObject *from_capsule(PyObject *module, PyObject *capsule) {
  bool is_versioned = PyCapsule_IsValid(capsule, VERSIONED);
  const char *name = is_versioned ? VERSIONED : LEGACY;
  void *managed = PyCapsule_GetPointer(capsule, name);
  if (!managed)
    return NULL;
  const versioned *v = is_versioned ? managed : NULL;
  if (v && v->major != 1)
    return PyErr_Format(PyExc_BufferError, "it is of DLPack version %u, and not 1", v->major);
  const tensor *t = v ? &v->tensor : &((legacy *)managed)->tensor;
  PyObject *keeper = PyCapsule_New(managed, name, delete_unused);
  if (!keeper)
    return NULL;
  PyCapsule_SetName(capsule, v ? "used_dltensor_versioned" : "used_dltensor");
  return Py_BuildValue("NN(iii)NNN", keeper, PyLong_FromVoidPtr((char *)t->data + t->byte_offset),
                       t->code, t->bits, t->lanes, to_tuple(t->shape, t->ndim),
                       t->strides ? to_tuple(t->strides, t->ndim) : Py_NewRef(Py_None),
                       PyBool_FromLong(v && (v->flags & READ_ONLY)));
}
