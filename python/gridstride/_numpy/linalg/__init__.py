"""The functions of gridstride.linalg."""
