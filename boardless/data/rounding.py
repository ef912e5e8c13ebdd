"""Arrays that carry a bound on the rounding error that the chip may have made in computing them.

A reference written on `rounded(...)` arrays gets its tolerances from its own arithmetic.
docs/testing.md gives the rule for each operation.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from boardless.values import Array

LIBRARY_ULPS = 2  # for exp, log and similar functions; newlib documents under 1 for most
_MONOTONIC = (np.exp, np.expm1, np.log, np.log1p, np.tanh, np.sqrt)
_REARRANGING = (np.transpose, np.reshape, np.ravel, np.squeeze, np.expand_dims, np.max)
_JOINING = (np.stack, np.concatenate, np.hstack, np.vstack)
_NO_BOUND = (
    "{} has no error bound for a rounded array. Join rounded arrays with np.stack, "
    "or give up the bound with .value"
)


class Rounded(np.lib.mixins.NDArrayOperatorsMixin):
    """`value` in float64, and how far the same steps in `dtype` may be from the true result."""

    def __init__(self, value: ArrayLike, error: ArrayLike, dtype: DTypeLike) -> None:
        self.value = np.asarray(value, np.float64)
        self.error = np.asarray(error, np.float64)
        if self.error.shape != self.value.shape:
            self.error = np.full_like(self.value, self.error)
        self.dtype: np.dtype[Any] = np.dtype(dtype)

    @property
    def tolerance(self) -> Array:
        """The chip's bound, plus that of this float64 computation itself."""
        return np.asarray(self.error * (1 + np.finfo(np.float64).eps / np.finfo(self.dtype).eps))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def T(self) -> "Rounded":
        return self._rearranged(np.transpose)

    def reshape(self, *shape: Any) -> "Rounded":
        return self._rearranged(lambda array: array.reshape(*shape))

    def __getitem__(self, index: Any) -> "Rounded":
        return self._rearranged(lambda array: array[index])

    def __setitem__(self, index: Any, numbers: "ArrayLike | Rounded") -> None:
        stored = rounded(numbers, self.dtype)
        self.value[index], self.error[index] = stored.value, stored.error

    def copy(self) -> "Rounded":
        return self._rearranged(np.copy)

    def astype(self, dtype: DTypeLike) -> "Rounded":
        """As a cast on the chip: to a narrower type it rounds once more."""
        cast = Rounded(self.value.copy(), self.error.copy(), dtype)
        if cast.dtype.kind != "f":
            raise TypeError(_NO_BOUND.format(f"A cast to {cast.dtype}"))
        if cast.dtype.itemsize >= self.dtype.itemsize:
            return cast
        is_exact = self.error == 0  # then the chip rounds the same number
        value = np.where(is_exact, self.value.astype(dtype), self.value)
        return Rounded(
            value, np.where(is_exact, 0, cast._result(value, self.tolerance).error), dtype
        )

    def __len__(self) -> int:
        return len(self.value)

    def __repr__(self) -> str:
        return f"Rounded({self.value}, error={self.error}, {self.dtype})"

    # NumPy's types take `keepdims` as True or as False, but not as a bool.
    def max(self, axis: int | None = None, keepdims: Any = False) -> "Rounded":
        return self._rearranged(lambda array: array.max(axis, keepdims=keepdims))

    def dot(self, other: "ArrayLike | Rounded") -> "Rounded":
        product: Rounded = np.dot(self, other)
        return product

    def sum(self, axis: int | None = None, keepdims: Any = False) -> "Rounded":
        """The bound is valid for any order of adding."""
        terms = self.value.size if axis is None else self.shape[axis]
        error = self.error.sum(axis) + terms * self._unit_roundoff * abs(self.value).sum(axis)
        value = np.sum(self.value, axis, keepdims=keepdims)
        return Rounded(value, error.reshape(value.shape), self.dtype)

    def mean(self, axis: int | None = None, keepdims: bool = False) -> "Rounded":
        terms = self.value.size if axis is None else self.shape[axis]
        mean: Rounded = self.sum(axis, keepdims) / terms
        return mean

    def through(self, function: Callable[[Array], Array], ulps: float = LIBRARY_ULPS) -> "Rounded":
        """A monotonic `function` of each element, which the chip gets right to `ulps`."""
        value = function(self.value)
        ends = (function(self.value - self.error), function(self.value + self.error))
        return self._result(value, np.fmax(*(abs(end - value) for end in ends)), 2 * ulps)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or set(options) - {"out"}:
            return NotImplemented
        result = self._apply(ufunc, inputs)
        if "out" not in options or result is NotImplemented:
            return result
        (out,) = options["out"]
        is_augmented = out is inputs[0]  # as in `w -= step`
        if isinstance(out, Rounded):
            if is_augmented and not out.shape:  # a single number never changes, as in Python
                return rounded(result, out.dtype)
            out[...] = result
            return out
        if not isinstance(result, Rounded):
            out[...] = result
            return out
        if not is_augmented:
            raise TypeError(_NO_BOUND.format("A plain array as out="))
        out[...] = result.value
        return result

    def _apply(self, ufunc: np.ufunc, inputs: Sequence[Any]) -> Any:
        a, b = self._promoted([inputs[0], inputs[-1]])
        if ufunc in _MONOTONIC:
            return a.through(ufunc)
        if ufunc is np.square or (ufunc is np.power and np.all(b.value == 2)):
            return a * a
        value = ufunc(*(a.value, b.value)[: len(inputs)])
        match ufunc.__name__:
            case "less" | "less_equal" | "greater" | "greater_equal" | "equal" | "not_equal":
                return value
            case "negative" | "absolute" | "maximum" | "minimum":
                return Rounded(value, np.maximum(a.error, b.error), a.dtype)
            case "add" | "subtract":
                return a._result(value, a.error + b.error)
            case "multiply":
                return a._result(value, abs(a.value) * b.error + a.error * b._largest_magnitude)
            case "divide":
                least = np.maximum(abs(b.value) - b.error, 0)
                return a._result(value, (a.error + abs(value) * b.error) / least)
            case "matmul":
                return a._result(value, a._matmul_error(b), roundings=0)
        return NotImplemented

    def _matmul_error(self, other: "Rounded") -> Array:
        """One side is often a large and exact data set, which then takes a single pass."""
        magnitude = abs(self.value)
        largest = other._largest_magnitude
        carried = magnitude @ other.error if other.error.any() else 0.0
        terms = magnitude @ largest
        if self.error.any():
            from_errors = self.error @ largest
            carried, terms = carried + from_errors, terms + from_errors
        return np.asarray(carried + self.shape[-1] * self._unit_roundoff * terms)

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Any:
        first, *rest = inputs
        if "out" in options:
            raise TypeError(_NO_BOUND.format(f"np.{function.__name__} with out="))
        if function in _JOINING:
            parts = self._promoted(first)
            value = function([part.value for part in parts], *rest, **options)
            error = function([part.error for part in parts], *rest, **options)
            return Rounded(value, error, parts[0].dtype)
        if function in _REARRANGING:
            return self._rearranged(lambda array: function(array, *rest, **options))
        if function in (np.shape, np.ndim, np.size):
            return function(self.value, *rest, **options)
        if function in (np.sum, np.mean):
            return getattr(self, function.__name__)(*rest, **options)
        if function is np.dot and not options:
            a, b = self._promoted(inputs)
            if b.value.ndim <= 2:
                return a @ b if a.shape and b.shape else a * b
        if function is np.where and rest:
            a, b = self._promoted(rest)
            value, error = np.where(first, a.value, b.value), np.where(first, a.error, b.error)
            return Rounded(value, error, a.dtype)
        raise TypeError(_NO_BOUND.format(f"np.{function.__name__}"))

    def __array__(self, *_: Any, **__: Any) -> Array:
        raise TypeError(_NO_BOUND.format("A plain array"))

    def _promoted(self, operands: Sequence[Any]) -> list["Rounded"]:
        """In the widest of their types, as C computes. Plain numbers take that type."""
        dtypes = [each.dtype for each in operands if isinstance(each, Rounded)]
        dtype = np.result_type(self.dtype, *dtypes)
        return [rounded(each, dtype) for each in operands]

    @property
    def _unit_roundoff(self) -> float:
        return float(np.finfo(self.dtype).eps) / 2

    @property
    def _largest_magnitude(self) -> Array:
        magnitude = abs(self.value)
        return np.asarray(magnitude + self.error if self.error.any() else magnitude)

    def _result(self, value: Array, carried: Array, roundings: float = 1) -> "Rounded":
        own = roundings * self._unit_roundoff * (abs(value) + carried)
        underflow = float(np.finfo(self.dtype).smallest_normal)
        return Rounded(value, carried + own + underflow, self.dtype)

    def _rearranged(self, function: Callable[[Array], Array]) -> "Rounded":
        return Rounded(function(self.value), function(self.error), self.dtype)


def rounded(numbers: "ArrayLike | Rounded", dtype: DTypeLike | None = None) -> Rounded:
    """`numbers` as the chip stores them in `dtype`: by default float64, or a Rounded's own type."""
    if isinstance(numbers, Rounded):
        return numbers if dtype is None or numbers.dtype == dtype else numbers.astype(dtype)
    dtype, given = np.dtype(dtype), np.asarray(numbers)
    value = given.astype(np.float64)
    if not np.can_cast(given.dtype, dtype):
        value = value.astype(dtype)
    return Rounded(value, np.zeros(value.shape), dtype)
