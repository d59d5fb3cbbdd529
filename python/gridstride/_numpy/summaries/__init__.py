"""Reductions, statistics, scans, sorts and sets."""
