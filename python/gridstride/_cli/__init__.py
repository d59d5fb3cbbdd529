"""The commands of `python -m gridstride`."""
