/* How the engine fails: a status goes up the stack, and its details wait in the failing thread. */
#pragma once

#include "core/base.h"

typedef enum {
    GS_OK,
    GS_BAD_VALUE,
    GS_BAD_TYPE,
    GS_NO_HOST_MEMORY,
    GS_INTERRUPTED, /* the monitor asked to stop, and knows why */
    GS_CUDA_FAILED,
    GS_BAD_LAUNCH,
    GS_NO_DEVICE_MEMORY,
    GS_UNAVAILABLE,
} gs_status;

typedef struct {
    char message[480];
    /* The rest is set for GS_CUDA_FAILED and the statuses after it. */
    const char *name; /* static, such as "cudaErrorIllegalAddress" */
    int code;
    int device; /* negative where no GPU is at fault */
    bool sticky;
    bool is_refusal; /* the allocator had no room, and nothing else went wrong */
} gs_error;

/* The details of this thread's latest failure. */
gs_error *gs_last_error(void);

/* Writes this thread's message and clears the other details. */
__attribute__((format(printf, 1, 2), cold)) void gs_set_message(const char *format, ...);

/* Adds CUDA's details to that message, and passes `status` on. */
gs_status gs_with_details(gs_status status, int code, const char *name, int device);

/* An expression: records the message and yields `status`. */
#define GS_FAIL(status, ...) (gs_set_message(__VA_ARGS__), (status))

#define GS_FAIL_HOST_MEMORY(bytes) \
    GS_FAIL(GS_NO_HOST_MEMORY, "cannot allocate %lld bytes of host memory", (long long)(bytes))

/* Passes a failure on. Only for functions that have nothing to clean up. */
#define GS_TRY(call)                      \
    do {                                  \
        const gs_status status_ = (call); \
        if (status_ != GS_OK)             \
            return status_;               \
    } while (0)
