/* The functions with which the package makes, inspects and rearranges Arrays. */
#include "array/views.h"
#include "binding/tracer/tracer.h"
#include "binding/value.h"
#include "binding/watch.h"
#include "cpu/cpu.h"
#include "plan/place.h"

/* Reads a sequence that has each of 0 .. ndim - 1 exactly once. */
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

static bool parse_form(PyObject *shape_object, PyObject *order_object, int *ndim, int64_t *shape,
                       int8_t *order) {
    int64_t axes[GS_MAX_DIMS];
    if (!gs_parse_integers(shape_object, shape, GS_MAX_DIMS, ndim) ||
        !parse_permutation(order_object, *ndim, axes))
        return false;
    for (int a = 0; a < *ndim; a++)
        order[a] = (int8_t)axes[a];
    return true;
}

/* allocate(shape, dtype, order, devices, axis, edges)
 * Returns an uninitialized Array. `axis` is the split axis or -1, and `edges` are the bounds of the
 * shards along it. */
static PyObject *allocate(PyObject *module, PyObject *args) {
    PyObject *shape_object, *order_object, *edges;
    gs_dtype dtype;
    gs_devices devices;
    gs_placement placement;
    int ndim, count;
    int64_t shape[GS_MAX_DIMS];
    int8_t order[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "OO&OO&iO", &shape_object, gs_parse_dtype, &dtype, &order_object,
                          gs_parse_devices, &devices, &placement.axis, &edges) ||
        !parse_form(shape_object, order_object, &ndim, shape, order) ||
        !gs_parse_integers(edges, placement.start, GS_MAX_SHARDS + 1, &count))
        return NULL;
    placement.count = devices.count;
    memcpy(placement.device, devices.device, devices.count * sizeof(gs_device *));
    gs_array *array;
    PyThreadState *thread = PyEval_SaveThread();
    const gs_status status = gs_array_allocate(&array, dtype, ndim, shape, order, &placement);
    PyEval_RestoreThread(thread);
    gs_tracer *t = gs_current_tracer();
    if (!gs_succeeded(status))
        return NULL;
    return t ? gs_tracer_adopt(t, array) : gs_wrap_array(array);
}

/* pending_like(model, shape, dtype, order)
 * Returns an uninitialized value that takes no memory yet. Returns None unless the model is a
 * placeholder whose placement the trace would choose anyway. */
static PyObject *traced_like(PyObject *module, PyObject *args) {
    PyObject *model, *shape_object, *order_object;
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    int8_t order[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "O!OO&O", gs_value_type, &model, &shape_object, gs_parse_dtype,
                          &dtype, &order_object) ||
        !parse_form(shape_object, order_object, &ndim, shape, order))
        return NULL;
    const gs_variable_view *view = ((gs_value *)model)->view;
    gs_tracer *t = view ? gs_tracer_of(view) : NULL;
    if (!t || (!view->variable->is_host && t->trace.is_spread))
        Py_RETURN_NONE;
    if (!gs_tracer_enter(t))
        return NULL;
    bool is_c_order = true;
    for (int a = 0; a < ndim; a++)
        is_c_order &= order[a] == a;
    gs_expression *e = gs_tracer_expression(t);
    gs_node *zeros =
        gs_expression_check(e, gs_graph_constant(&e->graph, dtype, (gs_scalar){{0}}, ndim, shape));
    gs_variable *v = zeros ? gs_variable_new(&t->trace, dtype, ndim, shape,
                                             is_c_order ? NULL : order, view->variable->is_host)
                           : NULL;
    if (v) {
        v->is_from_arguments = view->variable->is_from_arguments;
        gs_variable_set_pending(v, zeros);
        v->is_blank = true;
    }
    gs_tracer_leave(t);
    return zeros ? gs_wrap_variable_view(v ? &v->whole : NULL) : NULL;
}

/* iota(shape, devices)
 * Returns a placeholder for 0, 1, ... in C order, split evenly along the first axis. If `devices`
 * is None it stands for an ndarray, and so does not affect where work runs. */
static PyObject *iota(PyObject *module, PyObject *args) {
    PyObject *shape_object, *devices_object;
    gs_devices devices = {1, {&gs_cpu}};
    int ndim;
    int64_t shape[GS_MAX_DIMS];
    gs_tracer *t = gs_current_tracer();
    if (!PyArg_ParseTuple(args, "OO", &shape_object, &devices_object) ||
        !gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &ndim) ||
        (devices_object != Py_None && !gs_parse_devices(devices_object, &devices)))
        return NULL;
    gs_placement placement;
    gs_place_evenly(&placement, &devices, ndim > 0, shape, NULL);
    gs_array *array;
    if (!t)
        return PyErr_Format(PyExc_TypeError, "positions exist only in a fused function");
    if (!gs_succeeded(gs_array_iota(&array, ndim, shape, &placement)))
        return NULL;
    PyObject *result = NULL;
    array->is_host = devices_object == Py_None;
    if (gs_tracer_enter(t)) {
        if (!array->is_host)
            gs_tracer_meet(t, array);
        gs_expression *e = gs_tracer_expression(t);
        gs_node *node = gs_expression_check(e, gs_graph_leaf(&e->graph, array));
        gs_variable *v = node ? gs_variable_of_node(&t->trace, node, array->is_host) : NULL;
        result = node ? gs_wrap_variable_view(v ? &v->whole : NULL) : NULL;
        gs_tracer_leave(t);
    }
    gs_array_release(array);
    return result;
}

/* empty_ndarray(shape, dtype, order)
 * Returns an uninitialized ndarray, allocated as results are. */
static PyObject *empty_ndarray(PyObject *module, PyObject *args) {
    PyObject *shape_object, *order_object;
    gs_dtype dtype;
    int ndim;
    int64_t shape[GS_MAX_DIMS], size;
    int8_t order[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "OO&O", &shape_object, gs_parse_dtype, &dtype, &order_object) ||
        !parse_form(shape_object, order_object, &ndim, shape, order) ||
        !gs_succeeded(gs_shape_size(ndim, shape, gs_dtype_size(dtype), &size)))
        return NULL;
    return gs_new_ndarray(dtype, ndim, shape, order);
}

/* Returns a new reference to an array with the strides and placement of an Array or placeholder. */
static gs_array *layout_of(PyObject *object) {
    gs_form form;
    gs_array *array;
    if (!gs_is_placeholder(object))
        return gs_parse_array(object, &array) ? gs_array_retain(array) : NULL;
    if (!gs_value_form(object, &form) ||
        !gs_placeholder_array(((gs_value *)object)->view, gs_variable_view_layout, &array))
        return NULL;
    return array;
}

/* placement(x)
 * Returns the split axis or -1, the devices, and the lengths of the shards along that axis. */
static PyObject *placement_of(PyObject *module, PyObject *object) {
    gs_array *array = layout_of(object);
    if (!array)
        return NULL;
    int64_t devices[GS_MAX_SHARDS], lengths[GS_MAX_SHARDS];
    for (int s = 0; s < array->shards; s++) {
        devices[s] = array->shard[s].device->index;
        lengths[s] = array->shard[s].length;
    }
    PyObject *result =
        Py_BuildValue("iNN", array->split_axis, gs_integers_tuple(devices, array->shards),
                      gs_integers_tuple(lengths, array->shards));
    gs_array_release(array);
    return result;
}

/* strides(x)
 * Returns the strides that NumPy's array would have, in bytes. */
static PyObject *strides_of(PyObject *module, PyObject *object) {
    gs_array *array = layout_of(object);
    PyObject *result = array ? gs_integers_tuple(array->layout, array->ndim) : NULL;
    gs_array_release(array);
    return result;
}

/* memory_strides(x)
 * Returns the strides of the first shard that has elements. */
static PyObject *memory_strides_of(PyObject *module, PyObject *object) {
    gs_array *array = layout_of(object);
    PyObject *result =
        array ? gs_integers_tuple(gs_array_shard_at(array, 0)->stride, array->ndim) : NULL;
    gs_array_release(array);
    return result;
}

/* reshaped_strides(x, shape)
 * Returns the strides of NumPy's view in that shape, or None if NumPy would copy. */
static PyObject *reshaped_strides(PyObject *module, PyObject *args) {
    PyObject *x, *shape_object;
    int ndim;
    int64_t shape[GS_MAX_DIMS], strides[GS_MAX_DIMS];
    gs_array *array;
    if (!PyArg_ParseTuple(args, "OO", &x, &shape_object) ||
        !gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &ndim) || !(array = layout_of(x)))
        return NULL;
    const bool is_view = gs_layout_reshape(strides, array, ndim, shape);
    gs_array_release(array);
    return is_view ? gs_integers_tuple(strides, ndim) : Py_NewRef(Py_None);
}

/* Wraps the outcome of a gs_view_ function as a view of `base`. Returns None if it made no view. */
static PyObject *wrap_view(PyObject *base, gs_status status, gs_array *const *view) {
    if (!gs_succeeded(status))
        return NULL;
    return *view ? gs_as_view_of(base, gs_wrap_array(*view)) : Py_NewRef(Py_None);
}

/* shard(x, number)
 * Returns a view of one shard of an Array. */
static PyObject *shard(PyObject *module, PyObject *args) {
    gs_array *array, *view;
    int number;
    if (!PyArg_ParseTuple(args, "O&i", gs_parse_array, &array, &number))
        return NULL;
    if (number < 0 || number >= array->shards)
        return PyErr_Format(PyExc_IndexError, "the Array has no shard %d", number);
    return wrap_view(PyTuple_GET_ITEM(args, 0), gs_view_shard(&view, array, number), &view);
}

/* part(x, is_imaginary)
 * Returns a view of the real or imaginary part. For a real dtype it always gives the real part. */
static PyObject *part(PyObject *module, PyObject *args) {
    gs_value *x;
    gs_form form;
    gs_array *view;
    int number;
    if (!PyArg_ParseTuple(args, "O!p", gs_value_type, &x, &number) ||
        !gs_value_form((PyObject *)x, &form))
        return NULL;
    number &= gs_is_complex(form.dtype);
    return x->view ? gs_as_view_of((PyObject *)x,
                                   gs_wrap_variable_view(gs_variable_view_part(x->view, number)))
                   : wrap_view((PyObject *)x, gs_view_part(&view, x->array, number), &view);
}

/* join(shards, axis[, strides])
 * Returns one Array made of a tuple of shards. With `strides`, which are those that NumPy's array
 * would have, it is a view of the Array that the shards are views of. */
static PyObject *join(PyObject *module, PyObject *args) {
    PyObject *shards, *strides = NULL;
    int axis, ndim;
    int64_t layout[GS_MAX_DIMS];
    if (!PyArg_ParseTuple(args, "O!i|O", &PyTuple_Type, &shards, &axis, &strides) ||
        (strides && !gs_parse_integers(strides, layout, GS_MAX_DIMS, &ndim)))
        return NULL;
    const Py_ssize_t count = PyTuple_GET_SIZE(shards);
    if (count < 1 || count > GS_MAX_SHARDS)
        return PyErr_Format(PyExc_ValueError, "an Array has 1 to %d shards, not %zd", GS_MAX_SHARDS,
                            count);
    gs_array *parts[GS_MAX_SHARDS], *view;
    for (int s = 0; s < count; s++)
        if (!gs_parse_array(PyTuple_GET_ITEM(shards, s), &parts[s]))
            return NULL;
    const gs_status status = gs_view_join(&view, parts, (int)count, axis, strides ? layout : NULL);
    if (strides)
        return wrap_view(PyTuple_GET_ITEM(shards, 0), status, &view);
    return gs_succeeded(status) ? gs_wrap_array(view) : NULL;
}

/* view_as(x, dtype)
 * Returns a view of the bytes of an Array of one shard, or None if they are not aligned for it. */
static PyObject *view_as(PyObject *module, PyObject *args) {
    gs_array *array, *view;
    gs_dtype dtype;
    if (!PyArg_ParseTuple(args, "O&O&", gs_parse_array, &array, gs_parse_dtype, &dtype))
        return NULL;
    return wrap_view(PyTuple_GET_ITEM(args, 0), gs_view_as(&view, array, dtype), &view);
}

/* reshape(x, shape)
 * Returns a reshaped view of a value with one shard, or None if that takes a copy.
 *
 * walk(x, shape, along)
 * Returns the read-only view that gs_view_walk makes of a value with one shard. */
static PyObject *reshape(PyObject *module, PyObject *args) {
    gs_value *x;
    gs_form form;
    PyObject *shape_object, *walks = NULL;
    int64_t shape[GS_MAX_DIMS], along[GS_MAX_DIMS], size;
    int ndim;
    if (!PyArg_ParseTuple(args, "O!O|O", gs_value_type, &x, &shape_object, &walks) ||
        (walks && !gs_parse_integers(walks, along, GS_MAX_DIMS, &ndim)) ||
        !gs_parse_integers(shape_object, shape, GS_MAX_DIMS, &ndim) ||
        !gs_value_form((PyObject *)x, &form) ||
        !gs_succeeded(gs_shape_size(ndim, shape, gs_dtype_size(form.dtype), &size)))
        return NULL;
    gs_array *view;
    if (!x->view)
        return wrap_view((PyObject *)x,
                         walks ? gs_view_walk(&view, x->array, ndim, shape, along)
                               : gs_view_reshape(&view, x->array, ndim, shape),
                         &view);
    gs_tracer *t = gs_tracer_of(x->view);
    gs_variable_view *reshaped;
    if (!gs_tracer_enter(t))
        return NULL;
    const bool ok = gs_succeeded(
        gs_variable_view_reshape(x->view, ndim, shape, walks ? along : NULL, &reshaped));
    gs_tracer_leave(t);
    if (!ok)
        return NULL;
    if (!reshaped)
        Py_RETURN_NONE;
    return gs_as_view_of((PyObject *)x, gs_wrap_variable_view(reshaped));
}

/* transpose(x, axes)
 * Returns a view of an Array or placeholder with its axes permuted. */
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
    {"register_classes", gs_register_classes, METH_VARARGS, NULL},
    {"allocate", allocate, METH_VARARGS, NULL},
    {"empty_ndarray", empty_ndarray, METH_VARARGS, NULL},
    {"pending_like", traced_like, METH_VARARGS, NULL},
    {"iota", iota, METH_VARARGS, NULL},
    {"strides", strides_of, METH_O, NULL},
    {"memory_strides", memory_strides_of, METH_O, NULL},
    {"reshaped_strides", reshaped_strides, METH_VARARGS, NULL},
    {"placement", placement_of, METH_O, NULL},
    {"shard", shard, METH_VARARGS, NULL},
    {"part", part, METH_VARARGS, NULL},
    {"view_as", view_as, METH_VARARGS, NULL},
    {"join", join, METH_VARARGS, NULL},
    {"reshape", reshape, METH_VARARGS, NULL},
    {"walk", reshape, METH_VARARGS, NULL},
    {"transpose", transpose, METH_VARARGS, NULL},
    {NULL},
};
