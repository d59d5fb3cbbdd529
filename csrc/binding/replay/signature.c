/* Writes a call's arguments down as words. Each argument begins with a word that tells its kind,
 * and so how many words follow. */
#include "binding/replay/signature.h"

#include <numpy/arrayscalars.h>

#include "binding/value.h"

enum { MAX_TEXT_BYTES = 32 };

typedef enum {
    POSITION,
    STATIC_OBJECT,
    INTEGER,
    FLOAT,
    COMPLEX,
    NUMPY_SCALAR,
    DTYPE,
    TEXT,
    SLICE,
    TUPLE,
    LIST,
    ARRAY,
    SAME_ARRAY,
    OVERLAP,
} kind;

static bool add(gs_call_signature *s, uint64_t word) {
    if (s->words == GS_MAX_SIGNATURE_WORDS)
        return false;
    s->word[s->words++] = word;
    s->hash = (s->hash << 23 | s->hash >> 41) + word * 0x9e3779b97f4a7c15u;
    return true;
}

static bool add_kind(gs_call_signature *s, kind k, uint64_t detail) {
    return add(s, detail << 8 | k);
}

static bool add_bytes(gs_call_signature *s, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, gs_min(sizeof word, (int64_t)(count - at)));
        if (!add(s, word))
            return false;
    }
    return true;
}

gs_array *gs_whole_array_of(PyObject *object) {
    const gs_value *value = (gs_value *)object;
    gs_array *array = gs_is_array(object) && !value->mirror ? value->array : NULL;
    return array && array->shards == 1 && array->size && array->shard->buffer ? array : NULL;
}

static gs_block span_of(const gs_array *array) {
    const gs_shard *shard = array->shard;
    gs_block span = {shard->device, shard->data, .bytes = gs_dtype_size(array->dtype)};
    for (int a = 0; a < array->ndim; a++) {
        const int64_t distance = (array->shape[a] - 1) * shard->stride[a];
        span.data += gs_min(0, distance);
        span.bytes += gs_abs(distance);
    }
    return span;
}

/* Adds where the latest Array lies in relation to each earlier one that it overlaps. */
static bool add_overlaps(gs_call_signature *s) {
    const gs_block *last = &s->block[s->arrays - 1];
    const gs_buffer *buffer = gs_whole_array_of(s->array[s->arrays - 1])->shard->buffer;
    for (const gs_block *other = s->block; other < last; other++) {
        const int64_t distance = (intptr_t)last->data - (intptr_t)other->data;
        const int64_t number = other - s->block;
        if (distance >= other->bytes || -distance >= last->bytes)
            continue;
        if (buffer != gs_whole_array_of(s->array[number])->shard->buffer ||
            !add_kind(s, OVERLAP, number) || !add(s, distance))
            return false;
    }
    return true;
}

static bool add_array(gs_call_signature *s, PyObject *object) {
    for (int i = 0; i < s->arrays; i++)
        if (s->array[i] == object)
            return add_kind(s, SAME_ARRAY, i);
    const gs_array *array = gs_whole_array_of(object);
    if (!array || s->arrays == GS_MAX_SIGNATURE_ARRAYS)
        return false;
    const gs_shard *shard = array->shard;
    const uint64_t misalignment = (uintptr_t)shard->data & (gs_dtype_size(array->dtype) - 1);
    const uint8_t form[] = {array->dtype, array->ndim,         shard->device->index,
                            misalignment, array->is_read_only, gs_is_scalar(object)};
    uint64_t detail = 0;
    memcpy(&detail, form, sizeof form);
    bool ok = add_kind(s, ARRAY, detail);
    for (int a = 0; a < array->ndim; a++)
        ok = ok && array->layout[a] == shard->stride[a] && add(s, array->shape[a]) &&
             add(s, shard->stride[a]);
    s->array[s->arrays] = object;
    s->block[s->arrays++] = span_of(array);
    return ok && add_overlaps(s);
}

static bool add_integer(gs_call_signature *s, PyObject *integer) {
    int overflow;
    const long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    return !overflow && add_kind(s, INTEGER, 0) && add(s, value);
}

static bool add_text(gs_call_signature *s, PyObject *text) {
    const Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    return PyUnicode_IS_COMPACT_ASCII(text) && length <= MAX_TEXT_BYTES &&
           add_kind(s, TEXT, length) && add_bytes(s, PyUnicode_DATA(text), length);
}

static bool add_dtype(gs_call_signature *s, PyArray_Descr *descr) {
    gs_dtype dtype;
    return gs_find_dtype(descr, &dtype) && PyArray_ISNBO(descr->byteorder) &&
           add_kind(s, DTYPE, descr->type_num);
}

/* A class that Python code has made may be freed, and another be made at its address. */
static bool is_static_type(PyObject *object) {
    return PyType_Check(object) && !PyType_HasFeature((PyTypeObject *)object, Py_TPFLAGS_HEAPTYPE);
}

/* A complex scalar is left out because NumPy may warn that it drops the imaginary part. */
static bool add_numpy_scalar(gs_call_signature *s, PyObject *scalar) {
    if (!is_static_type((PyObject *)Py_TYPE(scalar)) || PyArray_IsScalar(scalar, LongDouble) ||
        PyArray_IsScalar(scalar, ComplexFloating) || PyArray_IsScalar(scalar, Timedelta))
        return false;
    gs_scalar value = {{0}};
    PyArray_ScalarAsCtype(scalar, &value);
    return add_kind(s, NUMPY_SCALAR, (uintptr_t)Py_TYPE(scalar)) &&
           add_bytes(s, &value, sizeof value);
}

static bool add_object(gs_call_signature *s, PyObject *x);

/* Each level of nesting adds a word first, so the depth is bounded, even if a list holds itself. */
static bool add_items(gs_call_signature *s, kind k, PyObject *const *items, Py_ssize_t count) {
    bool ok = add_kind(s, k, count);
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = add_object(s, items[i]);
    return ok;
}

static bool add_object(gs_call_signature *s, PyObject *x) {
    if (gs_is_array(x))
        return add_array(s, x);
    if (PyLong_CheckExact(x))
        return add_integer(s, x);
    if (PyFloat_CheckExact(x))
        return add_kind(s, FLOAT, 0) && add(s, gs_double_bits(PyFloat_AS_DOUBLE(x)));
    if (PyArray_CheckExact(x))
        return false;
    if (x == Py_None || x == Py_Ellipsis || PyBool_Check(x) || is_static_type(x))
        return add_kind(s, STATIC_OBJECT, (uintptr_t)x);
    if (PyTuple_CheckExact(x) || PyList_CheckExact(x))
        return add_items(s, PyTuple_CheckExact(x) ? TUPLE : LIST, PySequence_Fast_ITEMS(x),
                         PySequence_Fast_GET_SIZE(x));
    if (PyUnicode_CheckExact(x))
        return add_text(s, x);
    if (PySlice_Check(x)) {
        const PySliceObject *slice = (PySliceObject *)x;
        return add_items(s, SLICE, (PyObject *[]){slice->start, slice->stop, slice->step}, 3);
    }
    if (PyComplex_CheckExact(x))
        return add_kind(s, COMPLEX, 0) &&
               add_bytes(s, &((PyComplexObject *)x)->cval, sizeof(Py_complex));
    if (PyArray_DescrCheck(x))
        return add_dtype(s, (PyArray_Descr *)x);
    return (PyArray_IsScalar(x, Number) || PyArray_IsScalar(x, Bool)) && add_numpy_scalar(s, x);
}

bool gs_call_signature_make(gs_call_signature *s, const gs_call_arguments *arguments) {
    s->hash = s->words = s->arrays = 0;
    bool ok = add(s, arguments->function);
    for (Py_ssize_t i = 0; ok && i < arguments->count; i++)
        if (arguments->args[i])
            ok = add_kind(s, POSITION, i) && add_object(s, arguments->args[i]);
    if (ok && arguments->kwnames)
        ok = add_object(s, arguments->kwnames);
    s->hash = (s->hash ^ s->hash >> 32) * 0x9e3779b97f4a7c15u;
    s->hash ^= s->hash >> 32;
    return ok;
}
