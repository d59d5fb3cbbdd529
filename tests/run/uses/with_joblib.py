import joblib
import numpy as np
from support.large import large

x = large()
joblib.dump({"x": x * 2}, "x.pkl")
sums = joblib.Parallel(2)(joblib.delayed(lambda k: np.sum(x * k))(k) for k in (1, 2))
print(sums, joblib.load("x.pkl")["x"].sum())
