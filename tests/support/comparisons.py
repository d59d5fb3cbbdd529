"""Comparisons of gridstride's results with NumPy's."""

import contextlib
import warnings

import numpy as np


@contextlib.contextmanager
def quietly():
    """For NumPy's side of a comparison: gridstride must raise none of these warnings."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def assert_same(got, want):
    """Shape, dtype and every bit but a NaN's payload."""
    got, want = np.asarray(got), np.asarray(want)
    np.testing.assert_array_equal(got, want, strict=True)
    if want.dtype.kind == "f":
        np.testing.assert_array_equal(
            np.signbit(got) & ~np.isnan(got), np.signbit(want) & ~np.isnan(want)
        )


def assert_within(got, reference, dtype, bound):
    """`reference` is more precise than `dtype`. What overflows that must overflow too."""
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (np.shape(reference), dtype)
    with quietly():
        rounded = np.asarray(reference).astype(dtype)
        agrees = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
        agrees |= np.abs(got - reference) <= bound + np.finfo(dtype).smallest_subnormal
    assert agrees.all(), f"got {got[~agrees][:5]}, wanted {np.asarray(reference)[~agrees][:5]}"


def extended(a):
    return np.asarray(a).astype(np.clongdouble if np.iscomplexobj(a) else np.longdouble)


def shard_lengths(x):
    """Returns the length of each shard of an Array along the axis on which it is split."""
    return [shard.shape[x.split_axis] for shard in x.shards]
