/* A recording is the list of all that one call asked of the devices: allocations, work items and
 * library ops. Replaying it does the same again on other memory, with no tracing and no planning.
 *
 * It holds no real address. Each address is an offset into a block, which is either given, as an
 * argument's memory is, or allocated during the call. Nor does it hold a kernel or a geometry, as
 * the back end gets each work item anew.
 *
 * Whatever could make another call go differently spoils the recording: an address in no block,
 * such as one on the host, or values that the caller has read. The exception is an answer: a single
 * number, such as whether all indices are in bounds. A replay reads that too, and gives up if it
 * differs. All else on the host thus follows from the call's arguments, and is the same each time.
 */
#pragma once

#include "backend/backend.h"

enum { GS_MAX_BLOCKS = 96 };

typedef struct {
    gs_device *device;
    char *data; /* This means nothing once the call has been recorded. */
    int64_t bytes;
    bool is_written, is_released;
} gs_block;

typedef struct {
    int given, blocks; /* The given blocks come first. */
    bool is_spoiled;
    int64_t bytes; /* The host memory that the events take. */
    struct gs_event *first, **end;
    gs_block *block;
} gs_recording;

/* The recording that this thread is making, or NULL. */
extern _Thread_local gs_recording *gs_recorder;

/* Starts a recording in `block`, which has room for GS_MAX_BLOCKS and begins with the given ones.
 */
void gs_recording_init(gs_recording *recording, gs_block *block, int given);
void gs_recording_free(gs_recording *recording);

/* Returns the number of the block that holds the address at present, or -1. */
int gs_recording_find(const gs_recording *recording, const char *address);

/* The gs_record functions add to this thread's recording, if it is making one. */
void gs_record_allocation(gs_device *device, char *data, int64_t bytes);
void gs_record_release(const char *data);
void gs_record_work_item(const gs_work_item *item);
void gs_record_library_op(gs_device *device, const gs_library_op_task *task, const gs_call *call);
void gs_record_write(gs_device *device, char *to, const char *from, int64_t bytes);
/* Records that the caller has read the number at `address`, and found `value`. */
void gs_record_answer(gs_device *device, const char *address, const char *value, int64_t bytes);

GS_INLINE void gs_spoil_recording(void) {
    if (gs_recorder)
        gs_recorder->is_spoiled = true;
}

/* Replays a recording. `data` starts with the addresses of the given blocks. It gets those of the
 * blocks that the call did not release, which the caller then owns.
 *
 * `*is_done` is false if an answer differed or memory ran out before any given block was written.
 * The call must then be made in the ordinary way, which may find a way round. */
GS_MUST_USE gs_status gs_recording_replay(const gs_recording *recording, char **data,
                                          gs_monitor *monitor, bool *is_done);
