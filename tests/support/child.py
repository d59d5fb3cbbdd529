"""Helpers for the code that in_child runs, which starts faster without pytest."""


def raises(kind, function, *args, **kwargs):
    """Calls the function, which must raise an exception of this kind, and returns that."""
    try:
        function(*args, **kwargs)
    except kind as error:
        return error
    raise AssertionError(f"{function} did not raise {kind.__name__}")
