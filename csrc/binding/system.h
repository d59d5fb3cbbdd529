/* Devices, memory and settings. */
#pragma once

#include "binding/python.h"

/* `device` is the keyword's value, or NULL for the default. */
bool gs_resolve_devices(PyObject *device, gs_devices *devices);
