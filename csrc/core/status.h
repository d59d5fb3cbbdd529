/* How the engine reports failure. A function returns a gs_status, and leaves the details in a
 * thread-local gs_error. */
#pragma once

#include "core/base.h"

typedef enum {
    GS_OK,
    GS_BAD_VALUE,
    GS_BAD_TYPE,
    GS_NO_HOST_MEMORY,
    GS_INTERRUPTED, /* The monitor asked the call to stop, and the monitor's owner knows why. */
    GS_CUDA_FAILED,
    GS_BAD_LAUNCH,
    GS_NO_DEVICE_MEMORY,
    GS_UNAVAILABLE,
} gs_status;

typedef struct {
    char message[480];
    /* The remaining fields are set only for GS_CUDA_FAILED and the statuses after it. */
    const char *name; /* A static string, such as "cudaErrorIllegalAddress". */
    int code;
    int device; /* The index of the GPU at fault, or negative if there is none. */
    /* The error has spoiled the CUDA context, so later calls fail too. */
    bool sticky;
    bool is_refusal; /* The allocator had no room, and nothing else went wrong. */
} gs_error;

/* Returns the details of this thread's latest failure. */
gs_error *gs_last_error(void);

/* Writes this thread's message and clears the other details. */
__attribute__((format(printf, 1, 2), cold)) void gs_set_message(const char *format, ...);

/* Adds CUDA's details to this thread's message, and returns `status`. */
gs_status gs_with_details(gs_status status, int code, const char *name, int device);

/* An expression that records the message and has the value `status`. */
#define GS_FAIL(status, ...) (gs_set_message(__VA_ARGS__), (status))

#define GS_FAIL_HOST_MEMORY(bytes) \
    GS_FAIL(GS_NO_HOST_MEMORY, "cannot allocate %lld bytes of host memory", (long long)(bytes))

/* Returns from the enclosing function if `call` fails. Use it only where nothing needs cleaning
 * up. */
#define GS_TRY(call)                      \
    do {                                  \
        const gs_status status_ = (call); \
        if (status_ != GS_OK)             \
            return status_;               \
    } while (0)
