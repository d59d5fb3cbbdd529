"""The public functions, a module for each chapter of NumPy's manual."""
