"""The base of the operators that compute, in int8 or in float32, with a fused activation.

An int8 reference equals the tflite-micro interpreter bit for bit. A float reference is the exact
result, and how far float32 may stray from it. One float32 operation errs by at most one part in
2^24. So a sum of n terms, in any order, errs by at most n such parts of the sum of the terms' sizes
(Higham, Accuracy and Stability of Numerical Algorithms, section 3.1).
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from boardless.model import scaling
from boardless.model.csource import LayerCode
from boardless.model.layer import Expected, Layer, Uncompilable, check_scales
from boardless.model.tensor import Array, Tensor

UNBOUNDED = (-math.inf, math.inf)
INT8_RANGE = (-128, 127)
ROUNDING = 2.0**-24
EXP_ROUNDINGS = 8  # what a function that is built on e^x gets for its series
OVERFLOW = 2.0**128
UNDERFLOW = 2.0**-125  # results near the smallest normal number may be flushed to 0


@dataclass(frozen=True)
class Exact:
    """A result in float64, and the roundings that float32 makes on the way to it."""

    values: Array
    roundings: Array | int
    size: Array | None = None  # what the errors are relative to, if not the result

    @property
    def bound(self) -> Array:
        parts = np.asarray(self.roundings) * ROUNDING
        size = abs(self.values) if self.size is None else self.size
        return np.asarray(np.where(parts > 0, size * parts / (1 - parts) + UNDERFLOW, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Arithmetic(Layer):
    types: ClassVar[tuple[str, ...]] = ("int8", "float32")

    activation: tuple[float, float] = UNBOUNDED

    @property
    def stored_range(self) -> tuple[int, int]:
        """The activation's ends, as the output stores them."""
        low, high = scaling.quantize(np.array(self.activation), self.output)
        return int(low), int(high)

    def check(self) -> None:
        for tensor in self.inputs:
            if tensor.dtype != self.output.dtype or tensor.dtype.name not in self.types:
                raise Uncompilable(f"{tensor.dtype} input and {self.output.dtype} output")
        if not self.output.is_float:
            for tensor in (*self.inputs, self.output):
                check_scales(tensor)

    def expect(self, inputs: Sequence[Array]) -> list[Expected]:
        shape = (len(inputs[0]), *self.output.shape)
        if not self.output.is_float:
            values = self.reference_int8(*(x.astype(np.int64) for x in inputs))
            stored = np.clip(values, *self.stored_range).astype(self.output.dtype)
            return [Expected(stored.reshape(shape))]
        with np.errstate(all="ignore"):
            exact = self.reference_float(*(x.astype(np.float64) for x in inputs))
            clamped = np.clip(exact.values, *self.activation)
            clamped = np.where(abs(clamped) < OVERFLOW, clamped, clamped * np.inf)
            return [Expected(clamped.reshape(shape), exact.bound.reshape(shape))]

    def emit(self, code: LayerCode) -> None:
        if self.output.is_float:
            self.emit_float(code)
            return
        self.emit_int8(code)
        if self.activation != UNBOUNDED and (limits := self.stored_range) != INT8_RANGE:
            count: int | str = self.output.size
            if code.band_rows and self.banding:
                count = f"band_rows * {self.output.size // self.banding.rows}"
            code.call("elementwise_s8.h", "nn_clamp_s8", *limits, count, "output")

    @abstractmethod
    def reference_int8(self, *inputs: Array) -> Array:
        """From stored values as int64, to the output's before it is clamped."""

    @abstractmethod
    def reference_float(self, *inputs: Array) -> Exact:
        """From float64, to the result before the activation."""

    @abstractmethod
    def emit_int8(self, code: LayerCode) -> None:
        """Code that saturates to int8. A narrower activation is applied after it."""

    @abstractmethod
    def emit_float(self, code: LayerCode) -> None:
        """Code that applies the activation too."""


def require_float(source: Tensor) -> None:
    if not source.is_float:
        advice = "It runs in float only. Give the float model and --int8, which keeps it in float."
        raise Uncompilable(f"{source.dtype} input", advice if source.scales.size else "")


class FloatOnly(Arithmetic):
    types = ("float32",)

    def check(self) -> None:
        require_float(self.input)
        super().check()

    def reference_int8(self, *inputs: Array) -> Array:
        raise AssertionError("check() refuses int8")

    def emit_int8(self, code: LayerCode) -> None:
        raise AssertionError("check() refuses int8")
