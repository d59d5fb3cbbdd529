"""A portfolio of least variance, its risk under heavy tails, and a fee that depends on the gain."""

import math

import numpy as np

np.random.seed(3)
assets = 24
volatility = np.logspace(-2, -1.3, assets)
correlation = np.fromfunction(lambda i, j: 0.7 ** abs(i - j), (assets, assets))
covariance = correlation * np.outer(volatility, volatility)
weights = np.linalg.pinv(covariance, hermitian=True).sum(axis=1)
weights /= weights.sum()
q, r = np.linalg.qr(np.vander(np.linspace(-1, 1, assets), 3))

shocks = np.random.standard_t(5, (1500, assets)) * math.sqrt(3 / 5)
gains = shocks @ np.linalg.cholesky(covariance).T @ weights
deviation = np.sqrt(np.linalg.multi_dot([weights, covariance, weights]))


@np.vectorize
def fee(gain):
    if gain <= 0:
        return 0.0
    return min(0.2 * gain, 0.005 * math.log1p(100 * gain))


results = (
    weights,
    q @ (q.T @ weights),
    fee(volatility - 0.02),
    abs(gains.std() / deviation - 1) < 0.15,
)
