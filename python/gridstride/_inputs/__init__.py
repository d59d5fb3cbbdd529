"""Turns what users pass into operands: other libraries' arrays, masks, units and files."""
