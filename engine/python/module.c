// The functions of voxkiln._native.
#include "native.h"

voxkiln *session;
package_hooks hooks;

// Ends the turn of a call that made `value`, and releases that.
static PyObject *finish(turn *t, bool ok, voxkiln_value *value,
                        PyObject *(*convert)(voxkiln_value)) {
  PyObject *result = end_turn(t, ok) ? convert(*value) : NULL;
  voxkiln_release(value);
  return result;
}

static PyObject *finish_plainly(turn *t, bool ok) {
  return end_turn(t, ok) ? Py_NewRef(Py_None) : NULL;
}

// For the O& of PyArg_ParseTuple.
static int to_address(PyObject *integer, void **address) {
  *address = PyLong_AsVoidPtr(integer);
  return !PyErr_Occurred();
}

static PyObject *start(PyObject *module, PyObject *arguments) {
  if (!PyArg_ParseTuple(arguments, "O!OOk", &PyDict_Type, &hooks.classes, &hooks.make_error,
                        &hooks.tell, &hooks.main_thread))
    return NULL;
  Py_INCREF(arguments); // which keeps the hooks
  turn t;
  if (!start_turns() || !begin_turn(&t))
    return NULL;
  // It is never closed, as other libraries' arrays may use its memory until the process ends.
  if (!session)
    session = voxkiln_open("any-thread in-order");
  return finish_plainly(&t, session != NULL);
}

static PyObject *evaluate(PyObject *module, PyObject *arguments) {
  const char *expression;
  voxkiln_value value = {0};
  turn t;
  if (!PyArg_ParseTuple(arguments, "s", &expression) || !begin_turn(&t))
    return NULL;
  return finish(&t, voxkiln_get_value(session, expression, &value), &value, to_python);
}

static PyObject *call(PyObject *module, PyObject *arguments) {
  voxkiln_value all, results = {0};
  conversion outcome = from_python(arguments, &all);
  PyObject *result = outcome == FOREIGN ? Py_NewRef(Py_None) : NULL;
  turn t;
  if (outcome == CONVERTED && all.length == 0) {
    PyErr_SetString(PyExc_TypeError, "call needs a function");
  } else if (outcome == CONVERTED && begin_turn(&t)) {
    const voxkiln_value *items = all.as.items;
    bool ok = voxkiln_call_value(session, items[0], all.length - 1, items + 1, &results);
    result = finish(&t, ok, &results, items_to_tuple);
  }
  free_converted(&all);
  return result;
}

// Callbacks ---------------------------------------------------------------------------------------

static bool give_results(PyObject *tuple) {
  voxkiln_value results;
  conversion outcome = from_python(tuple, &results);
  if (outcome != FAILED && (outcome == FOREIGN || results.type != VOXKILN_LIST))
    PyErr_SetString(PyExc_TypeError, "a callback must return a tuple of plain values");
  bool ok = PyErr_Occurred() ? fail_with_exception() : true;
  if (ok) {
    PyThreadState *thread = PyEval_SaveThread();
    ok = voxkiln_return(session, results.length, results.as.items);
    PyEval_RestoreThread(thread);
  }
  free_converted(&results);
  return ok;
}

static bool call_back(voxkiln *caller, voxkiln_value arguments, void *function) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *tuple = tell_before_callback() ? items_to_tuple(arguments) : NULL;
  PyObject *results = tuple ? PyObject_CallObject(function, tuple) : NULL;
  bool ok = results ? give_results(results) : fail_with_exception();
  Py_XDECREF(tuple);
  Py_XDECREF(results);
  PyGILState_Release(state);
  return ok;
}

static PyObject *make_function(PyObject *module, PyObject *function) {
  voxkiln_value value = {0};
  turn t;
  if (!begin_turn(&t))
    return NULL;
  bool ok = voxkiln_make_function(session, call_back, drop_reference, function, &value);
  PyObject *result = end_turn(&t, ok) ? to_python(value) : NULL;
  if (ok)
    Py_INCREF(function);
  voxkiln_release(&value);
  return result;
}

// Memory ------------------------------------------------------------------------------------------

static PyObject *device(PyObject *module, PyObject *unused) {
  voxkiln_device d;
  turn t;
  if (!begin_turn(&t) || !end_turn(&t, voxkiln_get_device(session, &d)))
    return NULL;
  return Py_BuildValue("iNN", d.gpu, PyLong_FromVoidPtr(d.stream), PyBool_FromLong(d.can_borrow));
}

// With a keeper it borrows the memory, and holds the keeper until that is given back.
static PyObject *make(PyObject *module, PyObject *arguments) {
  const char *dtype;
  PyObject *given, *keeper = NULL, *result = NULL;
  voxkiln_memory memory = {.give_back = drop_reference};
  int is_read_only = false;
  if (!PyArg_ParseTuple(arguments, "sOO&|Op", &dtype, &given, to_address, &memory.address, &keeper,
                        &is_read_only))
    return NULL;
  memory.context = keeper;
  memory.is_read_only = is_read_only;
  voxkiln_value shape, value = {0};
  conversion outcome = from_python(given, &shape);
  turn t;
  if (outcome == FOREIGN) {
    PyErr_SetString(PyExc_TypeError, "the shape must be of plain values");
  } else if (outcome == CONVERTED && begin_turn(&t)) {
    bool ok = keeper ? voxkiln_borrow(session, dtype, shape, &memory, &value)
                     : voxkiln_upload(session, dtype, shape, memory.address, &value);
    result = end_turn(&t, ok) ? to_python(value) : NULL;
    if (ok)
      Py_XINCREF(keeper);
  }
  voxkiln_release(&value);
  free_converted(&shape);
  return result;
}

static PyObject *download(PyObject *module, PyObject *arguments) {
  PyObject *value;
  void *address;
  Py_ssize_t bytes;
  turn t;
  if (!PyArg_ParseTuple(arguments, "O!O&n", value_type, &value, to_address, &address, &bytes) ||
      !begin_turn(&t))
    return NULL;
  return finish_plainly(&t, voxkiln_download(session, handle_of(value), address, (size_t)bytes));
}

static PyObject *lend(PyObject *module, PyObject *arguments) {
  PyObject *value;
  void *address = NULL;
  voxkiln_value loan = {0};
  turn t;
  if (!PyArg_ParseTuple(arguments, "O!", value_type, &value) || !begin_turn(&t))
    return NULL;
  PyObject *held =
      finish(&t, voxkiln_lend(session, handle_of(value), &address, &loan), &loan, to_python);
  return held ? Py_BuildValue("NN", PyLong_FromVoidPtr(address), held) : NULL;
}

static PyObject *order(PyObject *module, PyObject *arguments) {
  void *first, *then;
  turn t;
  if (!PyArg_ParseTuple(arguments, "O&O&", to_address, &first, to_address, &then) ||
      !begin_turn(&t))
    return NULL;
  return finish_plainly(&t, voxkiln_order(session, first, then));
}

PyMODINIT_FUNC PyInit__native(void) {
  static PyMethodDef functions[] = {
      {"start", start, METH_VARARGS},         {"evaluate", evaluate, METH_VARARGS},
      {"call", call, METH_VARARGS},           {"make_function", make_function, METH_O},
      {"device", device, METH_NOARGS},        {"make", make, METH_VARARGS},
      {"download", download, METH_VARARGS},   {"lend", lend, METH_VARARGS},
      {"order", order, METH_VARARGS},         {"to_capsule", to_capsule, METH_VARARGS},
      {"from_capsule", from_capsule, METH_O}, {NULL},
  };
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "voxkiln._native", NULL, -1, functions};
  PyObject *module = PyModule_Create(&definition);
  if (module && (!start_values(module) ||
                 PyModule_AddStringConstant(module, "version", voxkiln_version()) != 0))
    Py_CLEAR(module);
  return module;
}
