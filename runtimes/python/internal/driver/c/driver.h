#include <Python.h>

/* Calls a function of one of the driver's Python modules, with arguments as for Py_BuildValue. */
PyObject *belljar_call(const char *module, const char *function, const char *format, ...);

/* Sets memory aside, and leaves the heap some slack. Called last before the snapshot. */
void belljar_prepare_heap(void);
void belljar_release_reserve(void);
