"""Elementwise functions, calculus, products and polynomials."""
