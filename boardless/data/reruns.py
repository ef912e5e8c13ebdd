"""The process in which noisy copies of a reference run. `sensitivity.py` starts it.

Apart from the user's own process, they cannot disturb its state, and can be kept from writing.
"""

import builtins
import io
import os
import pickle
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boardless.data.noise import Noise
from boardless.data.references import Expectation, Reference
from boardless.data.tolerance import Within

PAIRS = 6  # of copies with opposite noise, so that one of each crosses a kink such as ReLU's
PAIRS_IF_SLOW = 2
SLOW = 1.0  # seconds for one copy to answer
# A loop that waits for convergence may never end under noise.
PATIENCE_SECONDS, PATIENCE_FACTOR = 2, 5


class Step(NamedTuple):
    """Takes one more value from a reference."""

    function: str  # to call first; "" goes on with the last call
    arguments: list[Any]
    chip: dict[str, Any]  # the chip's values that are new since the last step


class Overdue(BaseException):
    """Ends the process, and no `except Exception` in a reference stops it."""


class Copy:
    def __init__(self, path: Path, noise: Noise, as_script: bool) -> None:
        self._load = partial(Reference, path, noise=noise, as_script=as_script)
        self._reference: Reference | None = None
        self._chip: dict[str, Any] = {}
        self._values: Iterator[Expectation] = iter(())
        self._generators = random.getstate(), np.random.get_state()

    def run(self, pickled: bytes) -> Any:
        """The value that the last step gives; with no steps, what it prints. None if it fails."""
        random.setstate(self._generators[0])
        np.random.set_state(self._generators[1])
        try:
            self._reference = self._reference or self._load()
            return self._follow(self._reference, io.BytesIO(pickled))
        except Exception:
            return None
        finally:
            self._generators = random.getstate(), np.random.get_state()

    def _follow(self, reference: Reference, steps: io.BytesIO) -> Any:
        value: Any = reference.printed
        while steps.tell() < len(steps.getbuffer()):
            step = pickle.load(steps)
            self._chip.update(step.chip)
            if step.function:
                self._values = reference.expectations(step.function, step.arguments, self._chip)
            _, value = next(self._values, (None, None))
        if isinstance(value, Within):
            value = value.value
        return value if value is None or isinstance(value, str) else np.array(value, np.float64)


def _timed(run: Callable[[bytes], Any], steps: bytes, limit: float = 0) -> tuple[Any, float]:
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        return run(steps), time.process_time() - started
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _results(copies: Sequence[Copy], steps: bytes) -> list[Any]:
    """The first copy has no noise."""
    control, seconds = _timed(copies[0].run, steps)
    results = [control]
    for copy in copies[1:] if control is not None else ():
        result, seconds = _timed(copy.run, steps, PATIENCE_SECONDS + PATIENCE_FACTOR * seconds)
        results.append(result)
        if seconds > SLOW and len(results) == 1 + 2 * PAIRS_IF_SLOW:
            break
    return results


def _discard_writes() -> None:
    """A reference may save its weights, and noisy ones must not replace them."""
    real_open = io.open

    def discarding(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        is_written = not isinstance(file, int) and set(mode) & set("wax+")
        if is_written:
            file, mode = os.devnull, mode.replace("x", "w")
        return real_open(file, mode, *arguments, **options)

    builtins.open = io.open = discarding


def serve() -> None:
    """Reads the set-up and then batches of steps from stdin, and answers each on stdout."""

    def give_up(*_: object) -> None:
        raise Overdue

    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout):
        os.dup2(nothing, stream.fileno())
    signal.signal(signal.SIGPROF, give_up)
    np.seterr(all="ignore")
    _discard_writes()

    path, size, precision, as_script = pickle.load(requests)
    sys.argv = [str(path)]
    noises = [Noise(sign * size, seed, precision) for seed in range(PAIRS) for sign in (1, -1)]
    silence = Noise(0, 0, precision)
    copies = [Copy(path, noise, as_script) for noise in [silence, *noises]]
    while requests.peek():
        results = _results(copies, pickle.load(requests))
        if len(results) > 1:
            del copies[len(results) :]  # the others have fallen behind
        pickle.dump((results, silence.has_seen_float32), replies)
        replies.flush()
