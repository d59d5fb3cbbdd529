/* A call's signature is all that decides what the call does, apart from the values in its Arrays:
 * the function, the other arguments, and each Array's dtype, shape, strides and device. It also
 * says which Arrays overlap, and how. */
#pragma once

#include "backend/recording.h"
#include "binding/python.h"

enum { GS_MAX_SIGNATURE_WORDS = 160, GS_MAX_SIGNATURE_ARRAYS = 16 };

typedef struct {
    uint64_t function;     /* a number that stands for the function */
    PyObject *const *args; /* any of these may be NULL */
    Py_ssize_t count;      /* which includes the keywords' values */
    PyObject *kwnames;
} gs_call_arguments;

typedef struct {
    uint64_t hash;
    int words, arrays;
    uint64_t word[GS_MAX_SIGNATURE_WORDS];
    /* These are not part of the signature: the Arrays among the arguments, as borrowed references,
     * and the memory that each spans. */
    PyObject *array[GS_MAX_SIGNATURE_ARRAYS];
    gs_block block[GS_MAX_SIGNATURE_ARRAYS];
} gs_call_signature;

/* Returns false, with no exception, if the call has no signature. That is so if it has too many
 * arguments, or any but whole Arrays, numbers, short strings, dtypes, slices, and lists or tuples
 * of those. */
bool gs_call_signature_make(gs_call_signature *signature, const gs_call_arguments *arguments);

/* Returns the array of an Array that is in one shard, has elements and has no mirror. For any other
 * object it returns NULL. */
gs_array *gs_whole_array_of(PyObject *object);
