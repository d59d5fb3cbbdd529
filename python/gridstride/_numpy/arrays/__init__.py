"""The functions that make, reshape, join and index arrays."""
