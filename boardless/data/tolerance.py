"""The one rule for when a number is close enough to the expected one.

A caller fills in an `Allowance` to say where its tolerance comes from, and `is_close` or
`mismatches` decides. Single numbers stay Python's own, so that large integers compare exactly.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from boardless.util.errors import InputError
from boardless.values import Array

Numbers = Any  # one Python number, or an array with one for each element
Precision = np.dtype[Any]  # the type in which a result was computed
SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)

# The relative error allowed to a computation whose steps are unknown, in epsilons of its type.
UNKNOWN_ARITHMETIC_EPSILONS = 64
EXACT_INTEGERS = 2**53  # a float64 holds each one below this
MOST_PROVING_ERROR = 0.55  # relative; the single digit of 0.1 leaves just over a half open


@dataclass(frozen=True, slots=True)
class Allowance:
    """The reasons why a right result may differ from the expected one. They add up."""

    arithmetic: Numbers = 0  # a bound on the rounding error of the computation
    last_digit: float = 0  # what the last digit is worth, if the number was rounded to be written
    rtol: float = 0  # the user's relative tolerance
    atol: float = 0  # the user's absolute tolerance

    def tolerance(self, expected: Numbers) -> Numbers:
        """The largest difference from `expected` that is accepted."""
        return self.last_digit / 2 + self.arithmetic + self.atol + self.rtol * abs(expected)


@dataclass(frozen=True)
class Within:
    """A reference's value with a tolerance of its own, which adds to the usual one."""

    value: Any
    rtol: float = 0
    atol: float = 0

    def __post_init__(self) -> None:
        check_tolerances(self.rtol, self.atol)


def check_tolerances(rtol: float, atol: float) -> None:
    if not (0 <= rtol < 1 and 0 <= atol < math.inf):
        raise InputError("rtol must be from 0 to below 1, and atol a finite number from 0 up.")


def is_close(actual: Numbers, expected: Numbers, tolerance: Numbers) -> Any:
    """Whether they are equal, or differ by no more than a finite tolerance.

    So a NaN matches nothing, and an infinity matches only itself.
    """
    is_within = (abs(actual - expected) <= tolerance) & (tolerance < math.inf)
    return (actual == expected) | is_within


def mismatches(actual: Array, expected: Array, tolerance: Numbers) -> Array:
    """True for each element that is not close. The arrays may be of any real types."""
    if actual.dtype == expected.dtype and np.array_equal(actual, expected):
        return np.zeros(actual.shape, bool)
    kind = object if _are_long_integers(actual, expected) else np.float64
    with np.errstate(invalid="ignore", over="ignore"):
        close = is_close(actual.astype(kind), expected.astype(kind), tolerance)
    return np.asarray(np.logical_not(close))


def _are_long_integers(*arrays: Array) -> bool:
    """Whether they are all integers, and a float64 would round some."""
    if not all(array.dtype.kind in "iu" for array in arrays):
        return False
    wide = (array for array in arrays if array.dtype.itemsize > 4)
    return any((abs(array.astype(np.float64)) >= EXACT_INTEGERS).any() for array in wide)


def epsilon(dtype: np.dtype[Any]) -> float:
    """The relative spacing of a float type's numbers; 0 for integers, which are exact."""
    return float(np.finfo(dtype).eps) if dtype.kind == "f" else 0.0


def coarsest(*dtypes: np.dtype[Any]) -> Precision:
    """The precision of a result that went through all these types."""
    return SINGLE if any(epsilon(dtype) > epsilon(DOUBLE) for dtype in dtypes) else DOUBLE


def unknown_arithmetic_error(expected: Numbers, precision: Precision) -> Numbers:
    """The error allowed to a result that comes with no bound, if nothing in it cancels."""
    limits = np.finfo(precision)
    underflow = float(limits.smallest_normal)
    return UNKNOWN_ARITHMETIC_EPSILONS * float(limits.eps) * abs(expected) + underflow


def proves_a_digit(expected: Numbers, tolerance: Numbers) -> Any:
    """Whether a match shows that a number is not 0, nor twice what it should be."""
    return tolerance < abs(expected) * MOST_PROVING_ERROR


def proven_digits(expected: float, tolerance: float) -> int:
    """How many significant digits of `expected` a match proves. Neither argument may be 0."""
    first_place = math.floor(math.log10(abs(expected)))
    # The small term keeps the arithmetic's own rounding from costing a digit.
    last_place = math.ceil(math.log10(2 * tolerance) - 0.05)
    return max(0, first_place - last_place + 1)
