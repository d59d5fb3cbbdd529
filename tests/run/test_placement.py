"""Where a script's arrays are made and kept."""

import pytest
from support.scripts import PREAMBLE, RUN

MADE = [
    "np.zeros((50, 40), 'f4', 'F')",
    "np.ones(2000, bool)",
    "np.full((50, 40), 3)",
    "np.full(2000, 2.5, int)",
    "np.arange(2000)",
    "np.arange(-3, 2000, 0.7, dtype='f4')",
    "np.linspace(0, 1j, 2000, False)",
    "np.linspace(0, 9, num=2000, dtype=int)",
    "np.indices((50, 40))",
    "np.meshgrid(np.arange(50), np.ones(40))[0]",
    "np.meshgrid(np.arange(50), np.ones(40), indexing='ij')[0]",
    "np.outer(np.arange(50), np.ones(40))",
    "np.array([large(), large().T.T * 2])",
    "np.array(large().T, 'f4')",
    "np.ascontiguousarray(large().T)",
    "np.arange(300.0)[:, None] - np.arange(300.0)",
    "np.arange(20)[large().astype(int)]",
]
LEFT_TO_NUMPY = [
    "np.zeros(2000, object)",
    "np.ones(2000, '>f4')",
    "np.zeros(2000, 'i4,f4')",
    "np.zeros((0, 2000))",
    "np.full((50, 40), np.arange(40))",
    "np.arange(2000, 2003)",
    "np.linspace(0, 5000, 3)",
    "np.linspace([0, 1], 2, 2000)",
    "np.array(large(), ndmin=3)",
    "np.asarray(large(), str)",
    "np.meshgrid(np.arange(50), np.ones(40), sparse=True)[0]",
    "np.mgrid[:50, :40]",
]


def test_makers_give_numpys_arrays(folder):
    show = "x = {}; print(x.dtype, x.shape, x.strides, x.flags.writeable, hash(str(x.tolist())))"
    code = "\n".join(map(show.format, MADE + LEFT_TO_NUMPY))
    folder.write("script.py", PREAMBLE + code)
    assert folder.compare("script.py", PYTHONHASHSEED="0").returncode == 0


def test_makers_move_no_large_array(folder):
    lines = "\n".join(f"    x = {each}; x.max()" for each in MADE)
    folder.run(f"""
import gridstride as gs
with gs.profile() as p:
{lines}
for line in p.lines:
    assert line.bytes_uploaded + line.bytes_downloaded < 6000, p
    assert line.on_device, p
""")


def test_arrays_from_files_join_in(folder):
    folder.run("""
        import gridstride as gs
        np.save("x", large())
        with gs.profile() as p:
            (np.load("x.npy") * 2).sum()
            (np.random.rand(5000) * 2).sum()
        assert [line.on_device for line in p.lines] == [2, 2], p
    """)


@pytest.mark.gpu
def test_arrays_stay_on_the_gpu_between_statements(folder):
    folder.run("""
        import gridstride as gs
        u, probes = np.random.rand(400, 400), np.zeros((9, 400))
        with gs.profile() as p:
            for step in range(9):
                u[1:-1] = (u[2:] + u[:-2]) / 2
                probes[step] = u[5]
                largest = u.max()
        assert sum(line.bytes_uploaded for line in p.lines) < 1.2 * u.nbytes, p
        assert sum(line.bytes_downloaded for line in p.lines) < 0.2 * u.nbytes, p
    """)


@pytest.mark.gpu
def test_the_gpu_starts_only_when_it_has_been_earned(folder):
    folder.device = None
    code = """
        import gridstride as gs
        def uploads(steps):
            with gs.profile() as p:
                for _ in range(steps):
                    (x * weights).max()
            return sum(line.bytes_uploaded for line in p.lines)
        x, weights = np.random.rand(2, 1 << 20).astype("f4") + 1
        assert uploads(2) == 0
        for _ in range(150):
            x + 1
        assert 0 < uploads(4) <= 2.1 * (x.nbytes + weights.nbytes)
        assert uploads(1) == 0
    """
    folder.run(code, GRIDSTRIDE_MIN_SIZE="")


@pytest.mark.gpu
def test_what_does_not_fit_on_the_gpu_streams(folder):
    folder.check("""
        import gridstride as gs
        gs.set_memory_limit(4 << 20)
        u, history = large(200, 300), []
        for step in range(16):
            u = np.roll(u, 1) + 1
            history.append(u.copy())
        print(np.array(history).sum(), sum(each.max() for each in history))
    """)


def test_a_long_loop_takes_no_more_memory(folder, backend):
    if backend.is_simulated:
        pytest.skip("the simulator is too slow, and sanitizers keep freed memory")
    folder.run("""
        import resource
        u, total = large(1000), np.zeros(1000)
        def peak_after(steps):
            global u, total
            for step in range(steps):
                u = u * 0.5 + np.ones(1000) * step
                total[1:] += u[:-1]
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        before = peak_after(3000)
        assert peak_after(30_000) - before < 4000  # KiB
    """)


def test_huge_zeros_take_memory_only_where_they_are_written(folder):
    folder.run("""
        import resource
        x = large()
        x.sum()
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        history = np.zeros((400_000, 1000))
        history[7, :10] = 1
        assert history[:10].sum() == 10
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 1 << 20  # KiB
    """)


def test_an_interrupt_leaves_no_array_half_written(folder):
    folder.run("""
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        u = np.zeros(300_000)
        for _ in range(5):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.03)
                while True:
                    u += 1
                    u[0]
            except KeyboardInterrupt:
                assert u.min() == u.max() > 0
    """)


def test_reading_the_clock_finishes_the_work(folder):
    folder.run("""
        import time, gridstride as gs
        x = np.random.rand(5000) * 2
        with gs.profile() as p:
            time.perf_counter()
        assert len(p.lines) == 1 and p.lines[0].seconds > 0
    """)


def test_gridstrides_own_functions_work_in_a_script(folder):
    folder.check("""
        import gridstride as gs
        x = large()
        @gs.fuse
        def spread(x, floor): return np.maximum(x - x.mean(), floor).max()
        clipped = gs.vectorize(lambda a: a if a > 3 else abs(np.floor(-a)))
        print(spread(x, 0), spread(x * 2, 0, device="cpu"), gs.sum(x), clipped(x).sum())
        print(float((gs.asarray(x * 2) + x).sum()), gs.explain(spread, x, 0).passes)
    """)


def test_no_gpu_is_no_news(folder):
    folder.device = None
    folder.write("script.py", PREAMBLE + "print((large(1000, 1000) * 2).sum())")
    for min_size in "", "0":
        done = folder.python(
            "-W", "error::UserWarning", *RUN, "script.py", GRIDSTRIDE_MIN_SIZE=min_size
        )
        assert done.returncode == 0 and "NoGPUWarning" not in done.stderr
