"""Stands in for cuSOLVER and for cuBLAS's batched solvers, with LAPACK on the simulator's memory.

Each routine has the parameters of its namesake in NVIDIA's headers. It checks that its arrays lie
within live memory of the current GPU, and it destroys whatever the real one may.
"""

import ctypes

import numpy as np
import scipy.linalg

import simulator

DTYPES = {1: np.dtype("f8"), 5: np.dtype("c16"), "D": np.dtype("f8"), "Z": np.dtype("c16")}
WORK_BYTES = 4096  # that every routine asks for
HOST_WORK_BYTES = 64


def vector(address, length, dtype):
    nbytes = length * np.dtype(dtype).itemsize
    is_there = simulator.library().sim_is_on_current_device
    is_there.restype = ctypes.c_bool
    assert is_there(ctypes.c_void_p(address), ctypes.c_size_t(nbytes)), "not this GPU's memory"
    return np.frombuffer((ctypes.c_char * nbytes).from_address(address), dtype)


def matrix(address, rows, columns, pitch, kind):
    assert pitch >= rows
    return vector(address, pitch * columns, DTYPES[kind]).reshape(columns, pitch).T[:rows]


def stack(address, count, rows, columns, pitch, kind):
    step = pitch * columns * DTYPES[kind].itemsize
    return [matrix(address + i * step, rows, columns, pitch, kind) for i in range(count)]


def listed(addresses, count, *form):
    return [matrix(address, *form) for address in vector(addresses, count, "i8").tolist()]


def lapack(name, a):
    return scipy.linalg.get_lapack_funcs(name, [a])


def factor_lu(a, swaps):
    a[...], from_zero, status = lapack("getrf", a)(a)
    swaps[...] = from_zero + 1
    return status


def solve_lu(lu, swaps, b):
    b[...] = lapack("getrs", lu)(lu, swaps - 1, b)[0]


def factor_cholesky(triangle, a):
    a[...], status = lapack("potrf", a)(a, lower=triangle == 0, clean=False)
    return status


def factor_qr(a, factors):
    a[...], factors[...], *_ = lapack("geqrf", a)(a)


def diagonalize(has_vectors, triangle, a, values):
    values[...], vectors = np.linalg.eigh(a, "LU"[triangle])
    a[...] = -vectors if has_vectors else np.nan  # Nothing may count on LAPACK's signs.
    return 0


class Routines:
    """The routines, without their handles and work areas. They return a status for each matrix.

    A typed one gets its letter first.
    """

    def Xgetrf(self, m, n, kind, a, pitch, swaps, compute):
        return [factor_lu(matrix(a, m, n, pitch, kind), vector(swaps, min(m, n), "i8"))]

    def Xgetrs(self, operation, n, columns, kind, lu, pitch, swaps, b_kind, b, b_pitch):
        assert operation == 0
        b = matrix(b, n, columns, b_pitch, b_kind)
        solve_lu(matrix(lu, n, n, pitch, kind), vector(swaps, n, "i8"), b)
        return [0]

    def Xpotrf(self, triangle, n, kind, a, pitch, compute):
        return [factor_cholesky(triangle, matrix(a, n, n, pitch, kind))]

    def Xgeqrf(self, m, n, kind, a, pitch, factors_kind, factors, compute):
        factor_qr(matrix(a, m, n, pitch, kind), vector(factors, min(m, n), DTYPES[factors_kind]))
        return [0]

    def Xgesvd(self, u_job, v_job, m, n, kind, a, pitch, s_kind, s, *outputs):
        u_kind, u, u_pitch, v_kind, vh, v_pitch, _ = outputs
        assert m >= n and u_job == v_job
        a = matrix(a, m, n, pitch, kind)
        found = np.linalg.svd(a, full_matrices=chr(u_job) == "A")
        a[...], vector(s, n, DTYPES[s_kind])[...] = np.nan, found.S
        if chr(u_job) != "N":
            matrix(u, *found.U.shape, u_pitch, u_kind)[...] = -found.U
            matrix(vh, n, n, v_pitch, v_kind)[...] = -found.Vh
        return [0]

    def Xsyevd(self, *arguments):
        return self.XsyevBatched(*arguments, 1)

    def XsyevBatched(self, job, triangle, n, kind, a, pitch, values_kind, values, compute, count):
        rows = vector(values, count * n, DTYPES[values_kind]).reshape(count, n)
        pairs = zip(stack(a, count, n, n, pitch, kind), rows, strict=True)
        return [diagonalize(job, triangle, *pair) for pair in pairs]

    def Xgeev(self, left_job, job, n, kind, a, pitch, values_kind, values, *vectors):
        *_, vectors_kind, right, right_pitch, _ = vectors
        assert not left_job and vectors_kind == kind
        a = matrix(a, n, n, pitch, kind)
        *parts, _, found, status = lapack("geev", a)(a, compute_vl=False)
        found_values = parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]
        a[...], vector(values, n, DTYPES[values_kind])[...] = np.nan, found_values
        if job:
            matrix(right, n, n, right_pitch, kind)[...] = found
        return [status]

    def orgqr(self, kind, m, n, k, a, pitch, factors):
        assert m >= n >= k
        a = matrix(a, m, n, pitch, kind)
        a[...] = lapack("orgqr", a)(a, vector(factors, k, a.dtype))[0]
        return [0]

    ungqr = orgqr

    def gesvdjBatched(self, kind, job, m, n, a, pitch, s, u, u_pitch, v, v_pitch, options, count):
        assert max(m, n) <= 32
        rows = vector(s, count * min(m, n), "f8").reshape(count, -1)
        us, vs = stack(u, count, m, m, u_pitch, kind), stack(v, count, n, n, v_pitch, kind)
        for i, each in enumerate(stack(a, count, m, n, pitch, kind)):
            found = np.linalg.svd(each)
            each[...], rows[i] = np.nan, found.S
            us[i][...], vs[i][...] = (found.U, found.Vh.conj().T) if job else (np.nan, np.nan)
        return [0] * count

    def potrfBatched(self, kind, triangle, n, a, pitch, count):
        return [factor_cholesky(triangle, x) for x in listed(a, count, n, n, pitch, kind)]

    def getrfBatched(self, kind, n, a, pitch, swaps, count):
        rows = vector(swaps, count * n, "i4").reshape(count, n)
        return list(map(factor_lu, listed(a, count, n, n, pitch, kind), rows))

    def getrsBatched(self, kind, operation, n, columns, lu, pitch, swaps, b, b_pitch, count):
        assert operation == 0
        rows = vector(swaps, count * n, "i4").reshape(count, n)
        sides = listed(b, count, n, columns, b_pitch, kind)
        for three in zip(listed(lu, count, n, n, pitch, kind), rows, sides, strict=True):
            solve_lu(*three)

    def geqrfBatched(self, kind, m, n, a, pitch, factors, count):
        columns = listed(factors, count, min(m, n), 1, min(m, n), kind)
        for each, column in zip(listed(a, count, m, n, pitch, kind), columns, strict=True):
            factor_qr(each, column[:, 0])


# How many parameters follow the status.
AFTER_STATUS = {"XsyevBatched": 1, "gesvdjBatched": 2}
AFTER_STATUS |= dict.fromkeys(("potrfBatched", "getrfBatched", "getrsBatched", "geqrfBatched"), 1)


class Library:
    """Has an attribute for each routine, as ctypes.CDLL does."""

    def __init__(self):
        self.calls = []  # the name of each, and its number of arguments
        self.failures = {}  # the status that a routine returns instead of running, by its name
        self.owners = {}  # the GPU of each handle

    def __getattr__(self, name):
        def call(*arguments):
            self.calls.append((name, len(arguments)))
            plain = [x.value if isinstance(x, ctypes._SimpleCData) else x for x in arguments]
            return self.failures.get(name) or self._dispatch(name, *plain) or 0

        return call

    def _dispatch(self, name, handle, *arguments):
        if "Create" in name:
            handle._obj.value = len(self.owners) + 1
            self.owners[handle._obj.value] = simulator.counter("current_device")
            return
        assert self.owners[handle] == simulator.counter("current_device")
        if "SetStream" in name:
            return
        own = name.removeprefix("cusolverDn").removeprefix("cublas").removesuffix("_bufferSize")
        is_generic = own.startswith("X")
        own, arguments = (own, arguments[1:]) if is_generic else (own[1:], (own[0], *arguments))
        end = len(arguments) - AFTER_STATUS.get(own, 0)
        if not name.endswith("_bufferSize"):
            self._run(own, arguments[: end - 1], arguments[end - 1], arguments[end:])
        elif is_generic:
            arguments[end - 2]._obj.value = WORK_BYTES
            arguments[end - 1]._obj.value = HOST_WORK_BYTES
        else:
            arguments[end - 1]._obj.value = WORK_BYTES

    def _run(self, name, arguments, status, rest):
        simulator.library().sim_wait_as_the_caller()
        if name.startswith("X") and name != "Xgetrs":
            *arguments, area, nbytes, host_area, host_bytes = arguments
            assert (nbytes, host_bytes) == (WORK_BYTES, HOST_WORK_BYTES)
            assert len(host_area) >= host_bytes
            vector(area, nbytes, "u1")[...] = 0xFF
        elif name in ("orgqr", "ungqr", "gesvdjBatched"):
            *arguments, area, length = arguments
            assert length == WORK_BYTES
            vector(area, length, DTYPES[arguments[0]])[...] = np.nan
        statuses = getattr(Routines(), name)(*arguments, *rest)
        if statuses is not None:
            vector(status, len(statuses), "i4")[...] = statuses
