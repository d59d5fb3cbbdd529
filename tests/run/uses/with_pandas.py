import numpy as np
import pandas as pd
from support.large import large

v = large(2000)
table = pd.DataFrame({"a": v * 2, "b": v % 3})
table["c"] = v + 1
table.loc[v > 16, "c"] = 0
table["a"] += v
table.index = v * 10
print(table[v < 2].head(2), table.groupby(v % 2).sum(), pd.cut(v * 2, 3)[:2])
print((table.a * v).sum(), (v * table.a).sum(), (table.a > v).all(), (table.values * 2).sum())
print(table.apply(lambda column: np.sqrt(column.to_numpy()) * 0 + v).sum())
kept = pd.Series(v, copy=False)
v += 1
kept.iloc[0] = 50
print(kept.sum(), v.sum())
