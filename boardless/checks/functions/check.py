"""Calls a function on the chip and in Python with the same inputs, and compares what they give."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from boardless.calls.compounds import Struct, innermost
from boardless.calls.signature import RESULT
from boardless.calls.types import Pointer, Prototype, is_output
from boardless.checks.checker import NO_DIGIT, brief
from boardless.checks.comparison import DigitProof, Target, Unchecked, compare
from boardless.checks.functions.declared import declared_lengths
from boardless.checks.functions.inputs import Inputs, Named
from boardless.checks.verifying.numbers import Tolerance
from boardless.data.references import Reference
from boardless.data.sensitivity import Measurable, Sensitivity
from boardless.data.tolerance import coarsest
from boardless.runs.chip import Chip
from boardless.util.errors import FirmwareError, InputError
from boardless.util.progress import progress
from boardless.util.text import counted
from boardless.values import Value

STALE = 0x5A  # each byte of an output before the call, so that one that is not written shows


class FunctionCheck:
    """The reference has a function of the same name, or `predict`. See docs/calls.md."""

    def __init__(
        self,
        chip: Chip,
        function: str,
        reference: Reference,
        tolerance: Tolerance,
        prototype: str = "",
    ) -> None:
        self._chip, self._function, self._text = chip, function, prototype
        self._tolerance, self._path = tolerance, reference.path
        self.prototype: Prototype = chip.act("prototype_of", function, prototype)
        chip.timeless |= {function}
        own = _bare_name(function)
        self._name = own if reference.defines(own) else "predict"
        if not reference.defines(self._name):
            raise InputError(f"The reference {self._path} has no function {own}() or predict().")
        declared = declared_lengths(chip.launch.program, own, prototype)
        self.source = Inputs(self.prototype, reference, self._name, declared)
        self._sensitivity = Sensitivity(reference)
        self.numbers = self.inputs = 0
        self.unchecked: set[str] = set()  # what the function gave, and the reference did not
        self._proof = DigitProof()

    def check(self, rows: Sequence[Any], count: int) -> None:
        """On the rows of a file of inputs, or else on `count` random ones."""
        if count < 1:
            raise InputError(f"The count of inputs must be at least 1, and is {count}.")
        seed, shard = self._chip.launch.settings.seed, self._chip.launch.settings.shard
        inputs = self.source.from_rows(rows, seed) if rows else self.source.random(count, seed)
        numbers = range(len(rows) or count)
        if shard:  # all are drawn, so that each input is the one that a whole run has there
            numbers = numbers[shard.rows_of(len(numbers))]
            inputs = islice(inputs, numbers.start, None, numbers.step)
        for _, (label, named) in zip(progress(numbers, "input"), inputs, strict=True):
            self._check_one(named, label)
        if not self.numbers:
            raise InputError(f"Nothing was compared: {self._name}() of {self._path} gives nothing.")
        if self._proof.is_lacking:
            raise self._chip.failure(NO_DIGIT)

    def prepare(self, named: Named) -> tuple[Named, list[Measurable]]:
        """The arguments for the chip, with room for each output, and what is expected."""
        taken = [copy.deepcopy(named[name]) for name in self.source.taken]
        given = self._sensitivity.expectations(self._name, taken, {})
        expected = [each for one in given for each in self._flattened(one)]
        arguments = {}
        for name, kind in self.prototype.parameters.items():
            own = [each for each in expected if each.name == name]
            arguments[name] = copy.deepcopy(named[name]) if name in named else None
            if name not in named:
                assert isinstance(kind, Pointer)
                arguments[name] = self._room(name, kind, own)
        return arguments, expected

    def _check_one(self, named: Named, label: str) -> None:
        arguments, expected = self.prepare(named)
        shown = ", ".join(f"{name} = {_shown(value)}" for name, value in named.items())
        context = f"On {label}: {shown}" if shown else f"On {label}"
        try:
            result = self._chip.call(self._function, *arguments.values(), prototype=self._text)
        except FirmwareError as error:
            problem, hint, command = str(error).rpartition("To debug:")
            raise FirmwareError(f"{problem}{context}\n{hint}{command}") from None
        dtypes = (
            each.dtype for each in named.values() if isinstance(each, np.ndarray | np.generic)
        )
        precision = coarsest(self._tolerance.precision, *dtypes)
        for each in expected:
            actual = self._actual(each.name or "", {**arguments, RESULT: result})
            if wrong := self._problem(each, actual, precision, context):
                raise self._chip.failure_of_last_call(f"{self._function}: {wrong}\n{context}")
        compared = {str(each.name).partition(".")[0] for each in expected}
        changed = [name for name in named if not _is_same(arguments[name], named[name])]
        self.unchecked |= {*changed, *([RESULT] if result is not None else [])} - compared
        self.inputs += 1

    def _flattened(self, given: Measurable) -> Iterator[Measurable]:
        """Each with its path, such as `the result.x` or `y`."""
        name, result = given.name, self.prototype.result
        if given.value is None:
            return
        if name is None:
            name = self._only_output()
        elif name == "return":
            name = RESULT
        elif name not in self.prototype.parameters and name in getattr(result, "fields", ()):
            name = f"{RESULT}.{name}"
        if isinstance(given.value, Mapping):
            for key, value in given.value.items():
                yield from self._flattened(Measurable(f"{name}.{key}", value, _unmeasured))
        else:
            yield given._replace(name=name)

    def _only_output(self) -> str:
        """What a reference means by a value without a name."""
        outputs = [name for name, kind in self.prototype.parameters.items() if is_output(kind)]
        pure = [name for name in outputs if name not in self.source.taken]
        if len(pure) == 1 or (not self.prototype.result.size and len(outputs) == 1):
            return (pure or outputs)[0]
        if self.prototype.result.size and not pure:
            return RESULT
        raise self._unnamed(pure or outputs)

    def _unnamed(self, outputs: list[str]) -> InputError:
        names = ["return", *outputs] if self.prototype.result.size else outputs
        listed = ", ".join(f'"{name}": ...' for name in names)
        return self.source.refusal(f"{self._name}() of {self._path} must return {{{listed}}}.")

    def _room(self, name: str, kind: Pointer, expected: list[Measurable]) -> Any:
        element = innermost(kind.target)
        if isinstance(element, Struct) and not expected:
            return {}
        if not expected:
            raise self._unnamed([name])
        value = expected[0].value
        array = (
            np.empty(value.shape) if isinstance(value, Unchecked) else Target.of(value, name).array
        )
        if array.dtype.kind == "U":
            return bytearray([STALE]) * (len(str(array).encode()) + 1)
        dtype = element.dtype or array.dtype
        stale = np.full(array.size * dtype.itemsize, STALE if dtype.kind != "b" else 1, np.uint8)
        return stale.view(dtype).reshape(array.shape)

    def _actual(self, path: str, outputs: Named) -> Any:
        value: Any = outputs
        for step in path.split("."):
            if not isinstance(value, Mapping) or value.get(step) is None:
                problem = f"{self._name}() of {self._path} gives {path}, and the firmware does not:"
                raise self.source.refusal(problem)
            value = value[step]
        if isinstance(value, bytearray):
            return value.partition(b"\0")[0].decode(errors="replace")
        return value

    def _problem(
        self, expected: Measurable, actual: Any, precision: Any, context: str
    ) -> str | None:
        name, value = str(expected.name), expected.value
        if isinstance(value, Unchecked):
            return None
        wanted, actual = Target.of(value, name).array, np.asarray(actual)
        if wanted.dtype.kind == "f" and np.isnan(wanted).any():
            raise InputError(
                f"The reference gives NaN for {name}. Have random_input(rng) keep to the inputs "
                f"that the function is meant for.\n{context}"
            )
        if actual.size != wanted.size or actual.dtype.kind == "O":
            raise self.source.refusal(
                f"{self._name}() of {self._path} gives {counted(wanted.size, 'number')} for "
                f"{name}, which is {_shown(actual)}."
            )
        actual, tolerance = actual.reshape(wanted.shape), self._tolerance
        found = compare(
            Value(name, actual), value, tolerance.rtol, tolerance.atol, precision, expected.measure
        )
        self.numbers += actual.size
        self._proof.add(found)
        return found.problem


def _bare_name(function: str) -> str:
    """`step` for `Filter::step(float)` or `step@filter.c`."""
    words = re.findall(r"\w+", re.split(r"[(@]", function)[0])
    return words[-1] if words else ""


def _unmeasured(expected: Any, precision: Any) -> Any:
    return np.zeros(expected.shape)


def _is_same(one: Any, other: Any) -> bool:
    return one.tobytes() == other.tobytes() if isinstance(one, np.ndarray) else True


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name}: {_shown(each)}" for name, each in value.items()) + "}"
    return brief(value) if isinstance(value, np.ndarray) else str(value)
