import copy
import math
import operator
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from support.comparisons import assert_same, shard_lengths
from support.data import DTYPES, values
from support.strategies import RESIDENT, broadcasting_to, dtypes, on_host, placed, scattered, shapes

import gridstride as gs


@given(data=st.data())
def test_scatter_then_gather(backend, data):
    a = values(data.draw(shapes(backend.many)), data.draw(dtypes), special=True)
    x = data.draw(scattered(data.draw(on_host(a)), backend))
    assert (x.shape, x.dtype, x.ndim, x.size, x.nbytes) == (
        a.shape,
        a.dtype,
        a.ndim,
        a.size,
        a.nbytes,
    )
    assert type(gs.gather(x)) is np.ndarray
    assert_same(gs.gather(data.draw(scattered(x, backend))), a)
    out = data.draw(on_host(np.zeros_like(a)))
    assert gs.gather(x, out=out) is out
    np.testing.assert_array_equal(out, a)


def test_shards(backend):
    a = values((10, 3), "f4")
    x = gs.scatter(a, backend.four)
    assert x.devices == x.device == tuple(map(gs.Device, backend.four))
    for shard, want, device in zip(x.shards, np.array_split(a, 4), x.devices, strict=True):
        assert (shard.device, shard.split_axis) == (device, None)
        assert_same(shard, want)
    x.shards[3][...] = 0
    assert not gs.gather(x)[8:].any()
    assert shard_lengths(gs.scatter(a, backend.four, axis=-1)) == [1, 1, 1, 0]
    assert gs.scatter(a).device == gs.Device(backend.device)  # the default that was set
    for sizes in ([5, 5], [5, 5, 1, 0], [11, -1, 0, 0]):
        with pytest.raises(ValueError, match="sizes"):
            gs.scatter(a, backend.four, sizes=sizes)
    with pytest.raises(np.exceptions.AxisError):
        gs.scatter(a, backend.four, axis=2)
    with pytest.raises(ValueError, match="at most 64"):
        gs.scatter(a, backend.four * 17)


def test_where_results_are_placed(backend):
    a = values((12, 8), "f4")
    rows, columns = (
        gs.scatter(a, backend.four, sizes=[1, 0, 6, 5]),
        gs.scatter(a, backend.four[::-1], axis=1),
    )
    assert (
        shard_lengths(rows + columns)
        == shard_lengths(a + rows)
        == shard_lengths(columns[0] + rows)
        == [1, 0, 6, 5]
    )
    assert ((columns + rows).devices, (columns + rows).split_axis) == (columns.devices, 1)
    assert shard_lengths(rows.sum(axis=1)) == [1, 0, 6, 5]
    assert (columns.sum(axis=0).split_axis, rows.T.split_axis, rows[None].split_axis) == (0, 1, 1)
    assert rows.sum(axis=0).split_axis is rows[7].split_axis is None
    assert (rows.sum().shape, rows[7].device) == ((), rows.devices[3])
    gs.add(rows, 1, device=backend.four)
    with pytest.raises(ValueError, match="device="):
        gs.add(rows, 1, device=backend.device)


@given(data=st.data())
def test_slices_are_views(backend, data):
    a = values(data.draw(shapes(3000)), "i4")
    x = data.draw(placed(a.copy(), backend, RESIDENT))
    index = data.draw(basic_indices(a.shape, allow_newaxis=True))
    assert_same(x[index], a[index])
    again = data.draw(basic_indices(a[index].shape, allow_newaxis=True))
    assert_same(x[index][again], np.asarray(a[index])[again])
    source = values(
        data.draw(broadcasting_to(a[index].shape)), data.draw(st.sampled_from(["i4", "f8"])), 1
    )
    x[index] = data.draw(placed(source, backend))
    a[index] = source
    assert_same(x, a)


def test_differences_across_shards(backend):
    a = values((backend.many // 50, 50), "f4")
    x = gs.scatter(a, backend.four)
    assert_same(x[1:] - x[:-1], a[1:] - a[:-1])
    x[1:] = x[:-1]
    x[2:4] += 1
    a[1:] = a[:-1].copy()
    a[2:4] += 1
    assert_same(x, a)


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (3, IndexError),
        ((0, 0, 0), IndexError),
        ((..., ...), IndexError),
        (1.0, IndexError),
        (np.s_[::0], ValueError),
        ([3], IndexError),
        (np.array([0.0]), IndexError),
    ],
)
def test_bad_indices(backend, index, error):
    with pytest.raises(error):
        gs.ones((3, 3))[index]


def test_assignment_checks_its_value(backend):
    x = gs.zeros((2, 3), gs.uint8)
    x[0], x[1] = [[1, 2, 3]], 2.9
    with pytest.raises(OverflowError):
        x[0] = 300
    with pytest.raises(ValueError, match="broadcast"):
        x[0] = [1, 2]
    with pytest.raises(OverflowError):
        x[x > 1] = 300
    assert_same(x, np.array([[1, 2, 3], [2, 2, 2]], "u1"))


@given(data=st.data())
def test_reshape(backend, data):
    factors = data.draw(st.lists(st.sampled_from([1, 2, 2, 3, 4, 5, 0]), max_size=5))

    def grouping():
        cuts = sorted(data.draw(st.lists(st.integers(0, len(factors)), max_size=3)))
        order = data.draw(st.just(factors) | st.permutations(factors))
        return [math.prod(order[i:j]) for i, j in zip([0, *cuts], [*cuts, None], strict=True)]

    a, shape = values(grouping(), "i2"), grouping()
    x = data.draw(placed(a, backend, RESIDENT))
    assert_same(x.reshape(shape), a.reshape(shape))
    assert_same(x.reshape(-1), a.reshape(-1))


def test_reshape_is_a_view_where_it_can_be(backend):
    for x in (gs.zeros((8, 6)), gs.zeros((8, 6), device=backend.four)):
        x.reshape(4, 2, -1)[3, 1, 5] = 1
        x.reshape(-1)[0] = 2
        x.T.reshape(-1)[...] = 9  # a copy
        assert (x[7, 5].item(), x[0, 0].item(), x.sum().item()) == (1, 2, 3)
        with pytest.raises(ValueError, match="size 48"):
            x.reshape(5, -1)


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "pow",
        "and_",
        "or_",
        "xor",
        "lt",
        "le",
        "gt",
        "ge",
        "eq",
        "ne",
    ],
)
def test_operators(backend, name):
    a, b = np.arange(1, 9), np.arange(8, 0, -1) % 3 + 1
    function = getattr(operator, name)
    for left, right in [
        (gs.asarray(a), gs.asarray(b)),
        (gs.asarray(a), b),
        (a, gs.asarray(b)),
        (list(a), gs.asarray(b)),
    ]:
        assert isinstance(function(left, right), gs.Array)
        assert_same(function(left, right), function(a, b))
    assert_same(function(2, gs.asarray(b)), function(2, b))
    assert_same(function(np.int8(2), gs.asarray(b)), function(np.int8(2), b))
    if in_place := getattr(operator, f"i{name.strip('_')}", None):
        for x in (gs.asarray(a), a.copy()):
            if name == "truediv":
                with pytest.raises(TypeError, match="same_kind"):
                    in_place(x, gs.asarray(b))
            else:
                assert in_place(x, gs.asarray(b)) is x
                assert_same(x, function(a, b))


def test_unary_operators_and_strangers(backend):
    a = np.array([-3, 4])
    for function in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_same(function(gs.asarray(a)), function(a))
    for stranger in (None, "x"):
        assert_same(gs.asarray(a) == stranger, a == stranger)
        assert_same(stranger != gs.asarray(a), stranger != a)
        assert_same(gs.fuse(operator.eq)(a, stranger), a == stranger)
    with pytest.raises(TypeError):
        gs.asarray(a) + "x"
    with pytest.raises(TypeError):
        hash(gs.asarray(a))


def test_methods_and_parts(backend):
    a = values((6, 5), "c8")
    x = gs.scatter(a, backend.four)
    assert_same(x.transpose(1, 0).imag, a.T.imag)
    assert_same(x.real.imag, np.zeros((6, 5), "f4"))
    for name in [
        "sum",
        "prod",
        "min",
        "max",
        "mean",
        "var",
        "std",
        "argmin",
        "argmax",
        "any",
        "all",
    ]:
        assert_same(getattr(x.real, name)(1), getattr(gs, name)(x.real, axis=1))
    twin = x.copy()
    x.real = 0
    assert_same(x, a.imag * np.complex64(1j) + 0)
    assert_same(twin, a)
    assert x.astype("c8", copy=False) is x.to_device(backend.four) is gs.asarray(x) is x
    assert_same(twin.to_device("cpu").to_device(backend.four[::-1]), a)
    assert_same(twin.to_device("cpu") + twin, a + a)
    assert weakref.ref(x)() is x


def test_conversions(backend):
    x = gs.asarray([[1.5, 2], [3, 4]])
    assert (float(x[0, 0]), int(x[0, 0]), complex(x[1, 1]), bool(x[0, 0]), len(x)) == (
        1.5,
        1,
        4,
        True,
        2,
    )
    assert (f"{x.sum():.2f}", x.item(2), x.item(0, 1), x.item(-1), [0, 7][x[0].argmax()]) == (
        "10.50",
        3,
        2,
        4,
        7,
    )
    assert [row.shape for row in x] == [(2,), (2,)]
    assert (3 in x, 5 in x) == (True, False)
    for function, error in [(float, TypeError), (bool, ValueError), (gs.Array.item, ValueError)]:
        with pytest.raises(error):
            function(x)
    with pytest.raises(TypeError):
        len(x[0, 0])
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)
    with pytest.raises(TypeError):
        gs.Array()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_creation(backend, dtype):
    assert getattr(gs, dtype.name) is dtype.type
    assert_same(gs.zeros((3, 700), dtype), np.zeros((3, 700), dtype))
    assert_same(gs.ones(5, dtype, device=backend.four), np.ones(5, dtype))
    assert_same(gs.full((2, 3), [1, 0, 7], dtype), np.full((2, 3), [1, 0, 7], dtype))
    assert_same(gs.full((), dtype.type(3)), dtype.type(3))
    assert_same(gs.ones_like(np.zeros((0, 2), dtype)), np.ones((0, 2), dtype))


def test_like_forms_keep_the_placement(backend):
    x = gs.scatter(np.ones((3, 9), "i2"), backend.four, axis=1, sizes=[2, 0, 3, 4])
    for made in (
        gs.empty_like(x),
        gs.zeros_like(x),
        gs.ones_like(x, "f4"),
        np.full_like(x, 2.5),
        x.astype("f8"),
    ):
        assert (made.devices, shard_lengths(made)) == (x.devices, [2, 0, 3, 4])
    assert_same(gs.full_like(x, 2.5), np.full((3, 9), 2, "i2"))
    assert gs.zeros_like(x, device="cpu").device == gs.Device("cpu")


def test_asarray_copies_host_data(backend):
    a = np.ones(5)
    x = gs.asarray(a)
    a[:] = 2
    gs.asarray(x, copy=True)[...] = 3
    assert_same(x, np.ones(5))
    for arguments in ((a,), (x, "f4")):
        with pytest.raises(ValueError, match="copy=False"):
            gs.asarray(*arguments, copy=False)
    with pytest.raises(ValueError, match="negative"):
        gs.empty(-1)


@given(data=st.data())
def test_concatenate_and_stack(backend, data):
    shape = data.draw(shapes(2000, min_ndim=1))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    plain = [values(shape, dtype, seed) for seed, dtype in enumerate(["i2", "f4", "u1"])]
    operands = [data.draw(placed(a, backend)) for a in plain]
    kind = gs.Array if any(isinstance(x, gs.Array) for x in operands) else np.ndarray
    assert isinstance(gs.stack(operands, axis), kind)
    assert_same(gs.stack(operands, axis), np.stack(plain, axis))
    assert_same(gs.concatenate(operands, axis), np.concatenate(plain, axis))
    assert_same(gs.concatenate(operands, None), np.concatenate(plain, None))


def test_concatenate_checks_and_may_overlap(backend):
    for x in (np.arange(6), gs.asarray(np.arange(6))):
        assert gs.concatenate([x[3:], x[:3]], out=x) is x
        assert_same(x, [3, 4, 5, 0, 1, 2])
    for function, arrays in [
        (gs.concatenate, []),
        (gs.concatenate, [1, 2]),
        (gs.concatenate, [[[1]], [1]]),
        (gs.stack, [[1], [1, 2]]),
    ]:
        with pytest.raises(ValueError, match=r"array"):
            function(arrays)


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
    for function in (np.fft.fft, np.isnat, np.add.reduceat, np.linalg.inv, np.emath.sqrt):
        with pytest.raises(TypeError, match=r"gs\.gather"):
            function(x, *[[0]] * (function == np.add.reduceat))


def test_pickling_and_copying(backend):
    a = values((5, 7), "c8")
    x = gs.scatter(a, backend.four, axis=1, sizes=[0, 3, 3, 1])
    for twin in (pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy(x)):
        assert (twin.devices, shard_lengths(twin)) == (x.devices, [0, 3, 3, 1])
        twin += 1
        assert_same(twin, a + 1)
    assert_same(x, a)


def test_a_pickle_of_format_1_opens_even_without_its_gpus(backend):
    x = pickle.loads((Path(__file__).parent / "data" / "array-format-1.pickle").read_bytes())
    assert (x.devices, shard_lengths(x)) == ((gs.Device(backend.device),) * 2, [1, 2])
    assert_same(x, np.arange(6, dtype="i2").reshape(2, 3))


def test_repr(backend):
    assert (
        repr(gs.asarray([1, 2], "u1"))
        == f"Array([1, 2], shape=(2,), dtype=uint8, device='{backend.device}')"
    )
    a = np.arange(60_000).reshape(300, 200)
    x = gs.scatter(a, backend.four)
    assert str(x) == str(a)
    assert "split_axis=0" in repr(x)
    assert x._repr_html_().count("<rect") == 4
