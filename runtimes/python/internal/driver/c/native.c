/* _belljar_native: the few things that the driver cannot do in Python. */
#include "driver.h"

#include <wasi/api.h>

#include "pycore_ast.h"
#include "pycore_compile.h"
#include "pycore_gc.h"
#include "pycore_interp.h"
#include "pycore_parser.h"
#include "pycore_pyarena.h"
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

/* Makes a module's last statement, if it is an expression, assign its value to a name. */
static int keep_value(mod_ty tree, PyObject *name, PyArena *arena) {
    asdl_stmt_seq *body = tree->v.Module.body;
    Py_ssize_t end = asdl_seq_LEN(body) - 1;
    stmt_ty last = end < 0 ? NULL : asdl_seq_GET(body, end);
    if (last == NULL || last->kind != Expr_kind) {
        return 1;
    }
#define PLACE last->lineno, last->col_offset, last->end_lineno, last->end_col_offset, arena
    asdl_expr_seq *targets = _Py_asdl_expr_seq_new(1, arena);
    expr_ty target = targets ? _PyAST_Name(name, Store, PLACE) : NULL;
    stmt_ty assignment = target ? _PyAST_Assign(targets, last->v.Expr.value, NULL, PLACE) : NULL;
    if (assignment != NULL) {
        asdl_seq_SET(targets, 0, target);
        asdl_seq_SET(body, end, assignment);
    }
    return assignment != NULL;
}

/* Compiles a script. Through the ast module, that takes several times as long. */
static PyObject *compile_script(PyObject *module, PyObject *arguments) {
    const char *text;
    Py_ssize_t length;
    PyObject *filename, *name;
    if (!PyArg_ParseTuple(arguments, "s#UU", &text, &length, &filename, &name)) {
        return NULL;
    }
    if (strlen(text) != (size_t)length) {
        return PyErr_Format(PyExc_SyntaxError, "source code cannot contain null bytes");
    }
    PyArena *arena = _PyArena_New();
    if (arena == NULL) {
        return NULL;
    }
    PyCompilerFlags flags = _PyCompilerFlags_INIT;
    flags.cf_flags = PyCF_SOURCE_IS_UTF8 | PyCF_IGNORE_COOKIE | PyCF_ALLOW_TOP_LEVEL_AWAIT;
    mod_ty tree = _PyParser_ASTFromString(text, filename, Py_file_input, &flags, arena);
    PyCodeObject *code = tree && keep_value(tree, name, arena) ? _PyAST_Compile(tree, filename, &flags, -1, arena) : NULL;
    _PyArena_Free(arena);
    return (PyObject *)code;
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

/* Fills a Mersenne Twister's whole state from the host, which is quicker than deriving it from a seed. */
static PyObject *reseed(PyObject *module, PyObject *generator) {
    enum { WORDS = 624 };
    struct {
        PyObject_HEAD
        int next;
        uint32_t words[WORDS];
    } *twister = (void *)generator;
    if (Py_TYPE(generator)->tp_basicsize < (Py_ssize_t)sizeof *twister) {
        return PyErr_Format(PyExc_TypeError, "reseed() needs a random.Random");
    }
    twister->next = WORDS;
    errno = __wasi_random_get((uint8_t *)twister->words, sizeof twister->words);
    return errno ? PyErr_SetFromErrno(PyExc_OSError) : Py_None;
}

static PyObject *release_reserve(PyObject *module, PyObject *unused) {
    belljar_release_reserve();
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"ask", ask, METH_O, NULL},
    {"detached", _PyCFunction_CAST(detached), METH_FASTCALL, NULL},
    {"compile_script", compile_script, METH_VARARGS, NULL},
    {"unfinalized", unfinalized, METH_NOARGS, NULL},
    {"finalize", finalize, METH_O, NULL},
    {"reseed", reseed, METH_O, NULL},
    {"release_reserve", release_reserve, METH_NOARGS, NULL},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_belljar_native", .m_methods = functions};

PyObject *PyInit__belljar_native(void) { return PyModuleDef_Init(&definition); }
