"""Fits a model of an epidemic, with SciPy calling back. Arguments: days, fits."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit

days, fits = map(int, sys.argv[1:])


def rates(t, state, beta, gamma):
    s, i, _ = state
    return np.array([-beta * s * i, beta * s * i - gamma * i, gamma * i])


def infected(t, beta, gamma):
    span = t[0], t[-1]
    return solve_ivp(rates, span, [0.999, 0.001, 0], t_eval=t, args=(beta, gamma), rtol=1e-7).y[1]


rng, t = np.random.default_rng(2), np.arange(float(days))
truth = infected(t, 0.4, 0.1)
found = [
    curve_fit(infected, t, truth + rng.normal(0, 0.005, days), [0.3, 0.15])[0] for _ in range(fits)
]
print("beta and gamma", np.mean(found, axis=0).round(3))
plt.plot(t, truth, t, infected(t, *found[0]))
plt.savefig("fit.png")
