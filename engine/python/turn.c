// One thread at a time is in the session. Meanwhile the others run, Ctrl-C is passed on to it, and
// its warnings are gathered.
#include "native.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct message {
  struct message *next;
  bool is_warning;
  char text[];
} message;

// The session has a lock too, but the wait for that could not be interrupted.
static pthread_mutex_t turn_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int depth;
static PyObject *raised; // by a callback

static pthread_mutex_t messages_lock = PTHREAD_MUTEX_INITIALIZER;
static message *messages, **messages_end = &messages;

static PyObject *get_handler, *default_handler;
static struct sigaction pythons_action;

// The engine's own threads call this too, and must not wait for the GIL.
static void gather(void *context, bool is_warning, const char *text) {
  size_t size = strlen(text) + 1;
  message *m = malloc(sizeof *m + size);
  if (!m)
    return;
  *m = (message){.is_warning = is_warning};
  memcpy(m->text, text, size);
  pthread_mutex_lock(&messages_lock);
  *messages_end = m;
  messages_end = &m->next;
  pthread_mutex_unlock(&messages_lock);
}

static message *take_messages(void) {
  pthread_mutex_lock(&messages_lock);
  message *all = messages;
  messages = NULL;
  messages_end = &messages;
  pthread_mutex_unlock(&messages_lock);
  return all;
}

static PyObject *decode(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

// False if the user's filters have made an error of one.
static bool tell(message *m) {
  bool ok = true;
  for (message *next; m; m = next) {
    PyObject *none =
        ok ? PyObject_CallFunction(hooks.tell, "iN", m->is_warning, decode(m->text)) : NULL;
    ok = none != NULL;
    Py_XDECREF(none);
    next = m->next;
    free(m);
  }
  return ok;
}

// The thread that held the lock is not in the child, where the session then refuses all calls.
static void after_fork(void) {
  turn_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  hooks.main_thread = PyThread_get_thread_ident();
}

bool start_turns(void) {
  PyObject *signals = PyImport_ImportModule("_signal");
  if (!signals)
    return false;
  get_handler = PyObject_GetAttrString(signals, "getsignal");
  default_handler = get_handler ? PyObject_GetAttrString(signals, "default_int_handler") : NULL;
  Py_DECREF(signals);
  voxkiln_listen(gather, NULL);
  pthread_atfork(NULL, NULL, after_fork);
  return default_handler != NULL;
}

static void on_ctrl_c(int number, siginfo_t *info, void *context) {
  if (pythons_action.sa_flags & SA_SIGINFO)
    pythons_action.sa_sigaction(number, info, context);
  else if (pythons_action.sa_handler != SIG_DFL && pythons_action.sa_handler != SIG_IGN)
    pythons_action.sa_handler(number);
  voxkiln_interrupt(session);
}

// As in Python itself, Ctrl-C stops only the main thread, and not if the program handles it.
static bool is_stopped_by_ctrl_c(void) {
  if (PyThread_get_thread_ident() != hooks.main_thread)
    return false;
  PyObject *handler = PyObject_CallFunction(get_handler, "i", SIGINT);
  bool is_default = handler == default_handler;
  Py_XDECREF(handler);
  PyErr_Clear();
  return is_default;
}

static bool wait_a_moment_for_turn(void) {
  const long moment = 50000000, second = 1000000000;
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + moment) / second;
  until.tv_nsec = (until.tv_nsec + moment) % second;
  PyThreadState *thread = PyEval_SaveThread();
  bool has_turn = pthread_mutex_timedlock(&turn_lock, &until) == 0;
  PyEval_RestoreThread(thread);
  return has_turn;
}

bool begin_turn(turn *t) {
  while (pthread_mutex_trylock(&turn_lock) != 0 && !wait_a_moment_for_turn())
    if (PyErr_CheckSignals() != 0)
      return false;
  t->hears_ctrl_c = depth++ == 0 && is_stopped_by_ctrl_c();
  const struct sigaction action = {.sa_sigaction = on_ctrl_c, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  if (t->hears_ctrl_c)
    sigaction(SIGINT, &action, &pythons_action);
  t->thread = PyEval_SaveThread();
  return true;
}

// Takes the references to `exception` and `text`, either of which may be NULL.
static void raise_failure(voxkiln_cause cause, PyObject *text, PyObject *exception) {
  if (cause != VOXKILN_CALLBACK_FAILED && cause != VOXKILN_INTERRUPTED)
    Py_CLEAR(exception);
  if (text && !PyErr_Occurred() && PyErr_CheckSignals() == 0) {
    if (!exception)
      exception = PyObject_CallFunction(hooks.make_error, "iO", (int)cause, text);
    if (exception)
      PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
  }
  Py_XDECREF(text);
  Py_XDECREF(exception);
}

bool end_turn(turn *t, bool ok) {
  if (t->hears_ctrl_c)
    sigaction(SIGINT, &pythons_action, NULL);
  message *said = take_messages();
  PyObject *exception = raised;
  raised = NULL;
  depth--;
  pthread_mutex_unlock(&turn_lock);
  PyEval_RestoreThread(t->thread);
  voxkiln_cause cause = voxkiln_error_cause();
  PyObject *text = ok ? NULL : decode(voxkiln_error());
  bool is_told = tell(said);
  if (ok)
    Py_XDECREF(exception);
  else
    raise_failure(cause, text, exception);
  return ok && is_told;
}

void tidy_if_idle(void) {
  if (pthread_mutex_trylock(&turn_lock) != 0)
    return;
  PyObject *type, *value, *traceback; // of an exception that is on its way up
  PyErr_Fetch(&type, &value, &traceback);
  PyThreadState *thread = PyEval_SaveThread();
  voxkiln_tidy(session);
  pthread_mutex_unlock(&turn_lock);
  PyEval_RestoreThread(thread);
  PyErr_Restore(type, value, traceback);
}

bool fail_with_exception(void) {
  PyObject *type, *exception, *traceback;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback)
    PyException_SetTraceback(exception, traceback);
  PyObject *text = PyUnicode_FromFormat("%R", exception);
  const char *bytes = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
  PyErr_Clear();
  // An operation that goes on after a failure, as `each` does, must not after SystemExit.
  if (!PyErr_GivenExceptionMatches(type, PyExc_Exception))
    voxkiln_interrupt(session);
  PyObject *earlier = raised;
  raised = NULL; // since a finaliser may call, and end a turn of its own
  Py_XDECREF(earlier);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  raised = exception;
  voxkiln_fail(bytes);
  Py_XDECREF(text);
  return false;
}

bool tell_before_callback(void) {
  if (tell(take_messages()))
    return true;
  voxkiln_interrupt(session);
  return false;
}

void drop_reference(void *object) {
  PyGILState_STATE state = PyGILState_Ensure();
  Py_DECREF((PyObject *)object);
  PyGILState_Release(state);
}
