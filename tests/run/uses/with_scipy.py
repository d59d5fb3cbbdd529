import numpy as np
from scipy import integrate, ndimage, optimize, signal, sparse, special, stats
from scipy.sparse.linalg import LinearOperator, cg
from support.large import large

x = large()
out = np.zeros_like(x)
ndimage.uniform_filter(x * 2, 3, output=out)
print((out + 1).sum().round(), signal.fftconvolve(x, x[:3, :3]).max().round(), stats.mode(x[0]))
v = large(2000)
matrix = sparse.diags([v, v[1:] / 99], [0, 1], format="csr")
print((matrix @ (v * 2)).sum().round(), (matrix * v).sum().round(), matrix[v > 16].nnz)
print(cg(LinearOperator((2000, 2000), lambda p: v * p), v * 3)[0].mean().round(3))
print(integrate.solve_ivp(lambda t, y: -v * y, (0, 1), v).y[0, -1].round(3))
print(integrate.odeint(lambda y, t: -np.ones(1000) * y, large(1000), [0, 1])[1, 0].round(3))
print(optimize.curve_fit(lambda x, a: a * np.sqrt(x), v, 3 * v**0.5)[0].round(3))
print(
    optimize.minimize(
        lambda p: (((p - v) ** 2).sum(), 2 * (p - v)), v * 0, jac=True, method="L-BFGS-B"
    )
    .x[:3]
    .round(3),
    special.j0(v).sum().round(6),
)
