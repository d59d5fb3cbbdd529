/* Describes the result of a recorded call, and makes the result of a replay. */
#include "binding/replay/outcome.h"

#include "binding/value.h"

/* Makes an array with the shape, strides and flags of `model`, on the buffer's memory. `buffer`
 * may be NULL. */
static gs_status view_like(gs_array **view, const gs_array *model, gs_buffer *buffer, char *data) {
    GS_TRY(gs_array_borrow(view, model->shard->device, data, model->dtype, model->ndim,
                           model->shape, model->shard->stride));
    memcpy((*view)->layout, model->layout, model->ndim * sizeof *model->layout);
    (*view)->is_read_only = model->is_read_only;
    (*view)->shard->buffer = buffer;
    if (buffer)
        buffer->references++;
    return GS_OK;
}

static bool describe_item(gs_outcome_item *item, PyObject *x, const gs_call_signature *signature,
                          const gs_recording *r) {
    *item = (gs_outcome_item){GS_CONSTANT, .constant = x};
    if (x == Py_None || PyBool_Check(x))
        return true;
    item->kind = GS_ARGUMENT;
    for (item->number = 0; item->number < signature->arrays; item->number++)
        if (signature->array[item->number] == x)
            return true;
    const gs_array *array = gs_whole_array_of(x);
    item->kind = GS_VIEW_OF_BLOCK;
    item->number = array ? gs_recording_find(r, array->shard->data) : -1;
    if (item->number < 0)
        return false;
    item->offset = array->shard->data - r->block[item->number].data;
    item->is_scalar = gs_is_scalar(x);
    return view_like(&item->form, array, NULL, NULL) == GS_OK;
}

static bool holds_block(const gs_outcome *o, int block) {
    for (const gs_outcome_item *item = o->item; item < o->item + o->count; item++)
        if (item->kind == GS_VIEW_OF_BLOCK && item->number == block)
            return true;
    return false;
}

bool gs_outcome_describe(gs_outcome *o, PyObject *result, const gs_call_signature *signature,
                         const gs_recording *r) {
    const bool is_several = PyTuple_CheckExact(result) || PyList_CheckExact(result);
    PyObject *const *items = is_several ? PySequence_Fast_ITEMS(result) : &result;
    const Py_ssize_t count = is_several ? PySequence_Fast_GET_SIZE(result) : 1;
    o->container = is_several ? Py_TYPE(result) : NULL;
    bool ok = count <= GS_MAX_OUTCOME_ITEMS;
    for (o->count = 0; ok && o->count < count; o->count++)
        ok = describe_item(&o->item[o->count], items[o->count], signature, r);
    /* Memory that is neither released nor returned has gone where a replay could not put it. */
    for (int b = r->given; ok && b < r->blocks; b++)
        ok = r->block[b].is_released || holds_block(o, b);
    return ok;
}

void gs_outcome_free(gs_outcome *o) {
    for (int i = 0; i < o->count; i++)
        gs_array_release(o->item[i].form);
}

static PyObject *make_item(const gs_outcome_item *item, const gs_call_signature *signature,
                           gs_buffer *const *buffers, char *const *data) {
    if (item->kind != GS_VIEW_OF_BLOCK)
        return Py_NewRef(item->kind == GS_CONSTANT ? item->constant
                                                   : signature->array[item->number]);
    gs_array *view;
    if (!gs_succeeded(
            view_like(&view, item->form, buffers[item->number], data[item->number] + item->offset)))
        return NULL;
    gs_value *value = (gs_value *)gs_wrap_array(view);
    if (item->number < signature->arrays)
        gs_as_view_of(signature->array[item->number], (PyObject *)value);
    if (value)
        value->is_scalar = item->is_scalar;
    return (PyObject *)value;
}

static PyObject *make_all(const gs_outcome *o, const gs_call_signature *signature,
                          gs_buffer *const *buffers, char *const *data) {
    if (!o->container)
        return make_item(o->item, signature, buffers, data);
    PyObject *all = o->container == &PyTuple_Type ? PyTuple_New(o->count) : PyList_New(o->count);
    for (int i = 0; all && i < o->count; i++)
        if (!(PySequence_Fast_ITEMS(all)[i] = make_item(&o->item[i], signature, buffers, data)))
            Py_CLEAR(all);
    return all;
}

PyObject *gs_outcome_make(const gs_outcome *o, const gs_call_signature *signature,
                          const gs_recording *r, char *const *data) {
    gs_buffer *buffers[GS_MAX_BLOCKS];
    gs_status status = GS_OK;
    for (int b = 0; b < r->blocks; b++) {
        const gs_block *block = &r->block[b];
        buffers[b] = b < r->given ? gs_whole_array_of(signature->array[b])->shard->buffer : NULL;
        if (b >= r->given && !block->is_released &&
            gs_buffer_own(&buffers[b], block->device, data[b], block->bytes) != GS_OK)
            status = GS_NO_HOST_MEMORY;
    }
    PyObject *result = gs_succeeded(status) ? make_all(o, signature, buffers, data) : NULL;
    for (int b = r->given; b < r->blocks; b++)
        gs_buffer_release(buffers[b]);
    return result;
}
