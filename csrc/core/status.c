/* Keeps the details of each thread's latest failure. */
#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local gs_error last_error;

gs_error *gs_last_error(void) { return &last_error; }

void gs_set_message(const char *format, ...) {
    gs_error error = {.name = "", .device = -1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    last_error = error; /* This comes last, because an argument may be the previous message. */
}

gs_status gs_with_details(gs_status status, int code, const char *name, int device) {
    last_error.code = code;
    last_error.name = name;
    last_error.device = device;
    return status;
}
