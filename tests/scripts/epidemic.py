"""Many runs of a stochastic epidemic in three age groups, beside its reproduction number."""

import numpy as np

rng = np.random.default_rng(2)
contacts = np.array([[6.0, 2, 1], [2, 5, 1], [1, 1, 3]]) * 0.1
people, recovery, runs = np.array([3000, 5000, 2000]), 0.4, 200
reproduction = abs(np.linalg.eigvals(contacts / recovery)).max()

infected = rng.poisson(20, (runs, 3))
susceptible = people - infected
for _ in range(12):
    new = rng.binomial(susceptible, -np.expm1(-(infected / people) @ contacts.T))
    infected += new - rng.binomial(infected, recovery)
    susceptible -= new

attack = 1 - susceptible.sum(axis=1) / people.sum()
resampled = rng.choice(attack, (100, runs)).mean(axis=1)
low, high = np.quantile(resampled, [0.025, 0.975], method="median_unbiased")
results = reproduction, np.linalg.matrix_power(contacts, 5), 0.2 < low < attack.mean() < high < 0.6
