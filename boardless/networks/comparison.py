"""Compares the chip's outputs with what they should be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boardless.data.tolerance import Allowance, mismatches
from boardless.model.tensor import Array


@dataclass(frozen=True)
class Comparison:
    """Each has a row for each input, with the real values of all outputs side by side."""

    expected: Array
    actual: Array
    tolerance: Array

    @classmethod
    def of(
        cls,
        expected: Sequence[Array],
        actual: Sequence[Array],
        rounding: Sequence[Array],
        given: Allowance,
    ) -> "Comparison":
        """`given` is the user's own tolerance, which adds to that for rounding."""
        values = np.hstack(expected)
        return cls(values, np.hstack(actual), np.hstack(rounding) + given.tolerance(values))

    @property
    def errors(self) -> Array:
        with np.errstate(invalid="ignore"):
            errors = abs(self.actual.astype(np.float64) - self.expected)
        return np.where(self.actual == self.expected, 0, errors)

    @property
    def wrong(self) -> Array:
        return mismatches(self.actual, self.expected, self.tolerance)

    @property
    def is_constant(self) -> bool:
        """Whether several inputs should all give the same outputs, as when they saturate."""
        return len(self.expected) > 1 and bool((self.expected == self.expected[0]).all())

    def would_show(self, other: Sequence[Array]) -> bool:
        """Whether a chip that gave these outputs, with its own rounding, would be found wrong."""
        values = np.hstack(other)
        count = len(values)
        return bool(mismatches(values, self.expected[:count], 2 * self.tolerance[:count]).any())

    def difference(self, numbers: Array) -> str:
        """Empty if there is none. `numbers` has each input's place in the whole data set."""
        if not (wrong := self.wrong).any():
            return ""
        row = int(wrong.any(axis=1).argmax())
        at = row, int(np.where(wrong[row], self.errors[row], -1).argmax())
        return (
            f"On input {numbers[row]}, output value {at[1]}: expected {self.expected[at]:.8g} "
            f"(tolerance {self.tolerance[at]:.1e}), actual {self.actual[at]:.8g}.\n"
            f"{wrong.any(axis=1).sum():,} of {len(wrong):,} inputs give a wrong output. "
            f"The largest error is {self.errors.max():.3g}."
        )
