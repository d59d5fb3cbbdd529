"""Samples the slope and offset of a line, on small arrays. Arguments: points, samples."""

import sys

import numpy as np

points, samples = map(int, sys.argv[1:])
np.random.seed(0)
x = np.linspace(0, 10, points)
y = 2.5 * x - 1 + np.random.normal(0, 0.8, points)


def log_probability(theta):
    residuals = y - (theta[0] * x + theta[1])
    return -0.5 * np.sum(residuals**2) * np.exp(-2 * theta[2]) - points * theta[2]


chain = np.zeros((samples, 3))
theta = np.array([2.0, 0.0, 0.0])
current = log_probability(theta)
for i in range(samples):
    proposal = theta + 0.03 * np.random.randn(3)
    candidate = log_probability(proposal)
    if np.log(np.random.rand()) < candidate - current:
        theta, current = proposal, candidate
    chain[i] = theta

print(np.percentile(chain[samples // 2 :], [16, 50, 84], axis=0).round(4))
np.save("chain.npy", chain)
