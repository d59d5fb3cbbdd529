"""Runs a script or a notebook as one fused call. csrc/binding/script/script.h tells how.

A script should start quickly, so only makers.py imports the rest of the package.
"""
