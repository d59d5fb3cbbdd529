"""`vectorize`: turns a Python function of numbers into elementwise operations.

The function is called with an Element for each argument, which stands for all of that array's
elements at once. Where it needs a bool, it is given one, and is later called again to get the
other. So each path through it is followed once, and `where` picks each element's result from the
path that the element would have taken.

Python's numbers differ from NumPy's at the edges: its integers do not wrap, and it raises errors
where NumPy gives NaN. The elements that meet such an edge are computed by the function itself.

| Module | Job |
|---|---|
| function.py | Follows all paths, and combines their results |
| element.py | Python's arithmetic on Elements, and its edges |
| namespace.py | Gives the function a `math`, `float` and so on that take Elements |
"""
