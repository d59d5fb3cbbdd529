/* Converts statuses, dtypes, devices and ndarrays between Python and the engine. */
#include "binding/python.h"

#include "backend/recording.h"
#include "binding/hooks.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"

static PyArray_Descr *descrs[GS_DTYPE_COUNT];

bool gs_succeeded(gs_status status) {
    const gs_error *error = status == GS_OK ? NULL : gs_last_error();
    const char *class_name = "CudaError";
    switch (status) {
    case GS_OK: return true;
    case GS_INTERRUPTED: return false; /* The exception that interrupted it is still set. */
    case GS_BAD_VALUE: return GS_REFUSE(PyExc_ValueError, "%s", error->message);
    case GS_BAD_TYPE: return GS_REFUSE(PyExc_TypeError, "%s", error->message);
    case GS_NO_HOST_MEMORY: return GS_REFUSE(PyExc_MemoryError, "%s", error->message);
    case GS_BAD_LAUNCH: class_name = "LaunchError"; break;
    case GS_NO_DEVICE_MEMORY: class_name = "OutOfMemoryError"; break;
    case GS_UNAVAILABLE: class_name = "DeviceUnavailableError"; break;
    case GS_CUDA_FAILED: break;
    }
    if (PyErr_Occurred()) /* An interruption came first, so keep its exception. */
        return false;
    PyObject *exception = gs_call_hook(GS_HOOK_cuda_error, "(ssisii)", class_name, error->message,
                                       error->code, error->name, error->device, error->sticky);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return false;
}

bool gs_init_dtypes(void) {
    static const int numbers[GS_DTYPE_COUNT] = {
        NPY_BOOL,  NPY_UINT8, NPY_UINT16, NPY_UINT32,  NPY_UINT64,  NPY_INT8,      NPY_INT16,
        NPY_INT32, NPY_INT64, NPY_HALF,   NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};
    for (int t = 0; t < GS_DTYPE_COUNT; t++)
        if (!(descrs[t] = PyArray_DescrFromType(numbers[t])))
            return false;
    return true;
}

PyArray_Descr *gs_descr(gs_dtype dtype) { return descrs[dtype]; }

PyObject *gs_take_error(void) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return error;
}

void gs_restore_error(PyObject *error) {
    if (error)
        PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
}

bool gs_find_dtype(PyArray_Descr *descr, gs_dtype *dtype) {
    /* Compare kinds and sizes, because long and long long are one dtype with two type numbers. */
    for (*dtype = 0; *dtype < GS_DTYPE_COUNT && PyDataType_ISNUMBER(descr); ++*dtype)
        if (descr->kind == descrs[*dtype]->kind &&
            PyDataType_ELSIZE(descr) == gs_dtype_size(*dtype))
            return true;
    return false;
}

bool gs_dtype_from_descr(PyArray_Descr *descr, gs_dtype *dtype) {
    return gs_find_dtype(descr, dtype) ||
           GS_REFUSE(PyExc_TypeError,
                     "dtype %S is not supported: convert to bool, an integer, "
                     "float16/32/64 or complex64/128",
                     descr);
}

int gs_parse_dtype(PyObject *object, void *dtype) {
    PyArray_Descr *descr;
    if (!PyArray_DescrConverter(object, &descr))
        return false;
    const bool known = gs_dtype_from_descr(descr, dtype);
    Py_DECREF(descr);
    return known;
}

bool gs_parse_integers(PyObject *sequence, int64_t *values, int capacity, int *count) {
    PyObject *items = PySequence_Tuple(sequence);
    if (!items)
        return false;
    bool ok = PyTuple_GET_SIZE(items) <= capacity ||
              GS_REFUSE(PyExc_ValueError, "at most %d axes or devices are supported, not %zd",
                        capacity, PyTuple_GET_SIZE(items));
    for (*count = 0; ok && *count < PyTuple_GET_SIZE(items); ++*count) {
        values[*count] = PyNumber_AsSsize_t(PyTuple_GET_ITEM(items, *count), PyExc_ValueError);
        ok = !PyErr_Occurred();
    }
    Py_DECREF(items);
    return ok;
}

PyObject *gs_integers_tuple(const int64_t *values, int count) {
    return PyArray_IntTupleFromIntp(count, (const npy_intp *)values);
}

static bool find_gpu(int64_t index, gs_device **device) {
    return gs_succeeded(gs_cuda_device((int)gs_clamp(index, -1, INT32_MAX), device));
}

int gs_parse_gpu(PyObject *index, void *device) {
    const int64_t value = PyNumber_AsSsize_t(index, NULL);
    return !PyErr_Occurred() && find_gpu(value, device);
}

int gs_parse_devices(PyObject *indices, void *result) {
    gs_devices *devices = result;
    int64_t index[GS_MAX_SHARDS];
    if (!gs_parse_integers(indices, index, GS_MAX_SHARDS, &devices->count))
        return false;
    for (int d = 0; d < devices->count; d++)
        if (index[d] == -1)
            devices->device[d] = &gs_cpu;
        else if (!find_gpu(index[d], &devices->device[d]))
            return false;
    return devices->count || GS_REFUSE(PyExc_ValueError, "the list of devices is empty");
}

/* If the ndarray lies in a memory map, asks the package which file is mapped. */
static bool find_backing(PyArrayObject *ndarray, gs_backing *backing) {
    while (PyArray_BASE(ndarray) && PyArray_Check(PyArray_BASE(ndarray)))
        ndarray = (PyArrayObject *)PyArray_BASE(ndarray);
    PyObject *base = PyArray_BASE(ndarray);
    if (base && PyMemoryView_Check(base))
        base = PyMemoryView_GET_BASE(base);
    if (!base || strcmp(Py_TYPE(base)->tp_name, "mmap.mmap") != 0)
        return true;
    backing->handle = base;
    PyObject *found = gs_call_hook(GS_HOOK_identify_memory_map, "(O)", ndarray);
    const bool ok = found && PyArg_ParseTuple(found, "Kn", &backing->file, &backing->start);
    Py_XDECREF(found);
    return ok;
}

gs_array *gs_borrow_ndarray(PyArrayObject *ndarray) {
    _Static_assert(sizeof(npy_intp) == sizeof(int64_t), "only 64-bit hosts have CUDA");
    gs_dtype dtype;
    gs_array *array;
    gs_backing backing = {GS_NO_FILE, .handle = NULL};
    if (!gs_dtype_from_descr(PyArray_DESCR(ndarray), &dtype) || !find_backing(ndarray, &backing) ||
        !gs_succeeded(gs_array_borrow(&array, &gs_cpu, PyArray_BYTES(ndarray), dtype,
                                      PyArray_NDIM(ndarray), PyArray_DIMS(ndarray),
                                      PyArray_STRIDES(ndarray))))
        return NULL;
    array->is_host = true;
    array->backing = backing;
    array->is_swapped = PyArray_ISBYTESWAPPED(ndarray) && gs_dtype_size(dtype) > 1;
    return array;
}

PyObject *gs_ndarray_on(const gs_array *array, PyObject *base) {
    gs_spoil_recording(); /* It would not see what NumPy does with the memory. */
    PyArray_Descr *descr = PyArray_DescrNewByteorder(gs_descr(array->dtype),
                                                     array->is_swapped ? NPY_SWAP : NPY_IGNORE);
    PyObject *view = descr
                         ? PyArray_NewFromDescr(&PyArray_Type, descr, array->ndim, array->shape,
                                                array->shard->stride, array->shard->data,
                                                array->is_read_only ? 0 : NPY_ARRAY_WRITEABLE, NULL)
                         : NULL;
    if (view && PyArray_SetBaseObject((PyArrayObject *)view, Py_NewRef(base)) < 0)
        Py_CLEAR(view);
    return view;
}
