"""What NumPy's own functions do with Arrays, and what happens when gridstride lacks one."""

import numpy as np
import pytest
from support.processes import run_python

import gridstride as gs


def test_numpy_functions_run_here_or_refuse(backend):
    a = np.array([[1.0, np.nan], [3, -4]])
    x = gs.asarray(a)
    for function in (
        np.nanmean,
        np.absolute,
        np.conjugate,
        np.amax,
        np.zeros_like,
        np.transpose,
        lambda v: np.clip(v, 0, 2),
        lambda v: np.where(v > 0, v, 0),
        lambda v: np.stack([v, a]),
        lambda v: np.vecdot(v, v),
        lambda v: np.std(v, 0, ddof=1),
    ):
        assert isinstance(function(x), gs.Array)
        np.testing.assert_allclose(np.asarray(function(x)), function(a))
    assert (np.shape(x), np.result_type(x, 1j)) == ((2, 2), np.complex128)
    for function in (np.isnat, np.emath.sqrt):
        with pytest.raises(TypeError, match=r"gs\.gather"):
            function(x)


@pytest.mark.parametrize("refuses_conversion", [False, True])
def test_a_type_that_overrides_numpy_gets_its_turn(backend, refuses_conversion):
    class Other:
        def __array_ufunc__(self, *args, **kwargs):
            return "theirs"

        __array_function__ = __radd__ = __array_ufunc__
        if refuses_conversion:

            def __array__(self, *args, **kwargs):
                raise RuntimeError("not implicitly")

    x, other = gs.ones(3), Other()
    results = np.add(x, other), np.add(x, 1, out=other), np.arctan2(x, other), x + other
    assert (*results, np.concatenate([x, other]), np.cross(x, other)) == ("theirs",) * 6
    assert np.shape(a=x) == (3,)


def test_a_missing_name_says_what_to_do():
    with pytest.raises(AttributeError, match=r"use numpy\.f2py.*gs\.gather"):
        _ = gs.f2py
    with pytest.raises(AttributeError, match=r"no attribute 'nonsense'$"):
        _ = gs.nonsense
    with pytest.raises(AttributeError, match=r"ndarray\.data is not implemented.*gs\.gather"):
        _ = gs.zeros(1, device="cpu").data


def test_modes_that_arrays_cannot_honour_are_refused():
    for setter in (gs.errstate, gs.seterr):
        for settings in ({"all": "raise"}, {"divide": "call"}):
            with pytest.raises(ValueError, match="do not report"):
                setter(**settings)


def test_ufuncs_that_were_wrapped_before_the_import():
    code = """
import numpy as np
for name in ("matmul", "multiply", "exp"):
    setattr(np, name, lambda *args, ufunc=getattr(np, name): ufunc(*args))
import gridstride as gs
assert gs.matmul(np.eye(40), np.eye(40)).trace() == 40 and gs.multiply(np.int8(2), 1.5) == 3
"""
    done = run_python("-c", code, GRIDSTRIDE_DEVICE="cpu")
    assert done.returncode == 0, done.stderr
