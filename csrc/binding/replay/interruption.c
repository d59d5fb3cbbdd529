#include "binding/replay/interruption.h"

#include <string.h>

#include "backend/recording.h"

static _Thread_local PyFrameObject *recorded_caller; /* the frame that made the recorded call */

static bool is_ours_or_numpys(PyFrameObject *frame) {
    PyObject *globals = PyFrame_GetGlobals(frame);
    PyObject *name = PyDict_GetItemString(globals, "__name__");
    const char *text = name && PyUnicode_Check(name) && PyUnicode_IS_COMPACT_ASCII(name)
                           ? PyUnicode_DATA(name)
                           : "";
    const bool is_known = !strncmp(text, "gridstride.", 11) || !strncmp(text, "numpy.", 6);
    Py_DECREF(globals);
    return is_known;
}

void gs_note_recorded_caller(void) { recorded_caller = PyEval_GetFrame(); }

void gs_spoil_recording_if_interrupted(void) {
    PyFrameObject *frame = gs_recorder ? (PyFrameObject *)Py_XNewRef(PyEval_GetFrame()) : NULL;
    while (frame && frame != recorded_caller && is_ours_or_numpys(frame))
        Py_SETREF(frame, PyFrame_GetBack(frame));
    if (frame != recorded_caller)
        gs_spoil_recording();
    Py_XDECREF(frame);
}
