/* Finds the objects that a function can reach by name: through its closure, its defaults and the
 * globals that its code names, and from those through items, attributes and the user's other
 * functions and classes. It looks into a library's object only if that is an array of some kind. */
#pragma once

#include "binding/python.h"

/* Returns a list of the roots and all that they reach, apart from numbers, strings and the like.
 * Returns None if there are more than about `budget` objects. The code of the package named `home`
 * counts as the user's. */
PyObject *gs_reach(PyObject *const *roots, Py_ssize_t count, PyObject *home, int64_t budget);
