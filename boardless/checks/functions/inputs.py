"""The inputs of a function that is compared with a reference, by the names of its parameters."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from boardless.calls import types
from boardless.calls.compounds import Array, Struct, innermost
from boardless.calls.types import Pointer, Prototype, Type, is_output
from boardless.checks.checker import random_array
from boardless.data.inputs import Row
from boardless.data.references import Reference
from boardless.util.errors import InputError
from boardless.values import Request

LENGTH = re.compile(r"(?i)n|(\w*_)?(len|length|size|count)|n(um)?_?(\w*s)|blocksize|num")
LONGEST_RANDOM, LARGEST_RANDOM = 32, 1000  # an array's length; an integer of 32 or 64 bits
Named = dict[str, Any]


class Inputs:
    """`taken` are the C parameters that stand for those of the reference's `function`."""

    def __init__(
        self, prototype: Prototype, reference: Reference, function: str, declared: Mapping[str, int]
    ) -> None:
        """`declared` has the lengths that the source gives to array parameters."""
        self._declared = declared
        self._prototype, self._reference, self._function = prototype, reference, function
        self._types = prototype.parameters
        self.taken = self._match(inspect.signature(reference.names[function]).parameters)
        integers = [name for name, kind in self._types.items() if type(kind) is types.Integer]
        lengths = [name for name in integers if LENGTH.fullmatch(name)]
        has_arrays = any(isinstance(kind, Pointer) for kind in self._types.values())
        self._length = lengths[0] if has_arrays and len(lengths) == 1 else None

    def random(self, count: int, seed: int) -> Iterator[tuple[str, Named]]:
        rng = np.random.default_rng(seed)
        for number in range(1, count + 1):
            named = self._stated(rng) or self._drawn(rng)
            yield f"random input {number} (seed {seed})", self._completed(named)

    def from_rows(self, rows: Sequence[Any], seed: int) -> Iterator[tuple[str, Named]]:
        """What the file lacks, such as weights, comes from `random_input`."""
        rng = np.random.default_rng(seed)
        for row in rows:
            named = self._stated(rng)
            if isinstance(row, Row):
                yield row.label, self._completed(named | self._spread(row, named))
            else:
                given = {name: self._fitted(name, each, named) for name, each in row.items()}
                yield next(iter(row.values())).label, self._completed(named | given)

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{problem}\n  {self._prototype.text}")

    def _match(self, parameters: Mapping[str, inspect.Parameter]) -> list[str]:
        """By name; or else in order, where the outputs and then the length may be left out."""
        names = [name for name, each in parameters.items() if each.default is each.empty]
        if all(name in self._types for name in names):
            return names
        inputs = [name for name, kind in self._types.items() if not is_output(kind)]
        every = list(self._types)
        for choice in (every, inputs):
            for each in (choice, [name for name in choice if not LENGTH.fullmatch(name)]):
                if len(each) == len(names):
                    return each
        raise self.refusal(
            f"{self._function}() of {self._reference.path} takes {', '.join(names)}. Name its "
            "parameters as the firmware does:"
        )

    def _stated(self, rng: np.random.Generator) -> Named:
        reference = self._reference
        if not reference.defines("random_input"):
            return {}
        wants_name = reference.count_arrays("random_input") > 1
        arguments = (rng, self._function) if wants_name else (rng,)
        given = reference.call("random_input", *arguments)
        if not isinstance(given, Mapping):
            values = given if isinstance(given, tuple) else (given,)
            given = dict(zip(self.taken, values, strict=False))
        return {name: self._typed(name, value) for name, value in given.items()}

    def _drawn(self, rng: np.random.Generator) -> Named:
        length = int(rng.integers(1, LONGEST_RANDOM, endpoint=True))
        named = {}
        for name, kind in self._types.items():
            if name == self._length:
                named[name] = length
            elif not isinstance(kind, Pointer):
                named[name] = self._draw(name, kind, rng)
            elif name in self.taken and isinstance(kind.target, Struct):
                named[name] = self._draw(name, kind.target, rng)
            elif name in self.taken:
                count = length if self._length else self._declared.get(name)
                array = Array(kind.target, count) if count else types.VOID
                named[name] = self._draw(name, array, rng)
        return named

    def _draw(self, name: str, kind: Type, rng: np.random.Generator) -> Any:
        if isinstance(kind, Struct):
            return {key: self._draw(name, each.type, rng) for key, each in kind.fields.items()}
        element, shape = innermost(kind), getattr(kind, "shape", ())
        if isinstance(element, types.Enum | types.Boolean):
            choices = list(element.members.values()) if isinstance(element, types.Enum) else [0, 1]
            drawn = np.asarray(rng.choice(choices, shape), element.dtype)
        elif isinstance(element, types.Integer) and element.size >= types.POINTER_BYTES:
            least = -LARGEST_RANDOM if element.is_signed else 0
            drawn = np.asarray(rng.integers(least, LARGEST_RANDOM, shape), element.dtype)
        elif isinstance(element, types.Integer | types.Float) and all(shape):
            drawn = random_array(Request(name, element.dtype, shape), rng).astype(element.dtype)
        else:
            raise self._lacking(f"The size of {name} is not known")
        return _plain(drawn)

    def _lacking(self, problem: str) -> InputError:
        names = ", ".join(f'"{name}": ...' for name in self._types if self._is_input(name))
        return self.refusal(
            f"{problem}. In {self._reference.path}, define random_input(rng), and have it return "
            f"{{{names}}}."
        )

    def _is_input(self, name: str) -> bool:
        return name in self.taken or not is_output(self._types[name])

    def _completed(self, named: Named) -> Named:
        arrays = [value for value in named.values() if isinstance(value, np.ndarray)]
        if self._length and len(lengths := {len(each) for each in arrays}) == 1:
            named = {self._length: lengths.pop()} | named
        for name in self._types:
            if self._is_input(name) and name not in named:
                raise self._lacking(f"Nothing gives {name}")
        return named

    def _kind(self, name: str) -> Type:
        if name not in self._types:
            raise self.refusal(f"An input is called {name!r}, and no parameter is:")
        return self._types[name]

    def _dtype(self, name: str) -> np.dtype[Any] | None:
        kind = self._kind(name)
        element = innermost(kind.target) if isinstance(kind, Pointer) else kind
        return element.dtype if isinstance(element, types.Integer | types.Float) else None

    def _typed(self, name: str, value: Any) -> Any:
        """In the firmware's type, so that the reference sees the same numbers."""
        dtype = self._dtype(name)
        is_address = isinstance(self._kind(name), Pointer) and isinstance(value, int | None)
        if dtype is None or is_address or isinstance(value, str | bytes):
            return value
        return _plain(Request(name, dtype, np.shape(value)).convert(value))

    def _fitted(self, name: str, row: Row, stated: Named) -> Any:
        shape = np.shape(stated[name]) if name in stated else row.shape
        if (dtype := self._dtype(name)) is None or shape is None:
            raise self._lacking(f"The type and shape of {name} are not known")
        shape = (shape or (1,)) if isinstance(self._kind(name), Pointer) else ()
        return _plain(row(Request(name, dtype, shape)))

    def _spread(self, row: Row, stated: Named) -> Named:
        """A row is the one array that is not stated, or has a column for each number."""
        wanted = [name for name in self.taken if name != self._length]
        wanted = [name for name in wanted if name not in stated] or wanted
        if len(wanted) == 1:
            return {wanted[0]: self._fitted(wanted[0], row, stated)}
        if any(isinstance(self._types[name], Pointer) for name in wanted):
            raise self.refusal(f"Give a .npz file with these arrays: {', '.join(wanted)}.")
        numbers = row(Request(", ".join(wanted), np.dtype(float), (len(wanted),)))
        return {name: self._typed(name, each) for name, each in zip(wanted, numbers, strict=True)}


def _plain(array: Any) -> Any:
    """A single integer is Python's own, which does not overflow in the reference."""
    if array.ndim:
        return array
    return array[()] if array.dtype.kind == "f" else array.item()
