/* To Python, numpy's indices and counts have 64 bits, as they do natively. Its C goes on using 32. */
#pragma once

/* Returns 1 if an array may be narrowed to C's index type, 0 if the usual rules decide, and -1 with an exception. */
static inline int belljar_narrows(PyArrayObject *array, PyArray_Descr *to, NPY_CASTING casting, int flags) {
    int type = PyArray_TYPE(array);
    if (to->type_num != NPY_INTP || casting == NPY_UNSAFE_CASTING || !PyTypeNum_ISINTEGER(type) || PyArray_CanCastSafely(type, NPY_INTP) ||
        (type == NPY_UINT64 && casting == NPY_SAFE_CASTING)) {
        return 0;
    }
    if (flags & NPY_ARRAY_WRITEBACKIFCOPY) {
        return 1; /* it is for output */
    }
    PyArrayObject *wide = (PyArrayObject *)PyArray_FromArray(array, PyArray_DescrFromType(NPY_INT64), NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST);
    if (wide == NULL) {
        return -1;
    }
    const npy_int64 *value = PyArray_DATA(wide), *end = value + PyArray_SIZE(wide);
    while (value < end && *value == (npy_intp)*value) {
        value++;
    }
    if (value < end) {
        PyErr_Format(PyExc_IndexError, "index or count %lld is out of bounds for a 32-bit address space", *value);
    }
    Py_DECREF(wide);
    return value < end ? -1 : 1;
}

/* Takes over a result that is an array, a scalar or a new tuple of those, and returns it with 64-bit indices. */
static inline PyObject *belljar_widen(PyObject *result) {
    if (result == NULL) {
        return NULL;
    } else if (PyTuple_CheckExact(result)) {
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(result); i++) {
            PyTuple_SET_ITEM(result, i, belljar_widen(PyTuple_GET_ITEM(result, i)));
            if (PyTuple_GET_ITEM(result, i) == NULL) {
                Py_DECREF(result);
                return NULL;
            }
        }
    } else if (PyArray_Check(result) && PyArray_TYPE((PyArrayObject *)result) == NPY_INTP) {
        Py_SETREF(result, PyArray_CastToType((PyArrayObject *)result, PyArray_DescrFromType(NPY_INT64), 0));
    } else if (Py_IS_TYPE(result, &PyLongArrType_Type)) {
        Py_SETREF(result, PyObject_CallOneArg((PyObject *)&PyLongLongArrType_Type, result));
    }
    return result;
}
