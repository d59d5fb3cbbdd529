"""Readings of weather stations, mostly in pandas and scikit-learn. Arguments: readings, trees."""

import sys

import h5py
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

count, trees = map(int, sys.argv[1:])
rng = np.random.default_rng(9)
day, height = rng.integers(0, 365, count), 100 * rng.integers(0, 30, count)
temperature = 12 - 10 * np.cos(2 * np.pi * day / 365) - 0.0065 * height + rng.normal(0, 2, count)
with h5py.File("readings.h5", "w") as file:
    file["temperature"] = temperature

with h5py.File("readings.h5") as file:
    table = pd.DataFrame({"day": day, "height": height, "temperature": file["temperature"][:]})
table["band"] = pd.cut(height, [-1, 500, 1500, 3000], labels=["low", "middle", "high"])
table["frost"] = np.where(temperature < 0, 1, 0)
summary = table.groupby("band", observed=True)[["temperature", "frost"]].mean().round(4)
print(summary)
summary.to_csv("summary.csv")

features = np.column_stack([day, height])
forest = RandomForestRegressor(trees, max_depth=6, random_state=0).fit(features, temperature)
print(f"error {np.std(forest.predict(features) - table['temperature'].values):.3f}")
