import h5py
import numpy as np
from support.large import large

x = large()
with h5py.File("data.h5", "w") as file:
    file["x"] = x * 2
    file["x"][:100] = x[:100] + 1
    file.attrs["row"] = x[0] * 3
    into = np.zeros(x.shape)
    file["x"].read_direct(into)
    print((file["x"][...] - into * 2).sum(), file["x"][x[:, 0] > 9].sum(), file.attrs["row"][5])
