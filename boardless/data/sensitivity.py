"""How far rounding can move each number that a plain NumPy reference gives.

It is measured, by running the reference again with noise in its arithmetic. That takes time, so
nothing is run until a number misses without it.
"""

import contextlib
import functools
import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boardless.data.references import Reference
from boardless.data.reruns import Step
from boardless.data.tolerance import SINGLE, Precision, epsilon
from boardless.util.descendants import descendants_tied
from boardless.util.processes import spawn
from boardless.values import Array

# The noise is this many times a real rounding, and its effect is scaled back. So it shows in
# float32 arrays and in printed digits, and a branch that it flips allows only a part of the jump.
AMPLIFICATION = {"float32": 1 << 8, "float64": 1 << 16}
DEVIATIONS = 8  # the standard deviations that are allowed
MOST_IN_MEMORY = 1 << 20  # bytes of the journal


class Measurable(NamedTuple):
    name: str | None
    value: Any
    measure: Callable[[Array, Precision], Array]  # takes the value as an array


class Reruns:
    """A process with noisy copies of a reference."""

    def __init__(self, path: Path, precision: Precision, as_script: bool = False) -> None:
        command = [sys.executable, "-BPXutf8", "-c", f"import {Step.__module__} as r; r.serve()"]
        pipe = subprocess.PIPE
        with descendants_tied():
            self._process = spawn(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        weakref.finalize(self, _stop, self._process)
        self.is_too_fine = False  # whether the reference itself computes in a coarser type
        self._precision = precision
        self.has_ended = False
        self.position = 0  # in the journal
        size = AMPLIFICATION[precision.name] * epsilon(precision) / 2
        self._send((path, size, precision, as_script))

    def results(self, steps: bytes = b"") -> list[Any]:
        """First that of a copy without noise, then those of the pairs; None where one failed."""
        assert self._process.stdout
        self._send(steps)
        try:
            results, computes_in_float32 = pickle.load(self._process.stdout)
        except EOFError:
            self.has_ended = True
            return [None]
        self.is_too_fine = computes_in_float32 and self._precision != SINGLE
        return list(results)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(BrokenPipeError), process:
        process.kill()


def allowed_error(exact: Array, noisy: Sequence[Array | None], precision: Precision) -> Array:
    """From what pairs of copies gave in place of `exact`."""
    usable = [exact if each is None or each.shape != exact.shape else each for each in noisy]
    if not usable:
        return np.zeros(exact.shape)
    with np.errstate(all="ignore"):
        changes = np.nan_to_num(abs(np.array(usable) - exact), nan=0, posinf=0)
    of_pairs = np.maximum(changes[::2], changes[1::2])
    deviation = np.hypot.reduce(of_pairs) / np.sqrt(len(of_pairs))
    return np.asarray(DEVIATIONS * deviation / AMPLIFICATION[precision.name])


class Sensitivity:
    """Takes a reference's values, and keeps a journal of the calls so that copies can follow."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._journal = tempfile.SpooledTemporaryFile(MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._journal.close)
        self._reruns: dict[Precision, Reruns] = {}
        self._has_state = False  # whether a result was seen to depend on earlier calls

    def expectations(
        self, function: str, arguments: list[Any], chip: Mapping[str, Any]
    ) -> Iterator[Measurable]:
        """As `Reference.expectations`."""
        start = self._journal.seek(0, os.SEEK_END)
        shown = chip if self._reference.looks_at_chip(function) else {}
        known = dict(shown)
        end = self._note(Step(function, arguments, known))
        for name, value in self._reference.expectations(function, arguments, chip):
            yield Measurable(name, value, functools.partial(self._measure, start, end))
            new = {name: array for name, array in shown.items() if known.get(name) is not array}
            known.update(new)
            end = self._note(Step("", [], new))

    def _note(self, step: Step) -> int:
        self._journal.seek(0, os.SEEK_END)
        pickle.dump(step, self._journal)
        return self._journal.tell()

    def _measure(self, start: int, end: int, value: Array, precision: Precision) -> Array:
        """For the step that ends at `end`, of the call that starts at `start`."""
        reruns = self._reruns.get(precision)
        if reruns and reruns.is_too_fine:
            return self._measure(start, end, value, SINGLE)
        if not reruns or reruns.position >= end:
            reruns = self._reruns[precision] = Reruns(self._reference.path, precision)
        first = reruns.position if self._has_state else max(start, reruns.position)
        self._journal.seek(first)
        control, *noisy = reruns.results(self._journal.read(end - first))
        reruns.position = end
        if reruns.is_too_fine:
            return self._measure(start, end, value, SINGLE)
        if isinstance(control, np.ndarray) and np.array_equal(control, value, equal_nan=True):
            return allowed_error(control, noisy, precision)
        # If it does not repeat itself, its spread says nothing of rounding.
        if self._has_state or reruns.has_ended:
            return np.zeros(value.shape)
        self._has_state = True
        self._reruns.clear()
        return self._measure(start, end, value, precision)
