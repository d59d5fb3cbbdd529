from astropy import units
from astropy.io import fits
from support.large import large

x = large()
length = (x * 2) * units.km
print((units.m * x + length).sum(), (length / x).max())
fits.writeto("x.fits", x + 1, overwrite=True)
with fits.open("x.fits", mode="update") as file:
    file[0].data[1:] *= x[1:]
print((fits.getdata("x.fits") * 2).sum())
