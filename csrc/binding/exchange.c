/* Lends memory to other libraries and borrows theirs, through DLPack or by address. The package
 * handles the keywords of those protocols. */
#include "binding/dlpack.h"
#include "binding/value.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"

static const char LEGACY[] = "dltensor", VERSIONED[] = "dltensor_versioned";

static uint8_t code_of(gs_dtype dtype) {
    if (gs_is_inexact(dtype))
        return gs_is_complex(dtype) ? DL_COMPLEX : DL_FLOAT;
    return dtype == GS_BOOL ? DL_BOOL : gs_is_signed(dtype) ? DL_INT : DL_UINT;
}

typedef struct {
    union {
        dl_legacy legacy;
        dl_versioned versioned;
    } managed;
    gs_array *array;
    int64_t strides[];
} exported;

/* Releases an exported array. It touches no Python object, so it may run on any thread, even after
 * the interpreter has ended. By then CUDA may be gone too, so the memory is left to the system. */
static void end_export(exported *e) {
    if (Py_IsInitialized())
        gs_array_release(e->array);
    free(e);
}
static void end_legacy_export(dl_legacy *managed) { end_export(managed->context); }
static void end_versioned_export(dl_versioned *managed) { end_export(managed->context); }

/* Ends the export if nobody has consumed the capsule. A consumer renames the capsule, and later
 * ends the export itself. */
static void destroy_capsule(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    if (name == LEGACY || name == VERSIONED)
        end_export(PyCapsule_GetPointer(capsule, name));
}

static void mark_shared(const gs_array *array) {
    if (array->shard->buffer)
        array->shard->buffer->is_shared = true;
}

/* to_capsule(x, versioned, copied)
 * Returns a DLPack capsule for an Array with one shard. */
static PyObject *to_capsule(PyObject *module, PyObject *args) {
    gs_array *array;
    int versioned, copied;
    if (!PyArg_ParseTuple(args, "O&pp", gs_parse_array, &array, &versioned, &copied))
        return NULL;
    if (array->is_read_only && !versioned)
        return PyErr_Format(PyExc_BufferError,
                            "a read-only Array needs DLPack 1.0, which can say so");
    exported *e = malloc(sizeof *e + array->ndim * sizeof(int64_t));
    if (!e)
        return PyErr_NoMemory();
    const gs_shard *shard = array->shard;
    const int item_bytes = gs_dtype_size(array->dtype);
    for (int64_t a = array->ndim - 1, dense = 1; a >= 0; dense *= array->shape[a--])
        e->strides[a] = array->shape[a] > 1 ? shard->stride[a] / item_bytes : dense;
    const bool on_gpu = gs_is_gpu(shard->device);
    const dl_tensor tensor = {array->size ? shard->data : NULL,
                              on_gpu ? DL_CUDA : DL_CPU,
                              on_gpu ? shard->device->index : 0,
                              array->ndim,
                              code_of(array->dtype),
                              8 * item_bytes,
                              1,
                              array->shape,
                              e->strides,
                              0};
    const uint64_t flags = (array->is_read_only ? DL_READ_ONLY : 0) | (copied ? DL_IS_COPIED : 0);
    if (versioned)
        e->managed.versioned = (dl_versioned){1, 0, e, end_versioned_export, flags, tensor};
    else
        e->managed.legacy = (dl_legacy){tensor, e, end_legacy_export};
    e->array = gs_array_retain(array);
    mark_shared(array);
    PyObject *capsule = PyCapsule_New(e, versioned ? VERSIONED : LEGACY, destroy_capsule);
    if (!capsule)
        end_export(e);
    return capsule;
}

/* lend_address(x)
 * Returns (address, is_read_only) for an Array with one shard, and marks its memory as shared. */
static PyObject *lend_address(PyObject *module, PyObject *object) {
    gs_array *array;
    if (!gs_parse_array(object, &array))
        return NULL;
    mark_shared(array);
    return Py_BuildValue("NN", PyLong_FromVoidPtr(array->size ? array->shard->data : NULL),
                         PyBool_FromLong(array->is_read_only));
}

/* address(x)
 * Returns the address of an Array with one shard, for a library that works on our own stream. */
static PyObject *address(PyObject *module, PyObject *object) {
    gs_array *array;
    return gs_parse_array(object, &array) ? PyLong_FromVoidPtr(array->shard->data) : NULL;
}

/* Returns an Array on foreign memory, which will be released by calling `disown(owner)`. On failure
 * the caller must still release it. */
static PyObject *adopt(gs_device *device, char *data, gs_form form, const int64_t *stride,
                       bool is_read_only, void (*disown)(void *), void *owner) {
    uintptr_t bits = (uintptr_t)data % gs_dtype_alignment(form.dtype);
    for (int a = 0; a < form.ndim; a++)
        bits |= stride && stride[a] % gs_dtype_size(form.dtype);
    if (bits)
        return PyErr_Format(
            PyExc_BufferError,
            "the array is not aligned to its dtype: copy it in its own library first");
    gs_array *array;
    if (!gs_succeeded(
            gs_array_borrow(&array, device, data, form.dtype, form.ndim, form.shape, stride)))
        return NULL;
    array->is_read_only = is_read_only;
    PyObject *result = gs_wrap_array(array);
    if (result && !gs_succeeded(gs_array_adopt(array, disown, owner)))
        Py_CLEAR(result);
    return result;
}

/* Calls `release` with the GIL held and any exception set aside. The last view of foreign memory
 * may be dropped in the middle of a call, without the GIL, or while an exception propagates. */
static void release_in_python(void (*release)(void *), void *owner) {
    if (!Py_IsInitialized())
        return;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    release(owner);
    PyErr_Restore(type, error, traceback);
    PyGILState_Release(gil);
}

static void release_legacy(void *owner) {
    dl_legacy *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

static void release_versioned(void *owner) {
    dl_versioned *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

static void release_object(void *owner) { Py_DECREF((PyObject *)owner); }

static void disown_legacy(void *owner) { release_in_python(release_legacy, owner); }
static void disown_versioned(void *owner) { release_in_python(release_versioned, owner); }
static void disown_object(void *owner) { release_in_python(release_object, owner); }

static PyObject *adopt_tensor(const dl_tensor *tensor, bool is_read_only, void (*disown)(void *),
                              void *owner) {
    gs_form form = {0, tensor->ndim, tensor->shape, 0};
    while (form.dtype < GS_DTYPE_COUNT &&
           (code_of(form.dtype) != tensor->code || 8 * gs_dtype_size(form.dtype) != tensor->bits))
        form.dtype++;
    if (form.dtype == GS_DTYPE_COUNT || tensor->lanes != 1)
        return PyErr_Format(PyExc_TypeError,
                            "the dtype with DLPack code %d and %d bits%s is not supported",
                            tensor->code, tensor->bits, tensor->code == 4 ? " (bfloat16)" : "");
    const bool on_gpu = tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED;
    if ((!on_gpu && tensor->device_type != DL_CPU) || form.ndim < 0 || form.ndim > GS_MAX_DIMS)
        return PyErr_Format(PyExc_BufferError, "cannot take %d dimensions on DLPack device type %d",
                            form.ndim, tensor->device_type);
    gs_device *device = &gs_cpu;
    /* DLPack gives managed memory the number 0, whichever GPU it was allocated for. */
    if (on_gpu && !gs_succeeded(tensor->device_type == DL_CUDA_MANAGED && tensor->data
                                    ? gs_cuda_device_of(tensor->data, &device)
                                    : gs_cuda_device(tensor->device_id, &device)))
        return NULL;
    int64_t stride[GS_MAX_DIMS];
    for (int a = 0; tensor->strides && a < form.ndim; a++)
        stride[a] = (int64_t)((uint64_t)tensor->strides[a] * gs_dtype_size(form.dtype));
    char *data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return adopt(device, data, form, tensor->strides ? stride : NULL, is_read_only, disown, owner);
}

/* from_capsule(capsule)
 * Returns an Array on the memory of a DLPack capsule. A capsule that is refused stays unconsumed,
 * so its own destructor frees it. */
static PyObject *from_capsule(PyObject *module, PyObject *capsule) {
    const bool is_versioned = PyCapsule_IsValid(capsule, VERSIONED);
    void *managed = PyCapsule_GetPointer(capsule, is_versioned ? VERSIONED : LEGACY);
    if (!managed)
        return NULL;
    const dl_versioned *versioned = managed;
    if (is_versioned && versioned->major != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack version %u is not supported",
                            versioned->major);
    PyObject *result =
        is_versioned ? adopt_tensor(&versioned->tensor, versioned->flags & DL_READ_ONLY,
                                    disown_versioned, managed)
                     : adopt_tensor(&((dl_legacy *)managed)->tensor, false, disown_legacy, managed);
    if (result)
        PyCapsule_SetName(capsule, is_versioned ? "used_dltensor_versioned" : "used_dltensor");
    return result;
}

/* from_address(owner, address, shape, strides, dtype, read_only)
 * Returns an Array on GPU memory, which keeps `owner` alive. `strides` is None for C order. */
static PyObject *from_address(PyObject *module, PyObject *args) {
    PyObject *owner, *shape_object, *stride_object;
    unsigned long long address;
    int64_t shape[GS_MAX_DIMS], stride[GS_MAX_DIMS] = {0};
    gs_form form = {.shape = shape};
    int is_read_only, strides;
    gs_device *device;
    if (!PyArg_ParseTuple(args, "OKOOO&p", &owner, &address, &shape_object, &stride_object,
                          gs_parse_dtype, &form.dtype, &is_read_only) ||
        !gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &form.ndim) ||
        (stride_object != Py_None &&
         !gs_parse_integers(stride_object, stride, GS_MAX_DIMS, &strides)))
        return NULL;
    char *data = (char *)(uintptr_t)address;
    if (!gs_succeeded(data ? gs_cuda_device_of(data, &device) : gs_cuda_device(0, &device)))
        return NULL;
    PyObject *result = adopt(device, data, form, stride_object == Py_None ? NULL : stride,
                             is_read_only, disown_object, owner);
    if (result)
        Py_INCREF(owner);
    return result;
}

/* stream(gpu)
 * Returns the handle of the GPU's main stream. */
static PyObject *own_stream(PyObject *module, PyObject *index) {
    gs_device *device;
    uintptr_t stream;
    if (!gs_parse_gpu(index, &device) || !gs_succeeded(gs_cuda_main_stream(device, &stream)))
        return NULL;
    return PyLong_FromSize_t(stream);
}

/* order_streams(gpu, first, second)
 * Makes the stream `second` wait for the work that is now queued on `first`. */
static PyObject *order_streams(PyObject *module, PyObject *args) {
    gs_device *device;
    unsigned long long first, second;
    if (!PyArg_ParseTuple(args, "O&KK", gs_parse_gpu, &device, &first, &second) ||
        !gs_succeeded(gs_cuda_order_streams(device, first, second)))
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef gs_exchange_functions[] = {
    {"to_capsule", to_capsule, METH_VARARGS, NULL},
    {"from_capsule", from_capsule, METH_O, NULL},
    {"lend_address", lend_address, METH_O, NULL},
    {"address", address, METH_O, NULL},
    {"from_address", from_address, METH_VARARGS, NULL},
    {"stream", own_stream, METH_O, NULL},
    {"order_streams", order_streams, METH_VARARGS, NULL},
    {NULL},
};
