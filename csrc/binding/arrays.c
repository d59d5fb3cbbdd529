/* The primitives from which the package makes, inspects and rearranges Arrays. */
#include "binding/results.h"
#include "binding/value.h"
#include "binding/watch.h"
#include "runtime/views.h"

/* Accepts only each of 0 .. ndim - 1, once. */
static bool parse_permutation(PyObject *sequence, int ndim, int64_t *axes) {
    int count;
    if (!gs_parse_integers(sequence, axes, GS_MAX_DIMS, &count))
        return false;
    uint64_t seen = 0;
    for (int i = 0; i < count; i++)
        seen |= axes[i] >= 0 && axes[i] < ndim ? (uint64_t)1 << axes[i] : 0;
    return (count == ndim && __builtin_popcountll(seen) == ndim) ||
           GS_REFUSE(PyExc_ValueError, "axes %R do not match an array of %d dimensions", sequence,
                     ndim);
}

static bool parse_shape(PyObject *sequence, int64_t *shape, int *ndim) {
    if (!gs_parse_integers(sequence, shape, GS_MAX_DIMS, ndim))
        return false;
    for (int a = 0; a < *ndim; a++)
        if (shape[a] < 0)
            return GS_REFUSE(PyExc_ValueError, "negative dimensions are not allowed: %R", sequence);
    return true;
}

static bool parse_split(gs_placement *placement, const gs_devices *devices, PyObject *sizes_object,
                        int axis, int ndim, const int64_t *shape) {
    gs_placement_single(placement, devices->device[0]);
    if (sizes_object == Py_None && devices->count == 1)
        return true;
    if (axis < 0 || axis >= ndim)
        return GS_REFUSE(PyExc_ValueError, "an array of %d dimensions has no axis %d to split",
                         ndim, axis);
    int64_t sizes[GS_MAX_SHARDS], total = 0;
    int count = devices->count;
    if (sizes_object != Py_None && !gs_parse_integers(sizes_object, sizes, GS_MAX_SHARDS, &count))
        return false;
    bool fits = count == devices->count;
    placement->start[0] = 0;
    for (int s = 0; fits && s < count; s++) {
        const int64_t size =
            sizes_object == Py_None ? gs_share_start(shape[axis], count, s + 1) - total : sizes[s];
        fits = size >= 0 && size <= shape[axis] - total;
        placement->start[s + 1] = total += fits ? size : 0;
        placement->device[s] = devices->device[s];
    }
    placement->count = count;
    placement->axis = count > 1 ? axis : -1;
    return (fits && total == shape[axis]) ||
           GS_REFUSE(PyExc_ValueError,
                     "sizes must be %d lengths, one for each device, that add up to %lld, not %R",
                     devices->count, (long long)shape[axis], sizes_object);
}

/* _allocate(shape, dtype, order or None, devices, axis, sizes or None) */
static PyObject *allocate(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *shape_object, *order_object, *sizes;
    gs_dtype dtype;
    gs_devices devices;
    gs_placement placement;
    int axis, ndim;
    int64_t shape[GS_MAX_DIMS], axes[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "OO&OO&iO", &shape_object, gs_parse_dtype, &dtype, &order_object,
                          gs_parse_devices, &devices, &axis, &sizes) ||
        !parse_shape(shape_object, shape, &ndim) ||
        (order_object != Py_None && !parse_permutation(order_object, ndim, axes)) ||
        !parse_split(&placement, &devices, sizes, axis, ndim, shape))
        return NULL;
    int8_t order[GS_MAX_DIMS];
    for (int a = 0; a < ndim; a++)
        order[a] = (int8_t)(order_object == Py_None ? a : axes[a]);
    gs_array *array;
    PyThreadState *thread = PyEval_SaveThread();
    const gs_status status = gs_array_allocate(&array, dtype, ndim, shape, order, &placement,
                                               &(gs_call){.report = NULL});
    PyEval_RestoreThread(thread);
    return gs_succeeded(status) ? gs_wrap_array(array) : NULL;
}

/* _empty_ndarray(shape, dtype) */
static PyObject *empty_ndarray(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *shape_object;
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS], size;
    return PyArg_ParseTuple(args, "OO&", &shape_object, gs_parse_dtype, &dtype) &&
                   parse_shape(shape_object, shape, &ndim) &&
                   gs_succeeded(gs_shape_size(ndim, shape, gs_dtype_size(dtype), &size))
               ? gs_new_ndarray(dtype, ndim, shape, NULL)
               : NULL;
}

/* _order(ndarray or Array): its axes, from the outermost in memory. */
static PyObject *order_of(PyObject *module, PyObject *object) {
    (void)module;
    gs_array *array = NULL;
    if (PyArray_Check(object))
        array = gs_borrow_ndarray((PyArrayObject *)object);
    else if (gs_parse_array(object, &array))
        gs_array_retain(array);
    if (!array)
        return NULL;
    int8_t order[GS_MAX_DIMS];
    int64_t axes[GS_MAX_DIMS];
    gs_array_order(array, order);
    for (int a = 0; a < array->ndim; a++)
        axes[a] = (uint8_t)order[a];
    PyObject *result = gs_integers_tuple(axes, array->ndim);
    gs_array_release(array);
    return result;
}

/* _placement(x): (split axis or -1, devices, lengths along that axis) */
static PyObject *placement_of(PyObject *module, PyObject *object) {
    (void)module;
    gs_array *array;
    if (!gs_parse_array(object, &array))
        return NULL;
    int64_t devices[GS_MAX_SHARDS], lengths[GS_MAX_SHARDS];
    for (int s = 0; s < array->shards; s++) {
        devices[s] = array->shard[s].device->index;
        lengths[s] = array->shard[s].length;
    }
    return Py_BuildValue("iNN", array->split_axis, gs_integers_tuple(devices, array->shards),
                         gs_integers_tuple(lengths, array->shards));
}

/* Defines a function of an Array and a number below `limit`, which returns a view. */
#define DEFINE_NUMBERED_VIEW(name, make, limit)                                             \
    static PyObject *name(PyObject *module, PyObject *args) {                               \
        (void)module;                                                                       \
        gs_array *array, *view;                                                             \
        int number;                                                                         \
        if (!PyArg_ParseTuple(args, "O&i", gs_parse_array, &array, &number))                \
            return NULL;                                                                    \
        if (number < 0 || number >= (limit))                                                \
            return PyErr_Format(PyExc_IndexError, "the Array has no " #name " %d", number); \
        return gs_succeeded(make(&view, array, number))                                     \
                   ? gs_wrap_view(PyTuple_GET_ITEM(args, 0), view)                          \
                   : NULL;                                                                  \
    }
DEFINE_NUMBERED_VIEW(shard, gs_view_shard, array->shards)
DEFINE_NUMBERED_VIEW(part, gs_view_part, 1 + gs_is_complex(array->dtype))

/* _join(tuple of shards, axis) */
static PyObject *join(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *shards;
    int axis;
    if (!PyArg_ParseTuple(args, "O!i", &PyTuple_Type, &shards, &axis))
        return NULL;
    const Py_ssize_t count = PyTuple_GET_SIZE(shards);
    if (count < 1 || count > GS_MAX_SHARDS)
        return PyErr_Format(PyExc_ValueError, "an Array has 1 to %d shards, not %zd", GS_MAX_SHARDS,
                            count);
    gs_array *parts[GS_MAX_SHARDS], *view;
    for (int s = 0; s < count; s++)
        if (!gs_parse_array(PyTuple_GET_ITEM(shards, s), &parts[s]))
            return NULL;
    return gs_succeeded(gs_view_join(&view, parts, (int)count, axis)) ? gs_wrap_array(view) : NULL;
}

/* _reshape(x, shape): a view of one shard, or None where that takes a copy. */
static PyObject *reshape(PyObject *module, PyObject *args) {
    (void)module;
    gs_array *array, *view;
    PyObject *shape_object;
    int64_t shape[GS_MAX_DIMS];
    int ndim;
    if (!PyArg_ParseTuple(args, "O&O", gs_parse_array, &array, &shape_object) ||
        !parse_shape(shape_object, shape, &ndim) ||
        !gs_succeeded(gs_view_reshape(&view, array, ndim, shape)))
        return NULL;
    return view ? gs_wrap_view(PyTuple_GET_ITEM(args, 0), view) : Py_NewRef(Py_None);
}

/* _transpose(Array or placeholder, axes) */
static PyObject *transpose(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *value, *axes_object;
    gs_form form;
    int64_t axes[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "O!O", &gs_value_type, &value, &axes_object) ||
        !gs_value_form(value, &form) || !parse_permutation(axes_object, form.ndim, axes))
        return NULL;
    gs_index index;
    gs_index_identity(&index, form.ndim, form.shape);
    for (int a = 0; a < form.ndim; a++)
        index.axis[a] = (struct gs_index_axis){axes[a], form.shape[axes[a]], 1};
    return gs_value_index(value, &index);
}

PyMethodDef gs_array_functions[] = {
    {"_register", gs_register_classes, METH_VARARGS, NULL},
    {"_allocate", allocate, METH_VARARGS, NULL},
    {"_empty_ndarray", empty_ndarray, METH_VARARGS, NULL},
    {"_order", order_of, METH_O, NULL},
    {"_placement", placement_of, METH_O, NULL},
    {"_shard", shard, METH_VARARGS, NULL},
    {"_part", part, METH_VARARGS, NULL},
    {"_join", join, METH_VARARGS, NULL},
    {"_reshape", reshape, METH_VARARGS, NULL},
    {"_transpose", transpose, METH_VARARGS, NULL},
    {NULL},
};
