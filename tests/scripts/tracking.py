"""Kalman filters for many targets at once."""

import numpy as np

np.random.seed(1)
targets, dt = 300, 0.5
step = np.block([[np.eye(2), dt * np.eye(2)], [np.zeros((2, 2)), np.eye(2)]])
sees, noise = np.eye(2, 4), 0.04 * np.eye(2)
truth = np.random.multivariate_normal(np.zeros(4), np.eye(4), targets)
state, covariance = np.zeros((targets, 4)), np.tile(np.eye(4), (targets, 1, 1))

for _ in range(6):
    truth, state = truth @ step.T, state @ step.T
    covariance = step @ covariance @ step.T
    innovation = truth @ sees.T + 0.2 * np.random.randn(targets, 2) - state @ sees.T
    gain = covariance @ sees.T @ np.linalg.inv(sees @ covariance @ sees.T + noise)
    state += (gain @ innovation[..., None])[..., 0]
    covariance = (np.eye(4) - gain @ sees) @ covariance

whitened = np.linalg.solve(np.linalg.cholesky(covariance), (state - truth)[..., None])
results = covariance[0], np.linalg.slogdet(covariance).logabsdet, abs(whitened.var() - 1) < 0.25
