/* Undoes the shuffle filter of HDF5 and Zarr, which stores the first bytes of all elements, then
 * all the second bytes, and so on. NumPy's strided copies are slower at it. */
#include "binding/python.h"

/* The compiler vectorizes this where the width is a constant. */
static inline void interleave(char *restrict to, const char *restrict from, int64_t count,
                              int64_t width) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t byte = 0; byte < width; byte++)
            to[i * width + byte] = from[byte * count + i];
}

static void unshuffle_bytes(char *to, const char *from, int64_t bytes, int64_t width) {
    const int64_t count = bytes / width;
    switch (width) {
    case 2: interleave(to, from, count, 2); break;
    case 4: interleave(to, from, count, 4); break;
    case 8: interleave(to, from, count, 8); break;
    default: interleave(to, from, count, width);
    }
    memcpy(to + count * width, from + count * width, bytes % width);
}

/* unshuffle(width, data, into) */
static PyObject *unshuffle(PyObject *module, PyObject *args) {
    Py_ssize_t width;
    Py_buffer data, into;
    if (!PyArg_ParseTuple(args, "ny*w*", &width, &data, &into))
        return NULL;
    const bool is_valid = width > 0 && data.len == into.len;
    if (is_valid) {
        PyThreadState *thread = PyEval_SaveThread();
        unshuffle_bytes(into.buf, data.buf, into.len, width);
        PyEval_RestoreThread(thread);
    }
    PyBuffer_Release(&data);
    PyBuffer_Release(&into);
    return is_valid ? Py_NewRef(Py_None)
                    : PyErr_Format(PyExc_ValueError, "it cannot be unshuffled by %zd", width);
}

PyMethodDef gs_unshuffle_functions[] = {
    {"unshuffle", unshuffle, METH_VARARGS, NULL},
    {NULL},
};
