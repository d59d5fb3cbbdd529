"""For child processes, which start faster without pytest."""


def raises(kind, function, *args, **kwargs):
    """Returns the exception, which must be of this kind."""
    try:
        function(*args, **kwargs)
    except kind as error:
        return error
    raise AssertionError(f"{function} did not raise {kind.__name__}")
