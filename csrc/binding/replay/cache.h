/* The cache of recorded calls, by their signatures. It is used only with the GIL. */
#pragma once

#include "binding/replay/outcome.h"

typedef struct {
    int references;  /* The cache holds one, and so does each replay that is under way. */
    bool has_served; /* Some replay of it has got to the end. */
    gs_recording recording;
    gs_outcome outcome;
    uint64_t hash;
    int words;
    uint64_t word[]; /* The signature's words, which the recording's blocks follow. */
} gs_recorded_call;

/* Returns a new reference to the call with this signature, or NULL with no exception. */
gs_recorded_call *gs_cache_find(const gs_call_signature *signature);
void gs_recorded_call_release(gs_recorded_call *call);

/* Notes a signature that is not in the cache, and returns whether to record its call. */
bool gs_cache_wants(const gs_call_signature *signature);

/* Takes over a finished recording and adds it to the cache, or frees it if a replay could not make
 * the same result. `generation` is what gs_cache_generation was when the recording began. */
void gs_cache_add(const gs_call_signature *signature, gs_recording *recording, PyObject *result,
                  int64_t generation);

/* Drops a call whose replay has given up. If that was its first replay, the answers probably differ
 * every time, so the signature is not recorded again. */
void gs_cache_drop(gs_recorded_call *call);

/* Drops all recordings, and begins a new generation. Call this whenever a setting changes. */
void gs_forget_recordings(void);
extern int64_t gs_cache_generation;
