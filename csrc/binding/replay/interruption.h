/* A signal handler, a finalizer or a debugger may run in the middle of a recorded call, and a
 * replay must not repeat what they do. Their work is known by the Python frames that lie between it
 * and the caller of the recorded call. */
#pragma once

#include "binding/python.h"

/* Call this when a recording starts. */
void gs_note_recorded_caller(void);

/* Call this before any work. */
void gs_spoil_recording_if_interrupted(void);
