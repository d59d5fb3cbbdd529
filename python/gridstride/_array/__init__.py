"""The Array class, and how Arrays are allocated, laid out, shown and exchanged."""

# Pickles of Arrays name this function as gridstride._array._restore.
from .array import _restore as _restore
