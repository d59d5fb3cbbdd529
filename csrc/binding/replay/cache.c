/* A signature's hash chooses one set of a few places, in which the latest call to be used is first.
 * The cache holds at most SETS * WAYS calls. */
#include "binding/replay/cache.h"

enum { SETS = 128, WAYS = 4, SIGHTINGS = 4096 };

static gs_recorded_call *cache[SETS][WAYS];

/* The signatures that have been seen, by their hashes alone. A call whose numbers change each time
 * gets no further than this table, and so displaces no recording. */
static struct sighting {
    uint64_t hash;
    bool cannot_be_recorded;
} sightings[SIGHTINGS];

int64_t gs_cache_generation;

static struct sighting *sighting_of(uint64_t hash) { return &sightings[hash / SETS % SIGHTINGS]; }

void gs_recorded_call_release(gs_recorded_call *call) {
    if (!call || --call->references)
        return;
    gs_recording_free(&call->recording);
    gs_outcome_free(&call->outcome);
    free(call);
}

/* Puts the call first in its set. The calls before `way` move down, over whatever is there. */
static void put_first(gs_recorded_call *call, int way) {
    gs_recorded_call **set = cache[call->hash % SETS];
    for (; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = call;
}

gs_recorded_call *gs_cache_find(const gs_call_signature *s) {
    for (int way = 0; way < WAYS; way++) {
        gs_recorded_call *call = cache[s->hash % SETS][way];
        if (call && call->hash == s->hash && call->words == s->words &&
            !memcmp(call->word, s->word, s->words * sizeof *s->word)) {
            put_first(call, way);
            call->references++;
            return call;
        }
    }
    return NULL;
}

bool gs_cache_wants(const gs_call_signature *s) {
    struct sighting *sighting = sighting_of(s->hash);
    if (sighting->hash == s->hash)
        return !sighting->cannot_be_recorded;
    *sighting = (struct sighting){.hash = s->hash};
    return false;
}

/* Returns NULL if a replay could not make the same result. */
static gs_recorded_call *describe(const gs_call_signature *s, const gs_recording *recording,
                                  PyObject *result) {
    const size_t word_bytes = s->words * sizeof *s->word;
    const size_t block_bytes = recording->blocks * sizeof *recording->block;
    gs_recorded_call *call = malloc(sizeof *call + word_bytes + block_bytes);
    if (!call)
        return NULL;
    *call = (gs_recorded_call){.references = 1, .hash = s->hash, .words = s->words};
    if (!gs_outcome_describe(&call->outcome, result, s, recording)) {
        gs_recorded_call_release(call);
        return NULL;
    }
    memcpy(call->word, s->word, word_bytes);
    call->recording = *recording;
    call->recording.block = memcpy(call->word + s->words, recording->block, block_bytes);
    return call;
}

void gs_cache_add(const gs_call_signature *s, gs_recording *recording, PyObject *result,
                  int64_t generation) {
    const bool is_current = result && generation == gs_cache_generation;
    gs_recorded_call *call =
        is_current && !recording->is_spoiled ? describe(s, recording, result) : NULL;
    if (call) {
        gs_recorded_call_release(cache[s->hash % SETS][WAYS - 1]);
        put_first(call, WAYS - 1);
    } else {
        gs_recording_free(recording);
        *sighting_of(s->hash) = (struct sighting){s->hash, is_current};
    }
}

void gs_cache_drop(gs_recorded_call *call) {
    *sighting_of(call->hash) = (struct sighting){call->hash, !call->has_served};
    gs_recorded_call **set = cache[call->hash % SETS];
    for (int way = 0; way < WAYS; way++) {
        if (set[way] == call) {
            set[way] = NULL;
            call->references--; /* The caller holds another. */
        }
    }
}

void gs_forget_recordings(void) {
    gs_cache_generation++;
    memset(sightings, 0, sizeof sightings);
    for (int set = 0; set < SETS; set++) {
        for (int way = 0; way < WAYS; way++) {
            gs_recorded_call_release(cache[set][way]);
            cache[set][way] = NULL;
        }
    }
}
