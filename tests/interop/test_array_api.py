"""gridstride as the namespace of the array API standard."""

import inspect

import numpy as np
import pytest
from support.comparisons import assert_same

import gridstride as gs


def test_an_array_names_its_namespace(backend):
    x = gs.zeros(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is gs
    assert gs.__array_api_version__ == "2024.12"
    with pytest.raises(ValueError, match=r"up to 2024\.12"):
        x.__array_namespace__(api_version="2099.12")


def test_the_inspection_lists_the_default_device_and_the_dtypes(backend):
    info = gs.__array_namespace_info__()
    gs.set_default_device(backend.four)
    assert info.default_device() == gs.zeros(9).device
    assert {info.default_device(), gs.Device(backend.device)} <= set(info.devices())
    assert list(info.dtypes(kind="real floating")) == ["float32", "float64"]
    assert info.default_dtypes()["indexing"] == gs.argmax(gs.zeros(1)).dtype


@pytest.mark.parametrize("shape", [(), (0,), (2,), (1, 7), (50, 2)])
def test_the_device_of_a_split_array_makes_any_shape(backend, shape):
    x = gs.scatter(np.ones((3, 8)), backend.four, axis=1)
    made = gs.full(shape, 2.0, device=x.device)
    assert made.device == (x.device if shape else x.devices[0])
    assert_same(made * x[0, 0], np.full(shape, 2.0))
    assert gs.astype(made, gs.int8, device=x.device).device == made.device


def test_the_dtype_functions_take_arrays_and_give_pythons_numbers(backend):
    x = gs.zeros(1, gs.complex64)
    assert type(gs.finfo(x).eps) is float and gs.finfo(x).dtype == gs.float32
    assert gs.iinfo(gs.zeros(1, gs.int8)).max == 127
    assert gs.result_type(x, 1.0, gs.float64) == gs.complex128
    assert not gs.can_cast(x, gs.float64)


def test_signatures_show_the_standards_keywords():
    assert list(inspect.signature(gs.clip).parameters)[1:3] == ["min", "max"]
    assert "device" in inspect.signature(gs.astype).parameters


def test_tanh_of_a_large_number_with_no_phase_is_not_a_number(backend):
    got = gs.tanh(np.array([complex(-1e16, np.inf), complex(30, np.nan)]))
    assert np.isnan(got.real).all() and np.isnan(got.imag).all()


def test_arctanh_of_nan_has_a_phase_only_at_infinity(backend):
    got = gs.arctanh(np.array([complex(np.nan, 1.7e308), complex(np.nan, np.inf)]))
    assert np.isnan(got[0].imag) and got[1].imag == np.pi / 2
