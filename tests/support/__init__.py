"""Helpers that the tests share.

This file imports nothing: conftest.py chooses which build of gridstride is loaded, and child
processes start faster without pytest and Hypothesis.
"""
