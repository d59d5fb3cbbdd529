"""Calls of the functions that are written in Python, as text: `xp` is NumPy or gridstride."""

import numpy as np
from support.data import values


def calls_in(text):
    return [call.strip() for call in text.replace("\n", ";").split(";") if call.strip()]


OPERANDS = {
    "a": values((9, 6), "f8"),
    "b": values((9, 6), "f4", 1),
    "c": values((5, 4, 6), "f8", 2),
    "s": values((9, 6), "f8", 3, special=True),
    "z": values((9, 6), "c16", 4),
    "i": values((9, 6), "i4", 5),
    "u": values((9, 6), "u1", 6),
    "h": values((9, 6), "f2", 7),
    "m": values((9, 6), "?", 8),
    "v": values(6, "f8", 9),
    "w": np.abs(values(9, "f8", 10)),
    "k": np.array([3, 0, -1, 5, 5, -6, 2]),
    "n": np.array([2, 0, 1, 3, 0, 0, 4, 1, 1], "u2"),
    "e": np.zeros((0, 6)),
    "p": values((40, 50), "f4", 11),
    "q": values((3, 50, 37), "f8", 12),
    "gaps": np.where(values((9, 6), "?", 13) & (np.arange(6) > 0), np.nan, values((9, 6), "f8")),
}

CALLS = """
xp.divmod(i, 7); xp.divmod(-50, a); divmod(a, v); divmod(3, u); xp.modf(s); xp.modf(h); xp.modf(i)
xp.frexp(s); xp.frexp(h); xp.frexp(u); i // 4; 100 % i; i << 3; 1 << u; i >> u; xp.round(a)
xp.round(s, 2); xp.round(b, -1); xp.round(i, -1); xp.round(i, 2); xp.round(z, 1); xp.round(m)
a.round(3); xp.round(z[0, 0], 1); xp.real(z); xp.imag(z); xp.imag(a); xp.angle(z)
xp.angle(b, deg=True); xp.angle(i); xp.nan_to_num(s); xp.nan_to_num(i)
xp.nan_to_num(s, nan=7, posinf=1, neginf=-1); xp.nan_to_num(z / (i % 2))
xp.isclose(s, s * (1 + 1e-6)); xp.isclose(s, s, equal_nan=True); xp.isclose(b, 1, 0.5, 0.1)
xp.isclose(u, i, atol=30); xp.isclose(2.0, z, rtol=1); xp.allclose(a, a + 1e-9); xp.allclose(s, s)
xp.array_equal(s, s); xp.array_equal(s, s, equal_nan=True); xp.array_equal(a, v)
xp.interp(s, [-4, -1, 0, 0, 2, 5], v); xp.interp(i, np.arange(9) * 9, w, -1, 77)
xp.interp(a, [1], [4], right=2); xp.interp(a, np.arange(6), z[0], 1j)
xp.interp(a, [4, 1, 2.5, 7, 0.5, 3], v, period=5); xp.interp(a, [0, 1, 2], [1, np.inf, np.inf])
xp.add.outer(v, i); xp.less.outer(w, 2); xp.power.outer(n, n, dtype="f4"); xp.add.reduce(i)
xp.multiply.reduce(a, 1); xp.maximum.reduce(c, (0, 2), keepdims=True)
xp.minimum.reduce(i, None, initial=-200); xp.logical_and.reduce(i); xp.logical_or.reduce(m, 1)
xp.logical_xor.reduce(a > 0, 1); xp.logical_xor.reduce(i); xp.bitwise_and.reduce(i | 9)
xp.bitwise_or.reduce(u, 1); xp.bitwise_xor.reduce(i, None); xp.bitwise_and.reduce(m, 1, where=~m)
xp.bitwise_or.reduce(m); xp.bitwise_xor.reduce(u[:0]); xp.bitwise_and.reduce(i[:0])
xp.add.reduce(m); xp.add(a, 1, out=b * 0, where=m); xp.sqrt(a, out=a * 1, where=a > 0)
xp.add(a, v, where=True); xp.power(2, i % 5 - 2, out=i * 0, where=i % 5 > 1)
xp.divide(1, i, out=a * 1, where=m[0])

xp.atleast_1d(a[0, 0]); xp.atleast_2d(v, c); xp.atleast_3d(v, a, c); xp.flipud(a); xp.fliplr(c)
xp.rot90(a); xp.rot90(c, 2); xp.rot90(c, -1, (2, 0)); xp.rot90(a, 4); xp.array_split(a, 4)
xp.array_split(a, [2], 1); xp.append(a, 1); xp.append(a, b, 1); xp.column_stack([w, a]); xp.diag(v)
xp.dstack([a, b]); xp.diag(n, 2); xp.diag(s[0], -1); xp.diag(a, -1); xp.argwhere(m); xp.argwhere(n)
xp.argwhere(m[0, 0]); xp.select([m, a > 0], [b, 2], -1); xp.select([m], [1.5]); xp.amax(a, 0)
xp.unravel_index(n, (2, 1, 3)); xp.around(a, 1); xp.nancumprod(gaps, 1); xp.inner(a, c)
xp.inner(v, v[0]); xp.vdot(z, z.T); xp.cross(a[:, :3], v[3:]); xp.cross(i[:3], u[3:6], axis=0)
xp.gradient(a); xp.gradient(i, 0.5, axis=1, edge_order=2); xp.gradient(b, w.cumsum(), 2)
xp.gradient(z, w.cumsum(), axis=0, edge_order=2); xp.trapezoid(a); xp.trapezoid(a, w, axis=0)
xp.trapezoid(i, b); xp.trapezoid(b, dx=0.1); xp.convolve(w, v); xp.convolve(v, w, "same")
xp.convolve(n, k, "valid"); xp.correlate(w, z[0], "same"); xp.correlate(z[0], w, "same")
xp.correlate(k, w, "same"); xp.correlate(v, w, "full"); xp.correlate(w, v); xp.polyval(v, b)
xp.polyval([2, 1], i); xp.sinc(a); xp.sinc(n); xp.linalg.vector_norm(c, axis=(0, 2), ord=3)
xp.linalg.vector_norm(z, keepdims=True); a[m[:0]]; c[m[:0, :4]]
(xp.fill_diagonal(t := a * 1, 7), t)[1]; (xp.fill_diagonal(t := a * 1, v[:4]), t)[1]
(xp.copyto(t := b * 1, v, where=m), t)[1]; (xp.copyto(t := u * 1, 3), t)[1]
(xp.putmask(t := a * 1, m, w), t)[1]; (xp.putmask(t := i * 1, u, 5), t)[1]

xp.count_nonzero(s); xp.count_nonzero(m, 0); xp.count_nonzero(z, (0, 1), keepdims=True); xp.ptp(a)
xp.ptp(u, 1, keepdims=True); xp.average(i); xp.average(a, 0, w); xp.average(a, 1, None, True)
xp.average(i, weights=u); xp.average(b, 1, v, True, keepdims=True); xp.average(c, (2, 0), c[:, 0].T)
xp.nanprod(gaps, 1); xp.nanprod(u); xp.nanprod(gaps, initial=2, where=m); xp.nanargmin(gaps)
xp.nanargmax(gaps, 1); xp.nanargmin(i, 1, keepdims=True); xp.cov(a); xp.cov(v); xp.cov(p, bias=True)
xp.cov(a, b, rowvar=False, ddof=2); xp.cov(a.T, fweights=n, aweights=w); xp.cov(z); xp.cov(w, n)
xp.cov(b, dtype="f4"); xp.corrcoef(a); xp.corrcoef(w, n); xp.corrcoef(v)
xp.corrcoef(z, rowvar=False); xp.sum(a, where=m); xp.sum(u, 0, initial=5)
a.sum(1, where=v > 0, initial=1.5); xp.sum(m, where=~m); xp.prod(a, 1, where=m)
xp.max(a, 0, where=m, initial=-1); xp.min(e, 0, initial=3); i.min(initial=-999)
xp.mean(a, 0, where=m); xp.mean(i, where=m); xp.mean(b, 1, keepdims=True, where=v > 0)
xp.var(a, 0, where=m, ddof=1); xp.std(z, where=m); xp.std(b, correction=1)
xp.all(m, 0, where=a > 3); xp.any(m, where=~m); xp.nansum(gaps, 0, where=m, initial=1)
xp.nanmean(gaps, 1, where=m); xp.nanmax(gaps, 1, where=m, initial=-2)
xp.nanstd(gaps, 0, where=m, ddof=1); xp.nanmin(gaps, initial=0); xp.sum(a, 0, out=b[0] * 0, where=m)
xp.var(s, 0, where=m)

xp.reshape(a, (3, -1)); xp.reshape(c, (6, 20), order="F"); xp.ravel(c); xp.ravel(a.T, "K")
a.ravel("F"); a.flatten(); a.flatten("F"); xp.squeeze(c[:1, :, 2:3]); c[:1].squeeze(0)
xp.expand_dims(a, (0, -1)); xp.transpose(c, (1, 2, 0)); xp.permute_dims(c); xp.matrix_transpose(c)
c.mT; xp.moveaxis(c, (0, 1), (2, 0)); xp.swapaxes(c, 0, -1); c.swapaxes(1, 2); xp.flip(c)
xp.flip(c, (0, 2)); a.tolist(); xp.copy(a.T); xp.astype(a, "i2"); xp.broadcast_to(v, (4, 6))
xp.broadcast_to(a[:1], (2, 3, 6)); xp.broadcast_to(a, (2, 9, 6)); xp.broadcast_to(a[4:5], (0, 6))
xp.broadcast_arrays(v, w[:, None], a); xp.broadcast_to(a + 1, (2, 9, 6)).sum(0); xp.roll(a, 4)
xp.roll(c, (1, -8), (0, 2)); xp.roll(a, 9, 0); xp.roll(a, (1, 2), 1); xp.roll(e, 1, 0)
xp.tile(v, 3); xp.tile(a, (2, 1, 3)); xp.tile(c, 2); xp.tile(a, 0); xp.tile(a[0, 0], (2, 2))
xp.repeat(a, 2); xp.repeat(c, 3, 1); xp.repeat(a, n, 0); a.repeat([2], -1); xp.repeat(w, n * 0)
xp.repeat(v[0], n[0]); xp.pad(a, 2); xp.pad(i, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4)))
xp.pad(c, (1, 2), "edge"); xp.pad(a, (20, 13), "wrap"); xp.pad(a, (20, 13), "reflect")
xp.pad(a, (20, 13), "symmetric"); xp.pad(i, 14, "reflect", reflect_type="odd")
xp.pad(a, 3, "symmetric", reflect_type="odd"); xp.pad(e, 1); xp.pad(a[:1], 3, "reflect")
xp.pad(a, 2, "maximum", stat_length=2); xp.pad(i, 1, "mean"); xp.pad(i, 1, "minimum")
xp.pad(a, (3, 4), "linear_ramp", end_values=(5, -4)); xp.pad(i, 3, "linear_ramp"); xp.diff(a)
xp.diff(u, 3, 0); xp.diff(m); xp.diff(a, 0); xp.diff(i, prepend=0, append=a[:, :2]); xp.diff(v, 7)
xp.split(a, 3); xp.split(a, [1, 4, 9], 1); xp.unstack(c, axis=1); xp.concat([a, b], axis=1)
xp.hstack([a, i]); xp.hstack([v, w, 1]); xp.vstack([a, v]); xp.tril(a); xp.triu(c, 1)
xp.tril(v, -1); xp.triu(m, -99); xp.diagonal(a); xp.diagonal(a, -4); xp.diagonal(c, 1, 2, 0)
a.diagonal(7); xp.trace(i); c.trace(1, 1, 2); xp.trace(a * 2); xp.meshgrid(v, w)
xp.meshgrid(v, n, k, indexing="ij"); xp.meshgrid(v, w, sparse=True); xp.meshgrid(v, k, copy=False)
xp.lib.stride_tricks.sliding_window_view(w, 4)
xp.lib.stride_tricks.sliding_window_view(a * 2, (3, 2)).mean((2, 3))
xp.lib.stride_tricks.sliding_window_view(c, (2, 3), (0, 0))
xp.lib.stride_tricks.sliding_window_view(a, 6, -1)

xp.take(v, k); xp.take(a, k, 1); xp.take(c, i % 120); xp.take(a, i, 0, mode="wrap")
a.take(i, mode="clip"); xp.take(a, 2, 0); xp.take(a, []); xp.take(a, m, 0)
xp.take_along_axis(a, i % 6, 1); xp.take_along_axis(a, k, None)
xp.take_along_axis(a, k[:, None], 0); xp.nonzero(m); xp.nonzero(c > 1); v.nonzero(); xp.nonzero(e)
xp.flatnonzero(s); xp.flatnonzero(a > 99); xp.where(m); a[m]; a[w > 1]; a[:, v > 0]; v[k]; a[k, k]
a[m].mean(); a[k, 1:4] * 2; (a + 1)[k]; c[..., k]; c[[0, 1], :, [2, 3]]; a[a > 99]; e[:, k]
a[m[:, 0], 2]

a @ v; w @ a; v @ v; a @ b.T; z.T @ z; i.T @ u; m @ m.T; c @ a.T; p @ q; p @ p.T; p.T @ p
q.mT @ p.T; q @ q.mT; xp.matmul(q[:, None], q[:2].mT); xp.matmul(p[0], q); xp.matmul(q, q[0, 0])
e @ a.T; e.T @ e; (p * 1j) @ q; xp.matmul(p, p.T, dtype="f8"); xp.matmul(a.T, a, out=a[:6] * 0)
(p / 9).astype("f2") @ (p / 9).astype("f2").T; xp.dot(a, v); xp.dot(p, q); xp.dot(c, c.mT)
xp.dot(2, a); a.dot(a.T); xp.dot(z[0], z[1]); xp.dot(p[0], q); xp.outer(v, i); xp.tensordot(a, b)
xp.tensordot(c, a, (2, 1)); xp.tensordot(v, w, 0); xp.tensordot(p, q[0], 1)
xp.tensordot(q, q, ([0, 2], [0, 2])); xp.einsum("ij->ji", a); xp.einsum("ij->", u)
xp.einsum("ii", a[:6]); xp.einsum("ii->i", a[:6]); xp.einsum("ij,ij->i", z, z)
xp.einsum("ij,kj", a, i); xp.einsum("...j,j", c, v); xp.einsum("bij,bkj->kbi", q, q)
xp.einsum("ij,jk->i", p, q[0]); xp.einsum("i,j", v, n); xp.einsum("ij,ij", m, m)
xp.einsum(a, [0, 1], v, [1], [0]); xp.einsum("ij,ij->j", a[:1], b)
xp.einsum("ij,kj->ik", a[:, :1], b); xp.einsum("i...,i...->...", c, c[:, 0])
xp.einsum("ij,ij", u, u, dtype="i8"); xp.einsum("iji->j", c[:, :, :5]); xp.linalg.norm(c)
xp.linalg.norm(z, "fro"); xp.linalg.norm(b, axis=1, keepdims=True); xp.linalg.norm(i, 1, 0)
xp.linalg.norm(v, np.inf); xp.linalg.norm(z, -np.inf, 1); xp.linalg.norm(i % 2, 0, 1)
xp.hstack([v, w], dtype="i4", casting="unsafe"); a.T.astype("f4", "C", "same_kind")
xp.stack([a, a], dtype=bool, casting="unsafe"); xp.lib.stride_tricks.sliding_window_view(v, 0)
a[np.array(1)]; v[np.array(-1)]; c[np.array(1), ..., np.array(2)]
xp.linalg.norm(b, 3, 0); xp.linalg.norm(c, axis=(0, 2)); xp.linalg.norm(e)

xp.cumsum(a); xp.cumsum(b, 0); xp.cumsum(c, 1); xp.cumsum(u, -1); xp.cumsum(m); xp.cumsum(z, 1)
xp.cumsum(i, 0, "i1"); xp.cumsum(a, 1, int); xp.cumsum(i, 0, "f4"); xp.cumsum(h[:2], 0); a.cumsum(1)
xp.cumsum(e, 0); xp.cumsum(e); xp.cumsum(a[0, 0]); xp.cumsum(i, 1, out=a * 0); xp.cumsum(m, 0, bool)
xp.cumprod(a, 0); xp.cumprod(i); xp.cumprod(z, 1); xp.cumprod(z.astype("c8"), 0); b.cumprod(1)
xp.nancumsum(gaps, 0); xp.nancumsum(i); xp.cumulative_sum(v, include_initial=True)
xp.cumulative_sum(u, axis=0, include_initial=True); xp.cumulative_prod(a, axis=1, dtype="f4")
xp.cumulative_prod(e, axis=0, include_initial=True); xp.add.accumulate(c); xp.maximum.accumulate(s)
xp.minimum.accumulate(i, 1); xp.minimum.accumulate(u); xp.maximum.accumulate(i.astype("u8"))
xp.maximum.accumulate(z); xp.minimum.accumulate(h, 1); xp.minimum.accumulate(m)
xp.logical_and.accumulate(i); xp.logical_or.accumulate(m, 1); xp.logical_xor.accumulate(a > 0)
xp.bitwise_and.accumulate(i | 77); xp.bitwise_or.accumulate(u, 1); xp.bitwise_xor.accumulate(i)

xp.sort(s); xp.sort(s, 0); xp.sort(s, None); xp.sort(b, None, stable=True); xp.sort(i, 0)
xp.sort(u); xp.sort(m, 0); xp.sort(h, None); xp.sort(z, 0); xp.sort(c, 1); xp.sort(e); xp.sort(k)
xp.argsort(s, stable=True); xp.argsort(u // 9, 0, "stable"); xp.argsort(m, None, "stable")
xp.argsort(z.round(), 0, stable=True); xp.argsort(b, 1); c.argsort(1); xp.argsort(a[0, 0])
xp.argsort(e, 0); xp.unique(s); xp.unique(i // 9, True, True, True); xp.unique(m); xp.unique(e)
xp.unique(gaps, True, True, True); xp.unique(gaps, equal_nan=False); xp.unique(z.round(), True)
xp.unique(m[:, :3], True, True, True, 0); xp.unique(u // 60, axis=1); xp.unique(e, axis=0)
xp.unique(e, True, True, True); xp.unique_values(a); tuple(xp.unique_counts(gaps.round()))
tuple(xp.unique_inverse(u)); tuple(xp.unique_all(k)); xp.isin(i, u); xp.isin(s, s[0], invert=True)
xp.isin(k, [5, 2.5, -1]); xp.isin(a, e); xp.isin(z, z[3]); xp.isin(3, k)
xp.searchsorted(xp.sort(s, None), s); xp.searchsorted(xp.sort(s, None), s[0], "right")
xp.searchsorted(xp.sort(k), 2.5); xp.searchsorted(k, i, sorter=xp.argsort(k, stable=True))
xp.searchsorted(e[:, 0], a); xp.searchsorted(xp.sort(z[0]), z); xp.sort(w).searchsorted(b)
xp.digitize(s, [-1, 0, 1]); xp.digitize(i, [50, 0, 0, -9], True); xp.digitize(a, [])

xp.median(a); xp.median(b, 0); xp.median(c, (0, 2)); xp.median(i, 1, keepdims=True); xp.median(m)
xp.median(gaps, 1); xp.median(z, 0); xp.median(h, 0); xp.median(a[0, 0]); xp.median(e, 0)
xp.median(e, 1); xp.median(a, ()); xp.median(q, 1); xp.median(a, 0, out=v * 0); xp.median(s, 0)
xp.nanmedian(gaps); xp.nanmedian(gaps, 1); xp.nanmedian(gaps[:2], 0); xp.nanmedian(u, 0)
xp.quantile(a, 0.3); xp.quantile(b, [0.9, 0, 0.25, 1], 1); xp.quantile(i, [[0.1], [0.7]], 0)
xp.quantile(c, 0.3, (1, 2), keepdims=True); xp.quantile(gaps, [0.5, 0.6], 0); xp.quantile(b, 0.7)
xp.quantile(u, 0.37, method="lower"); xp.quantile(i, w / w.max(), 1, method="higher")
xp.quantile(a, [0.5, 0.1], 1, method="nearest"); xp.quantile(i, [0.2, 0.5], 1, method="midpoint")
xp.percentile(p, np.arange(40.0), 0); xp.percentile(u, 95); xp.nanquantile(gaps, [0.2, 0.8], 1)
xp.nanpercentile(gaps, 40, 0, method="nearest"); xp.nanpercentile(gaps, [5, 95], keepdims=True)

xp.histogram(a); xp.histogram(b, 7, (-2, 3.3)); xp.histogram(s, [-np.inf, -1, 0, 0, 5, np.inf])
xp.histogram(i, 5, weights=a); xp.histogram(a, 4, weights=u); xp.histogram(a, 3, weights=z)
xp.histogram(u, xp.sort(w) * 20, density=True); xp.histogram(s, np.linspace(-3, 3, 13), weights=b)
xp.histogram(h, 4); xp.histogram(e); xp.histogram(a * 0); xp.histogram(k, 3, (-1, 5))
xp.histogram(p, "auto"); xp.histogram(q, "scott", (-4, 4)); xp.histogram(u, "sqrt")
xp.histogram(a, "rice"); xp.histogram(a, 1); xp.histogram(a, [0, 1]); xp.histogram(i, 3, weights=s)
xp.histogram2d(p[0], p[1]); xp.histogram2d(w, n, (2, [0, 1, 5]), weights=a[:, 0], density=True)
xp.histogram2d(p[0], p[1], 3, [(-1, 1), (0, 5)]); xp.histogram2d(w, w, [0, 1, 2.5])
xp.bincount(n); xp.bincount(n, w, 9); xp.bincount(m[0]); xp.bincount(u[0], i[0]); xp.bincount(k[:0])
xp.ravel_multi_index((n, n // 2), (5, 3)); xp.ravel_multi_index((k, 1), (4, 3), "wrap", "F")
xp.bincount(n * 2000, minlength=3); xp.bincount(u.ravel() % 9, s.ravel())
"""

CALLS = calls_in(CALLS)

REFUSED = {
    IndexError: """
        xp.take(v, k * 2); xp.take(e, k, 0); xp.take_along_axis(a, i, 1); a[v]; a[v > 0]; a[k, n]
        a[k, 6]; a[k, k, k]; xp.take_along_axis(a, m, 1); a[[1.5]]; a[k, "x"]; a[..., k, ...]
        xp.add.at(v * 1, k * 2, 1)
    """,
    ValueError: """
        a @ a; a @ 2; xp.dot(a, w); xp.tensordot(a, c); xp.einsum("ij,j", a, w); xp.einsum("i", a)
        xp.einsum("ij->k", a); xp.einsum("ii", a); xp.einsum("i...->i", a); xp.squeeze(a, 0)
        xp.split(a, 2); xp.broadcast_to(a, (6,)); xp.repeat(v, k[:6]); xp.repeat(v, n)
        xp.pad(a, -1); xp.pad(e, 1, "edge"); xp.pad(a, 1, "other"); xp.diff(a, -1); xp.diagonal(v)
        xp.diagonal(a, 0, 1, 1); xp.nanargmin(a * np.nan); xp.max(a, where=m); xp.sum(v, where=m)
        xp.interp(a, v, w); xp.reshape(a.T, -1, copy=False); xp.moveaxis(c, 0, 3)
        xp.nonzero(a[0, 0]); xp.lib.stride_tricks.sliding_window_view(v, 7); xp.sqrt.reduce(a)
        xp.cov(c); xp.linalg.norm(c, 2); xp.add(a, 1, out=v * 1, where=m)
        xp.matmul(a, v, out=v * 1); xp.maximum.reduce(e); xp.cumsum(a, 2); xp.sort(a, 2)
        xp.cumulative_sum(a); xp.cumsum(a, 0, out=v * 1); xp.sort(a, kind="any"); xp.sort(a[0, 0])
        xp.quantile(a, 1.5); xp.percentile(a, [-1]); xp.quantile(a, np.nan); xp.median(a, (0, 0))
        xp.quantile(a, 0.5, method="any"); xp.bincount(k); xp.bincount(u); xp.bincount(n, v)
        xp.bincount(n, minlength=-1); xp.histogram(a, 0); xp.histogram(a, [1, 0]); xp.histogram(s)
        xp.histogram(a, 3, (2, 1)); xp.histogram(a, weights=v); xp.histogram(a, "any")
        xp.histogram2d(v, w); xp.digitize(a, [0, 2, 1]); xp.searchsorted(v, a, "middle")
        xp.searchsorted(a, v); xp.diag(c); xp.unravel_index(n, 4); xp.gradient(a[:1])
        xp.convolve(a, v); xp.cross(a, a); xp.select([m], [a, a]); xp.array_split(a, 0)
    """,
    TypeError: """
        xp.sum(a, where=i); xp.average(a, weights=v); xp.repeat(v, w[:6]); xp.pad(a, 1.5)
        xp.add(a, 1, out=i * 1, where=m); xp.roll(a, 1, colour=2); xp.bitwise_or.reduce(a)
        xp.vstack([a, i], casting="no"); a.astype("f4", casting="safe"); round(a)
        xp.modf(z); xp.matmul(a, v, out=n * 1); xp.round(m, 1); a << 1; xp.bincount(w)
        xp.histogram(a, 2.5); xp.quantile(z, 0.5); xp.digitize(z, v); xp.bitwise_or.accumulate(a)
        xp.copyto(i * 1, a); xp.select([i], [a])
        xp.add.accumulate(a[0, 0]); xp.histogram(a, "auto", weights=a)
    """,
    ZeroDivisionError: "xp.average(a, weights=a * 0)",
}

MADE = calls_in("""
arange(7); arange(2, 30, 4); arange(0.1, 3, 0.1); arange(5, -5, -3, "i1"); arange(3, 1)
arange(0, 1, 0.01, "f4"); arange(-0.0, 9, 0.3, "f2"); arange(2**62, 2**62 + 5)
arange(np.float32(4)); arange(0, 5, 1.5, int); arange(2, dtype=bool); arange(9, dtype="c8")
arange(stop=4); arange(0, 1e-320, 1e9); linspace(0, 1); linspace(2, -7, 11, False)
linspace(0, 5e-324, 9); linspace(1, 2, 1); linspace(1, 2, 0); linspace(-9, 9, 7, dtype=int)
linspace([0, 1], [[2], [5]], 6, axis=-1); linspace(np.float32(0.1), 3, 9); linspace(0, 1 + 2j, 5)
eye(5); eye(6, 4, -2, "?"); eye(0); eye(3, k=10**30 % 97); identity(7, "i1")
array([[1, 2], [3, 4]], "f4", ndmin=3); indices((3, 5), "i2"); ascontiguousarray([1, 2], "f4")
triu_indices(5, 1); tril_indices(4, -1, 7); indices((3,), sparse=True)
""")
