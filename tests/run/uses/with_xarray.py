import numpy as np
import xarray as xr
from support.large import large

x = large()
field = xr.DataArray(x, dims=("y", "x"))
x += 1
field[0, 0] = 40
data = xr.Dataset({"t": (("y", "x"), x * 2)})
data["u"] = field * x
data.t.values = x * 5
print(x.sum(), float(data.u.sum()), (data.t.values * 2).sum(), float(field.where(x > 3).mean()))
print(float(xr.apply_ufunc(lambda a: np.cumsum(a, 0) * 2, field).max()))
