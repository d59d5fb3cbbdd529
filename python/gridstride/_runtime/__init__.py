"""Devices, settings, errors and help: the part of the package that knows nothing of arrays."""
