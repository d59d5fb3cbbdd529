"""Comparisons of gridstride's results with NumPy's."""

import contextlib
import warnings

import numpy as np


@contextlib.contextmanager
def quietly():
    """Silences the warnings of NumPy's side of a comparison. Elsewhere a warning is an error."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def assert_same(got, want):
    """Compares the shape, the dtype and every bit, except for the sign and payload of a NaN."""
    got, want = np.asarray(got), np.asarray(want)
    np.testing.assert_array_equal(got, want, strict=True)
    if want.dtype.kind == "f":
        np.testing.assert_array_equal(
            np.signbit(got) & ~np.isnan(got), np.signbit(want) & ~np.isnan(want)
        )


def assert_within(got, reference, dtype, bound):
    """Checks that a result of `dtype` is within `bound` of a more precise reference.

    A result also passes if it is the reference rounded to `dtype`, which may be infinite or NaN.
    """
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (np.shape(reference), dtype)
    with quietly():
        rounded = np.asarray(reference).astype(dtype)
        agrees = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
        agrees |= np.abs(got - reference) <= bound + np.finfo(dtype).smallest_subnormal
    assert agrees.all(), f"got {got[~agrees][:5]}, wanted {np.asarray(reference)[~agrees][:5]}"


def extended(a):
    """Converts to long double, in which references are computed."""
    return np.asarray(a).astype(np.clongdouble if np.iscomplexobj(a) else np.longdouble)


def shard_lengths(x):
    """Returns the length of each shard of an Array along the axis on which it is split."""
    return [shard.shape[x.split_axis] for shard in x.shards]
