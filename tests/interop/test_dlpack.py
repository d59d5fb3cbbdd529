"""DLPack and __cuda_array_interface__."""

import numpy as np
import pytest
from support.comparisons import assert_same
from support.data import DTYPES, values

import gridstride as gs

# JAX and PyTorch warn of their own affairs when they are imported and run.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")


class Foreign:
    """One of our Arrays, disguised as another library's, which may predate DLPack 1.0."""

    def __init__(self, x, legacy=False):
        self.x, self.legacy = x, legacy

    def __dlpack_device__(self):
        return self.x.__dlpack_device__()

    def __dlpack__(self, *, stream=None, **newer):
        if self.legacy and newer:
            raise TypeError("unexpected keyword")
        return self.x.__dlpack__(stream=stream, **newer)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_numpy_takes_and_gives_every_dtype(backend, dtype):
    a = values((4, 6), dtype)
    x = gs.from_dlpack(a, device=backend.device)
    assert_same(gs.from_dlpack(Foreign(x.T[1::2]), device="cpu"), a.T[1::2])
    assert_same(np.from_dlpack(x.to_device("cpu")[::-1]), a[::-1])


def test_the_cpu_shares_its_memory():
    x = gs.zeros(5, device="cpu")
    view = np.from_dlpack(x[1:])
    x += 3
    del x
    assert_same(view, np.full(4, 3.0))


@pytest.mark.gpu
@pytest.mark.parametrize("legacy", [False, True])
def test_a_gpu_array_is_used_in_place(backend, legacy):
    before = gs.memory_info().used
    x = gs.zeros((30, 40))
    foreign = Foreign(x[::2].T, legacy)
    assert gs.add(foreign, 1, out=foreign) is foreign
    shared = gs.from_dlpack(foreign, copy=False)
    shared *= 5
    assert isinstance(gs.sum(foreign), gs.Array)
    assert gs.fuse(lambda v: v.sum())(foreign) == x.sum() == 3000
    del x, foreign
    assert shared.sum() == 3000
    del shared
    assert gs.memory_info().used == before


@pytest.mark.gpu
def test_the_array_interface_both_ways(backend):
    class Lender:
        owner = gs.asarray(np.arange(12.0).reshape(3, 4))[:, 1::2] * 1
        __cuda_array_interface__ = {**owner.T.__cuda_array_interface__, "stream": 1}  # noqa: RUF012

    assert_same(gs.multiply(Lender(), 2), np.arange(12.0).reshape(3, 4)[:, 1::2].T * 2)
    assert not hasattr(gs.ones(1, device="cpu"), "__cuda_array_interface__")


def test_what_cannot_be_exported(backend):
    split, x = gs.ones(8, device=backend.four), gs.ones(8)
    with pytest.raises(BufferError, match=r"\.shards"):
        split.__dlpack__()
    for keywords in ({"dl_device": (4, 0)}, {"copy": False}):
        with pytest.raises(BufferError):
            x[::-1].__dlpack__(**keywords)
    with pytest.raises(ValueError, match="stream"):
        x.__dlpack__(stream=0)
    with pytest.raises(BufferError):
        gs.from_dlpack(np.ones(3), copy=False)
    assert '"dltensor"' in repr(x.__dlpack__())
    assert "versioned" in repr(x.__dlpack__(max_version=(1, 2), dl_device=(1, 0)))


def slowly(x):
    """Queues some tens of milliseconds of work, after which x is 1 larger."""
    return gs.add(x, 1, out=x, block=32, grid=1)


@pytest.mark.real_gpu
def test_pytorch_with_work_pending_on_a_side_stream():
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        t = torch.zeros(2**23, device="cuda")
        for _ in range(2):  # The first round loads kernels, which waits for all pending work.
            t.zero_()
            torch.cuda._sleep(10**8)
            t += 2
            assert gs.sum(t) == 2**24
            x = gs.from_dlpack(t)
            back = torch.from_dlpack(slowly(x))
            assert (back.min().item(), back.data_ptr()) == (3, t.data_ptr())
        assert torch.as_tensor(slowly(x), device="cuda").min().item() == 4
        gs.add(t, 1, out=t, block=32, grid=1)
        assert t.min().item() == 5
        assert torch.from_dlpack(gs.asarray([1, 2])[::-1]).tolist() == [2, 1]
    assert gs.sum(torch.ones(3)) == 3
    with pytest.raises(TypeError, match="bfloat16"):
        gs.sum(t.bfloat16())


@pytest.mark.real_gpu
def test_cupy_with_work_pending_on_a_side_stream():
    cupy = pytest.importorskip("cupy")
    fill = cupy.RawKernel(
        'extern "C" __global__ void f(float *x, int n) '
        "{ for (int i = threadIdx.x; i < n; i += 32) x[i] += 2; }",
        "f",
    )
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(2):
            c = cupy.zeros(2**22, "f4")
            fill((1,), (32,), (c, c.size))
            assert gs.sum(c[::-1]) == 2**23
            x = gs.from_dlpack(c)
            back = cupy.from_dlpack(slowly(x))
            assert (back.min(), back.data.ptr) == (3, c.data.ptr)
            assert cupy.asarray(slowly(x)).min() == 4


@pytest.mark.real_gpu
def test_jax_with_work_pending():
    jax = pytest.importorskip("jax")
    pending = jax.jit(lambda v: jax.lax.fori_loop(0, 500, lambda _, w: w + 1, v))(
        jax.numpy.zeros(2**22)
    )
    assert gs.min(pending) == 500
    x = gs.zeros(2**23, "f4")
    back = jax.numpy.from_dlpack(slowly(x))
    assert (back.min(), back.unsafe_buffer_pointer()) == (1, x.__cuda_array_interface__["data"][0])


def test_a_view_that_pytorch_negates_keeps_its_sign(backend):
    torch = pytest.importorskip("torch")
    device = "cuda" if backend.is_gpu and not backend.is_simulated else "cpu"
    t = torch.tensor([1 + 2j, 3 - 4j], device=device).conj()
    assert gs.add(t.imag, 0).tolist() == gs.from_dlpack(t.imag).tolist() == [-2, 4]
    assert gs.sum(t) == 4 + 2j
    with pytest.raises(ValueError, match="resolve_neg"):
        gs.add(t.real, 0, out=t.imag)
