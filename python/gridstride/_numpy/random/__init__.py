"""The classes of gridstride.random. Generator gets its methods from a class in each module."""
