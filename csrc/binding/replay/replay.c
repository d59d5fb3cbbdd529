/* Decides whether a call is made in the ordinary way, recorded or replayed. */
#include "binding/replay/replay.h"

#include "binding/profile.h"
#include "binding/replay/cache.h"
#include "binding/replay/interruption.h"
#include "binding/tracer/tracer.h"
#include "binding/watch.h"

static int64_t replays;

/* This is not inlined, so that its blocks are not on the stack of every call. */
static __attribute__((noinline)) PyObject *record(const gs_call_signature *s,
                                                  PyObject *(*call)(void *), void *context) {
    gs_block blocks[GS_MAX_BLOCKS];
    gs_recording recording;
    memcpy(blocks, s->block, s->arrays * sizeof *blocks);
    gs_recording_init(&recording, blocks, s->arrays);
    const int64_t generation = gs_cache_generation;
    gs_note_recorded_caller();
    gs_recorder = &recording;
    PyObject *result = call(context);
    gs_recorder = NULL;
    gs_cache_add(s, &recording, result, generation);
    return result;
}

/* Returns NULL with no exception if the call must be made in the ordinary way after all. */
static PyObject *replay(const gs_recorded_call *recorded, const gs_call_signature *s) {
    const gs_recording *r = &recorded->recording;
    char *data[GS_MAX_BLOCKS];
    for (int b = 0; b < r->given; b++) {
        data[b] = s->block[b].data;
        gs_whole_array_of(s->array[b])->shard->buffer->writes += r->block[b].is_written;
    }
    bool is_done = !r->first, ok = true;
    gs_watch watch;
    if (!is_done && gs_watch_init(&watch, NULL)) {
        gs_watch_begin(&watch);
        ok = gs_watch_end(&watch, gs_recording_replay(r, data, &watch.monitor, &is_done));
    }
    replays += is_done;
    PyObject *result = is_done ? gs_outcome_make(&recorded->outcome, s, r, data) : NULL;
    if (!ok)
        Py_CLEAR(result);
    return result;
}

PyObject *gs_call_with_signature(const gs_call_signature *s, PyObject *(*call)(void *),
                                 void *context) {
    gs_recorded_call *recorded = gs_cache_find(s);
    if (recorded) {
        PyObject *result = replay(recorded, s);
        const bool has_given_up = !result && !PyErr_Occurred();
        if (has_given_up)
            gs_cache_drop(recorded);
        recorded->has_served |= result != NULL;
        gs_recorded_call_release(recorded);
        if (!has_given_up)
            return result;
    }
    return gs_cache_wants(s) ? record(s, call, context) : call(context);
}

/* This is not inlined, so that a fused function's calls have no signature on their stack. */
static __attribute__((noinline)) PyObject *call_eagerly(const gs_call_arguments *arguments,
                                                        PyObject *(*call)(void *), void *context) {
    gs_call_signature s;
    if (!gs_call_signature_make(&s, arguments))
        return call(context);
    /* Another thread could take an Array out of a list among the arguments. */
    for (int i = 0; i < s.arrays; i++)
        Py_INCREF(s.array[i]);
    PyObject *result = gs_call_with_signature(&s, call, context);
    for (int i = 0; i < s.arrays; i++)
        Py_DECREF(s.array[i]);
    return result;
}

PyObject *gs_call_or_replay(const gs_call_arguments *arguments, PyObject *(*call)(void *),
                            void *context) {
    return gs_open_tracer || gs_recorder || gs_is_profiling
               ? call(context)
               : call_eagerly(arguments, call, context);
}

static PyObject *call_python(void *context) {
    const gs_call_arguments *arguments = context;
    return PyObject_Vectorcall((PyObject *)arguments->function, arguments->args, arguments->count,
                               NULL);
}

PyObject *gs_vectorcall_or_replay(PyObject *function, PyObject *const *args, Py_ssize_t count) {
    gs_call_arguments arguments = {(uintptr_t)function, args, count, NULL};
    return gs_call_or_replay(&arguments, call_python, &arguments);
}

/* spoil_recording()
 * Keeps the call that is under way from being replayed, because it does more than a replay would.
 */
static PyObject *spoil_recording(PyObject *module, PyObject *unused) {
    gs_spoil_recording();
    Py_RETURN_NONE;
}

/* count_replays()
 * Returns how many calls have been replayed so far. */
static PyObject *count_replays(PyObject *module, PyObject *unused) {
    return PyLong_FromLongLong(replays);
}

PyMethodDef gs_replay_functions[] = {
    {"spoil_recording", spoil_recording, METH_NOARGS, NULL},
    {"count_replays", count_replays, METH_NOARGS, NULL},
    {NULL},
};
