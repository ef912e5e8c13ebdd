"""Compares a chip's named values with a Python reference."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from boardless.checks.comparison import Comparison, DigitProof, Unchecked, compare
from boardless.checks.samples import sample_arguments
from boardless.data.references import Reference
from boardless.data.sensitivity import Measurable, Sensitivity
from boardless.data.tolerance import DOUBLE, Precision
from boardless.runs.chip import Chip
from boardless.runs.conversation import Inputs, Repeated
from boardless.runs.replay import explain_value
from boardless.util.errors import InputError
from boardless.values import Array, Request, Value, describe

MOST_KEPT = 2000
RANDOM_INPUTS = 10  # for a `predict` that is given no others
NO_DIGIT = (
    "No digit was proved: each expected number that is not 0 is about as small as its tolerance."
)


class Checker:
    """Every check raises `FirmwareError` at the first value that is wrong, missing or extra."""

    def __init__(
        self,
        chip: Chip,
        reference: Reference | Path | str,
        rtol: float = 0,
        atol: float = 0,
        *,
        precision: Precision = DOUBLE,
    ) -> None:
        self.chip, self.rtol, self.atol = chip, rtol, atol
        self._precision = precision  # see `compare`
        if not isinstance(reference, Reference):
            from_root = chip.launch.project.locate(reference)
            reference = Reference(reference if Path(reference).exists() else from_root)
        self.reference = reference
        self.comparisons: list[Comparison] = []  # the first ones, and any that failed
        self.numbers = 0  # compared so far
        self.inputs = 0  # checked so far
        self._sensitivity = Sensitivity(reference)
        self._proof = DigitProof()
        self._latest: dict[str, Array] = {}
        self._started = False

    def check_start(self) -> None:
        """All that it prints before it first asks for input, against `expected()`."""
        if not self._started:
            self._started = True
            asks_at_once = (
                "expected" not in self.reference.names and "predict" in self.reference.names
            )
            samples = sample_arguments(self.chip, self.reference)
            expected = self._sensitivity.expectations("expected", samples, self._latest)
            self._check([] if asks_at_once else expected, "")

    def check_input(self, inputs: Inputs, label: str = "the input") -> None:
        """Send one input, and compare the reply with `predict(...)`."""
        self.check_start()
        self.chip.send(inputs)
        arguments = list(self.chip.inputs.values())
        shown = ", ".join(f"{name} = {brief(a)}" for name, a in self.chip.inputs.items())
        expected = self._sensitivity.expectations("predict", arguments, self._latest)
        if not self._check(expected, f"\nOn {label}: {shown}"):
            raise self.chip.failure(f"Nothing was compared for {label}.")
        self.inputs += 1

    def check_random_inputs(self, count: int) -> None:
        self.check_start()
        for label, inputs in random_inputs(self.chip, self.reference, count):
            self.check_input(inputs, label)

    def check_end(self) -> None:
        """It ends with no more values, after `predict` was exercised and a digit was proved."""
        self.check_start()
        if needs_inputs(self.chip, self.reference):
            self.check_random_inputs(RANDOM_INPUTS)
        if extra := self.chip.finish():
            raise self.chip.failure(f"An extra value came at the end: {summary(extra[0])}")
        if not self.numbers:
            raise self.chip.failure(
                f"Nothing was compared: {self.reference.path} expects no value."
            )
        self._require_proof()

    def conclude(self) -> None:
        """For a test that stops early: `predict` is exercised if the chip waits for input."""
        if self._started and self.chip.request and needs_inputs(self.chip, self.reference):
            self.check_random_inputs(RANDOM_INPUTS)
        self._require_proof()

    def _require_proof(self) -> None:
        if self._proof.is_lacking:
            raise self.chip.failure(NO_DIGIT)

    def _check(self, expectations: Iterable[Measurable], context: str) -> int:
        before, printed = self.numbers, self.chip.next_values()
        for expected in expectations:
            value = next(printed, None)
            if value is None:
                raise self.chip.stopped(
                    f"The value {expected.name or 'in reply'} is missing.{context}"
                )
            if problem := self._problem(value, expected):
                raise explain_value(self.chip, problem + context)
            self._latest[value.name] = value.array
        if extra := next(printed, None):
            raise explain_value(self.chip, f"An extra value came: {summary(extra)}{context}")
        return self.numbers - before

    def _problem(self, value: Value, measurable: Measurable) -> str | None:
        name, expected, measure = measurable
        if name not in (None, value.name):
            return f"The value {name} is missing: in its place came {summary(value)}"
        if isinstance(expected, Unchecked):
            if value.array.shape != expected.shape:
                return f"{value.name} should have the shape {expected.shape}: {summary(value)}"
            has_nan = value.array.dtype.kind == "f" and np.isnan(value.array).any()
            return f"{value.name} holds a NaN" if has_nan else None
        comparison = compare(value, expected, self.rtol, self.atol, self._precision, measure)
        self._proof.add(comparison)
        self.numbers += value.array.size
        self.chip.was_checked |= self.numbers > 0
        if comparison.problem or len(self.comparisons) < MOST_KEPT:
            self.comparisons.append(comparison)
        return comparison.problem


def needs_inputs(chip: Chip, reference: Reference) -> bool:
    """Whether `predict` is yet to be exercised, once the chip has printed all that comes first."""
    if chip.inputs or not reference.defines("predict"):
        return False
    is_helper = reference.defines("expected") and reference.calls_itself("predict")
    return bool(chip.request) or not is_helper


def random_inputs(chip: Chip, reference: Reference, count: int) -> Iterator[tuple[str, Inputs]]:
    """Each with its label: from the reference's `random_input(rng)`, or else `random_array`."""
    if count < 1:
        raise InputError(f"The count of inputs must be at least 1, and is {count}.")
    seed = chip.launch.settings.seed
    rng = np.random.default_rng(seed)
    for number in chip.counted(range(1, count + 1)):
        if reference.defines("random_input"):
            inputs = reference.call("random_input", rng)
        else:
            inputs = Repeated(partial(random_array, rng=rng), reference.count_arrays("predict"))
        yield f"random input {number} (seed {seed})", inputs


def random_array(request: Request, rng: np.random.Generator) -> Array:
    """Floats from -1 to 1; integers over their whole range."""
    if request.dtype.kind == "f":
        return np.asarray(rng.uniform(-1, 1, request.shape))
    limits = np.iinfo(request.dtype)
    return np.asarray(rng.integers(limits.min, limits.max, request.shape, endpoint=True))


def summary(value: Value) -> str:
    return f"{value.name}: {describe(value.array.dtype, value.array.shape)} = {brief(value.array)}"


def brief(array: Array) -> str:
    return str(array.tolist()) if array.size <= 8 else f"{array.ravel()[:6].tolist()} and more"
