/* _belljar_native: the few things that the driver cannot do in Python. */
#include "driver.h"

#include "pycore_gc.h"
#include "pycore_interp.h"
#include "pycore_pystate.h"

__attribute__((import_module("belljar"), import_name("call"))) size_t host_call(const void *message, size_t length);
__attribute__((import_module("belljar"), import_name("reply"))) void host_reply(void *buffer);

static PyObject *ask(PyObject *module, PyObject *message) {
    char *bytes;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(message, &bytes, &length) < 0) {
        return NULL;
    }
    PyObject *reply = PyBytes_FromStringAndSize(NULL, host_call(bytes, length));
    if (reply != NULL) {
        host_reply(PyBytes_AS_STRING(reply));
    }
    return reply;
}

/* Calls a function as if nothing were on the stack, so that the driver's frames neither show in
 * the user's tracebacks nor count against the recursion limit. */
static PyObject *detached(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    if (count < 1) {
        PyErr_SetString(PyExc_TypeError, "detached() needs a function");
        return NULL;
    }
    PyThreadState *thread = PyThreadState_Get();
    struct _PyInterpreterFrame *frame = thread->current_frame;
    int depth = thread->py_recursion_limit - thread->py_recursion_remaining;
    thread->current_frame = NULL;
    thread->py_recursion_remaining += depth;
    PyObject *result = PyObject_Vectorcall(arguments[0], arguments + 1, count - 1, NULL);
    /* The limit may have been lowered meanwhile, and the driver still has to finish. */
    thread->py_recursion_remaining -= depth;
    if (frame != NULL && thread->py_recursion_limit < depth + 100) {
        Py_SetRecursionLimit(depth + 100);
    }
    thread->current_frame = frame;
    return result;
}

/* Lists, oldest first, the objects made since the snapshot that have a finalizer yet to run. */
static PyObject *unfinalized(PyObject *module, PyObject *unused) {
    PyObject *found = PyList_New(0);
    struct _gc_runtime_state *gc = &_PyInterpreterState_GET()->gc;
    for (int age = NUM_GENERATIONS - 1; found != NULL && age >= 0; age--) {
        PyGC_Head *head = &gc->generations[age].head;
        for (PyGC_Head *node = _PyGCHead_NEXT(head); node != head; node = _PyGCHead_NEXT(node)) {
            PyObject *object = _Py_FROM_GC(node);
            if (Py_TYPE(object)->tp_finalize != NULL && !_PyGC_FINALIZED(object) && PyList_Append(found, object) < 0) {
                Py_CLEAR(found);
                break;
            }
        }
    }
    return found;
}

static PyObject *finalize(PyObject *module, PyObject *object) {
    PyObject_CallFinalizer(object);
    Py_RETURN_NONE;
}

static PyObject *release_reserve(PyObject *module, PyObject *unused) {
    belljar_release_reserve();
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"ask", ask, METH_O, NULL},
    {"detached", _PyCFunction_CAST(detached), METH_FASTCALL, NULL},
    {"unfinalized", unfinalized, METH_NOARGS, NULL},
    {"finalize", finalize, METH_O, NULL},
    {"release_reserve", release_reserve, METH_NOARGS, NULL},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_belljar_native", .m_methods = functions};

PyObject *PyInit__belljar_native(void) { return PyModuleDef_Init(&definition); }
