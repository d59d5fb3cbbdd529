/* The primitives from which the package makes, inspects and rearranges Arrays. */
#include "array/views.h"
#include "binding/value.h"
#include "binding/watch.h"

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

/* _allocate(shape, dtype, order, devices, split axis or -1, the edges of the shards along it) */
static PyObject *allocate(PyObject *module, PyObject *args) {
    PyObject *shape_object, *order_object, *edges;
    gs_dtype dtype;
    gs_devices devices;
    gs_placement placement;
    int ndim, count;
    int64_t shape[GS_MAX_DIMS], axes[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "OO&OO&iO", &shape_object, gs_parse_dtype, &dtype, &order_object,
                          gs_parse_devices, &devices, &placement.axis, &edges) ||
        !gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &ndim) ||
        !parse_permutation(order_object, ndim, axes) ||
        !gs_parse_integers(edges, placement.start, GS_MAX_SHARDS + 1, &count))
        return NULL;
    placement.count = devices.count;
    memcpy(placement.device, devices.device, devices.count * sizeof(gs_device *));
    int8_t order[GS_MAX_DIMS];
    for (int a = 0; a < ndim; a++)
        order[a] = (int8_t)axes[a];
    gs_array *array;
    PyThreadState *thread = PyEval_SaveThread();
    const gs_status status = gs_array_allocate(&array, dtype, ndim, shape, order, &placement);
    PyEval_RestoreThread(thread);
    return gs_succeeded(status) ? gs_wrap_array(array) : NULL;
}

/* _empty_ndarray(shape, dtype) */
static PyObject *empty_ndarray(PyObject *module, PyObject *args) {
    PyObject *shape_object;
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS], size;
    return PyArg_ParseTuple(args, "OO&", &shape_object, gs_parse_dtype, &dtype) &&
                   gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &ndim) &&
                   gs_succeeded(gs_shape_size(ndim, shape, gs_dtype_size(dtype), &size))
               ? gs_new_ndarray(dtype, ndim, shape, NULL)
               : NULL;
}

/* _placement(x): (split axis or -1, devices, lengths along that axis) */
static PyObject *placement_of(PyObject *module, PyObject *object) {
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
    gs_array *array, *view;
    PyObject *shape_object;
    int64_t shape[GS_MAX_DIMS];
    int ndim;
    if (!PyArg_ParseTuple(args, "O&O", gs_parse_array, &array, &shape_object) ||
        !gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &ndim) ||
        !gs_succeeded(gs_view_reshape(&view, array, ndim, shape)))
        return NULL;
    return view ? gs_wrap_view(PyTuple_GET_ITEM(args, 0), view) : Py_NewRef(Py_None);
}

/* _transpose(Array or placeholder, axes) */
static PyObject *transpose(PyObject *module, PyObject *args) {
    PyObject *value, *axes_object;
    gs_form form;
    int64_t axes[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "O!O", gs_value_type, &value, &axes_object) ||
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
    {"_placement", placement_of, METH_O, NULL},
    {"_shard", shard, METH_VARARGS, NULL},
    {"_part", part, METH_VARARGS, NULL},
    {"_join", join, METH_VARARGS, NULL},
    {"_reshape", reshape, METH_VARARGS, NULL},
    {"_transpose", transpose, METH_VARARGS, NULL},
    {NULL},
};
