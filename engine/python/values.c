// Python's objects as the values of voxkiln.h, and back.
#include "native.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  PyObject head;
  voxkiln_value handle;
} value_object;

PyTypeObject *value_type;

static void dealloc(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  bool is_much = voxkiln_release(&((value_object *)self)->handle);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
  if (is_much)
    tidy_if_idle();
}

bool start_values(PyObject *module) {
  static PyType_Slot slots[] = {{Py_tp_dealloc, (void *)dealloc}, {0, NULL}};
  static PyType_Spec spec = {"voxkiln._native.Handle", sizeof(value_object), 0,
                             Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  value_type = (PyTypeObject *)PyType_FromSpec(&spec);
  return value_type && PyModule_AddType(module, value_type) == 0;
}

voxkiln_value handle_of(PyObject *value) {
  return ((value_object *)value)->handle;
}

// NOLINTBEGIN(misc-no-recursion)

// To Python ---------------------------------------------------------------------------------------

static PyObject *wrap(voxkiln_value handle) {
  PyObject *type = PyDict_GetItemString(hooks.classes, voxkiln_class(handle));
  if (!type)
    type = PyDict_GetItemString(hooks.classes, "");
  PyObject *self = PyType_GenericAlloc((PyTypeObject *)type, 0);
  if (self)
    ((value_object *)self)->handle = voxkiln_keep(handle);
  return self;
}

static PyObject *to_sequence(voxkiln_value list, PyObject *(*make)(Py_ssize_t),
                             int (*set)(PyObject *, Py_ssize_t, PyObject *)) {
  PyObject *sequence = make((Py_ssize_t)list.length);
  for (size_t i = 0; sequence && i < list.length; i++) {
    PyObject *item = to_python(list.as.items[i]);
    if (!item || set(sequence, (Py_ssize_t)i, item) != 0)
      Py_CLEAR(sequence);
  }
  return sequence;
}

PyObject *items_to_tuple(voxkiln_value list) {
  return to_sequence(list, PyTuple_New, PyTuple_SetItem);
}

static PyObject *to_dict(voxkiln_value table) {
  PyObject *dict = PyDict_New();
  for (size_t i = 0; dict && i < table.length; i++) {
    PyObject *key = to_python(table.as.items[2 * i]);
    PyObject *item = key ? to_python(table.as.items[2 * i + 1]) : NULL;
    if (!item || PyDict_SetItem(dict, key, item) != 0)
      Py_CLEAR(dict);
    Py_XDECREF(key);
    Py_XDECREF(item);
  }
  return dict;
}

PyObject *to_python(voxkiln_value value) {
  switch (value.type) {
  case VOXKILN_BOOLEAN:
    return PyBool_FromLong(value.as.boolean);
  case VOXKILN_INTEGER:
    return PyLong_FromLongLong(value.as.integer);
  case VOXKILN_NUMBER:
    return PyFloat_FromDouble(value.as.number);
  case VOXKILN_STRING: // bytes that are not UTF-8 survive the round trip, as in file names
    return PyUnicode_DecodeUTF8(value.as.string, (Py_ssize_t)value.length, "surrogateescape");
  case VOXKILN_LIST:
    return to_sequence(value, PyList_New, PyList_SetItem);
  case VOXKILN_VECTOR:
    return items_to_tuple(value);
  case VOXKILN_TABLE:
    return to_dict(value);
  case VOXKILN_HANDLE:
    return wrap(value);
  default:
    return Py_NewRef(Py_None);
  }
}

// From Python -------------------------------------------------------------------------------------

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory)
    PyErr_NoMemory();
  return memory;
}

static conversion from_bytes(PyObject *bytes, voxkiln_value *value) {
  size_t length = (size_t)PyBytes_Size(bytes);
  char *copy = allocate(length, 1);
  if (!copy)
    return FAILED;
  memcpy(copy, PyBytes_AsString(bytes), length);
  *value = (voxkiln_value){VOXKILN_STRING, .length = length, .as.string = copy};
  return CONVERTED;
}

static conversion from_text(PyObject *text, voxkiln_value *value) {
  PyObject *bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
  conversion outcome = bytes ? from_bytes(bytes, value) : FAILED;
  Py_XDECREF(bytes);
  return outcome;
}

// Lua has no integers beyond 64 bits, so those go as floats.
static conversion from_integer(PyObject *integer, voxkiln_value *value) {
  int overflow;
  *value = voxkiln_integer(PyLong_AsLongLongAndOverflow(integer, &overflow));
  if (overflow)
    *value = voxkiln_number(PyLong_AsDouble(integer));
  return overflow && PyErr_Occurred() ? FAILED : CONVERTED;
}

// No Python code runs during a conversion, so no container changes meanwhile.
static conversion from_sequence(PyObject *sequence, Py_ssize_t length,
                                PyObject *(*get)(PyObject *, Py_ssize_t), voxkiln_value *value) {
  voxkiln_value *items = allocate((size_t)length, sizeof *items);
  conversion outcome = items ? CONVERTED : FAILED;
  *value = (voxkiln_value){VOXKILN_LIST, .length = items ? (size_t)length : 0, .as.items = items};
  for (Py_ssize_t i = 0; outcome == CONVERTED && i < length; i++)
    outcome = from_python(get(sequence, i), &items[i]);
  return outcome;
}

static conversion from_dict(PyObject *dict, voxkiln_value *value) {
  size_t pairs = (size_t)PyDict_Size(dict);
  voxkiln_value *items = allocate(2 * pairs, sizeof *items);
  conversion outcome = items ? CONVERTED : FAILED;
  *value = (voxkiln_value){VOXKILN_TABLE, .length = items ? pairs : 0, .as.items = items};
  PyObject *key, *item;
  for (Py_ssize_t at = 0; outcome == CONVERTED && PyDict_Next(dict, &at, &key, &item); items += 2)
    if ((outcome = from_python(key, items)) == CONVERTED)
      outcome = from_python(item, items + 1);
  return outcome;
}

static conversion from_container(PyObject *object, voxkiln_value *value) {
  if (Py_EnterRecursiveCall(" in an argument of Voxkiln's") != 0)
    return FAILED;
  conversion outcome = FOREIGN;
  if (PyDict_Check(object))
    outcome = from_dict(object, value);
  else if (PyTuple_Check(object))
    outcome = from_sequence(object, PyTuple_Size(object), PyTuple_GetItem, value);
  else if (PyList_Check(object))
    outcome = from_sequence(object, PyList_Size(object), PyList_GetItem, value);
  Py_LeaveRecursiveCall();
  return outcome;
}

conversion from_python(PyObject *object, voxkiln_value *value) {
  *value = (voxkiln_value){0};
  if (PyObject_TypeCheck(object, value_type))
    *value = voxkiln_keep(handle_of(object));
  else if (PyBool_Check(object))
    *value = voxkiln_boolean(object == Py_True);
  else if (PyLong_Check(object))
    return from_integer(object, value);
  else if (PyFloat_Check(object))
    *value = voxkiln_number(PyFloat_AsDouble(object));
  else if (PyUnicode_Check(object))
    return from_text(object, value);
  else if (PyBytes_Check(object))
    return from_bytes(object, value);
  else if (object != Py_None)
    return from_container(object, value);
  return CONVERTED;
}

void free_converted(voxkiln_value *value) {
  bool has_items = value->type == VOXKILN_LIST || value->type == VOXKILN_TABLE;
  size_t count = has_items ? value->length << (value->type == VOXKILN_TABLE) : 0;
  for (size_t i = 0; i < count; i++)
    free_converted((voxkiln_value *)&value->as.items[i]);
  if (has_items || value->type == VOXKILN_STRING)
    free((void *)value->as.items);
  voxkiln_release(value);
}

// NOLINTEND(misc-no-recursion)
