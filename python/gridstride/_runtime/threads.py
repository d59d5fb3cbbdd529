"""Runs jobs that spend their time outside Python, such as reading and decoding, on all cores."""

import collections
import functools
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from .. import _core

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

MAX_THREADS = 32
WORKING_BYTES = 384 << 20  # that all the jobs which have begun may hold together


@functools.cache
def _pool(threads: int, process: int) -> "ThreadPoolExecutor":
    """A forked process needs a pool of its own."""
    from concurrent.futures import ThreadPoolExecutor  # which is not worth importing at start-up

    return ThreadPoolExecutor(threads, "gridstride")


def run_jobs(jobs: Iterable[Callable[[], object]], bytes_each: int) -> None:
    """Run the jobs, and raise the first error. None is still running when this returns.

    They are taken from the iterable by the caller's thread, only a little ahead of their turn.
    """
    threads = min(_core.build_info()[3], MAX_THREADS)
    ahead = min(2 * threads, WORKING_BYTES // max(bytes_each, 1))
    if threads == 1 or ahead <= 1:
        for job in jobs:
            job()
        return
    begun: collections.deque[Future[object]] = collections.deque()
    try:
        for job in jobs:
            begun.append(_pool(threads, os.getpid()).submit(job))
            if len(begun) >= ahead:
                begun[0].result()
                begun.popleft()
        for future in begun:
            future.result()
    finally:
        for future in [future for future in begun if not future.cancel()]:
            future.exception()
