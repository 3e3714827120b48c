/* The module's exports. Everything that can be done in Python is, in the _belljar package. */
#include "driver.h"

#include "pycore_import.h"

PyObject *belljar_call(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *imported = arguments ? PyImport_ImportModule(module) : NULL;
    PyObject *callable = imported ? PyObject_GetAttrString(imported, function) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(imported);
    Py_XDECREF(arguments);
    return result;
}

static int exit_code(PyObject *result) {
    if (result == NULL) {
        PyErr_Print();
        return 1;
    }
    int code = PyLong_Check(result) ? PyLong_AsInt(result) : 0;
    Py_DECREF(result);
    return code;
}

static PyObject *serve;

__attribute__((export_name("belljar_boot"))) int boot(void) {
    PyPreConfig early;
    PyPreConfig_InitPythonConfig(&early);
    early.utf8_mode = 1;
    PyStatus status = Py_PreInitialize(&early);
    if (!PyStatus_Exception(status)) {
        PyConfig config;
        PyConfig_InitPythonConfig(&config);
        config.buffered_stdio = 0; /* so that the host has all that was printed, however the call ends */
        config.write_bytecode = 0;
        config.pathconfig_warnings = 0; /* there is no folder of extension modules to find */
        config.user_site_directory = 0;
        status = Py_InitializeFromConfig(&config);
        PyConfig_Clear(&config);
    }
    if (PyStatus_Exception(status)) {
        Py_ExitStatusException(status);
    }
    int code = exit_code(belljar_call("_belljar.boot", "boot", "()"));
    serve = _PyImport_GetModuleAttrString("_belljar.call", "serve");
    belljar_prepare_heap();
    return serve ? code : 1;
}

__attribute__((export_name("belljar_run"))) int run(void) {
    return exit_code(PyObject_CallNoArgs(serve));
}

/* CPython as it comes, running its standard input. The benchmarks compare with this. */
__attribute__((export_name("belljar_plain"))) int plain(void) { return Py_BytesMain(4, (char *[]){"python", "-I", "-S", "-", NULL}); }
