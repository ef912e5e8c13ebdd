"""Ends the processes that other people's code starts, once ours has ended, even by kill -9.

They inherit a mark in their environment, wherever they move in the process tree. A shell waits for
our end, and then kills each process that has the mark.
"""

import contextlib
import ctypes
import functools
import os
import signal
import threading
import uuid
from collections.abc import Iterator

from boardless.util.processes import after_our_end

PR_SET_PDEATHSIG = 1
_MARK = f"BOARDLESS_RUN_{uuid.uuid4().hex}"
# A later round finds what was started during the one before.
_GUARD = """for round in 1 2 3 4 5; do
    found=$(grep -lszx "$1=1" /proc/[0-9]*/environ | cut -d/ -f3)
    [ "$found" ] || break
    kill -KILL $found
done"""
_lock = threading.Lock()
_threads: list[int] = []  # each that is inside `descendants_tied`, once for each time


@contextlib.contextmanager
def descendants_tied() -> Iterator[None]:
    """Whatever is started in this block, and whatever that starts, cannot outlive this process."""
    with _lock:
        _start_guard()
        _threads.append(threading.get_ident())
        os.environ[_MARK] = "1"
    try:
        yield
    finally:
        with _lock:
            _threads.remove(threading.get_ident())
            if not _threads:
                os.environ.pop(_MARK, None)


@functools.cache
def _start_guard() -> None:
    held = [after_our_end(_GUARD, _MARK)]

    def after_fork() -> None:
        """A fork would keep the pipe open, and /proc does not show its mark."""
        if held:
            os.close(held.pop())
        if threading.get_ident() in _threads:
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

    os.register_at_fork(after_in_child=after_fork)
