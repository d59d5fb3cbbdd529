"""The potential between two plates, by loops over elements. Arguments: side, sweeps."""

import sys

import numpy as np

n, sweeps = map(int, sys.argv[1:])
potential = np.zeros((n, n))
is_fixed = np.zeros((n, n), bool)
for column, volts in (n // 3, 1), (2 * n // 3, -1):
    potential[n // 4 : -n // 4, column] = volts
    is_fixed[n // 4 : -n // 4, column] = True

for _ in range(sweeps):
    change = 0.0
    for i in range(1, n - 1):
        for j in range(1, n - 1):
            if not is_fixed[i, j]:
                around = potential[i + 1, j] + potential[i - 1, j]
                new = (around + potential[i, j + 1] + potential[i, j - 1]) / 4
                change = max(change, abs(new - potential[i, j]))
                potential[i, j] = new

print("last change", change, "strongest field", np.hypot(*np.gradient(potential)).max())
np.savetxt("potential.txt", potential, "%.5f")
