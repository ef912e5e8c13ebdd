"""The less common functions of one value."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from boardless.model import fixed_point, scaling
from boardless.model.csource import LayerCode
from boardless.model.fixed_point import INT16_RANGE, rescale, round_away, round_shift, split
from boardless.model.layer import require
from boardless.model.ops.arithmetic import EXP_ROUNDINGS, Exact
from boardless.model.ops.functions import Function
from boardless.model.tensor import Array


class Maths(Function):
    """In int8, unless tflite-micro has its own way, each entry is the float result, quantised."""

    formula: ClassVar[str]  # of enum nn_formula

    @property
    def parameter(self) -> float:
        return 0.0

    def reference_int8(self, *inputs: Array) -> Array:
        real = scaling.dequantize(inputs[0], self.input).astype(np.float64)
        with np.errstate(all="ignore"):
            results = self.reference_float(real).values.astype(np.float32)
            steps = round_away(results * (1 / self.output.scales[0]))
        return np.asarray(np.nan_to_num(steps) + self.output.zero)

    def emit_float(self, code: LayerCode) -> None:
        self._call(code, "maths_f32.h", "nn_map_f32", self.formula, float(self.parameter))


@dataclass(frozen=True, eq=False, kw_only=True)
class WithAlpha(Maths):
    alpha: float = 1.0

    @property
    def parameter(self) -> float:
        return float(np.float32(self.alpha))

    def check(self) -> None:
        super().check()
        require(math.isfinite(self.alpha), f"its alpha is {self.alpha}")


class LeakyRelu(WithAlpha):
    operator, formula = "LEAKY_RELU", "NN_LEAKY_RELU"

    def reference_int8(self, *inputs: Array) -> Array:
        steps, source, result = inputs[0] - self.input.zero, self.input.scale, self.output.scale
        leak = rescale(steps, *split(source * abs(self.parameter) / result))
        kept = rescale(steps, *split(source / result))
        scaled: Array = np.where(steps >= 0, kept, leak if self.alpha >= 0 else -leak)
        return scaled + self.output.zero

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(np.where(inputs[0] > 0, inputs[0], inputs[0] * self.parameter), 1)


class Elu(WithAlpha):
    operator, formula = "ELU", "NN_ELU"

    def reference_float(self, *inputs: Array) -> Exact:
        x = inputs[0]
        return Exact(np.where(x < 0, self.parameter * np.expm1(x), x), EXP_ROUNDINGS + 1)


class HardSwish(Maths):
    operator, formula = "HARD_SWISH", "NN_HARD_SWISH"

    def reference_int8(self, *inputs: Array) -> Array:
        """tflite-micro works in int16, on the input times 128."""
        fine, scale = (inputs[0] - self.input.zero) << 7, self.input.scale / 128
        fraction, power = _split_q15(scale / self.output.scale)
        unshifted = _multiply_q15(fine, fraction)

        # The input over 3, which saturates at -1 and 1, and then moved to lie from 0 to 1.
        fraction, gate_power = _split_q15(scale / (3 / 2**15))
        gate = _multiply_q15(np.clip(fine << max(gate_power - 1, 0), *INT16_RANGE), fraction)
        gate = np.clip(gate * 2, *INT16_RANGE) if gate_power > 0 else round_shift(gate, -gate_power)
        product = np.trunc(((gate + 2**15) >> 1) * unshifted / 2**15).astype(np.int64)
        return round_shift(product << max(power, 0), max(-power, 0)) + self.output.zero

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(inputs[0] * np.clip(inputs[0] + 3, 0, 6) / 6, 4)


def _split_q15(real: float) -> tuple[int, int]:
    fraction, power = map(int, split(real))
    return min((fraction + 2**15) >> 16, INT16_RANGE[1]), min(power, 31)


def _multiply_q15(values: Array, fraction: int) -> Array:
    return np.asarray((values * fraction + 2**14) >> 15)


class Abs(Maths):
    operator, formula = "ABS", "NN_ABS"

    def reference_int8(self, *inputs: Array) -> Array:
        factor = split(self.input.scale / self.output.scale)
        return rescale(abs(inputs[0] - self.input.zero), *factor) + self.output.zero

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(abs(inputs[0]), 0)


class Negative(Maths):
    operator, formula = "NEG", "NN_NEGATIVE"

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(-inputs[0], 0)


class Square(Maths):
    operator, formula = "SQUARE", "NN_SQUARE"

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(inputs[0] ** 2, 1)


class Sqrt(Maths):
    operator, formula = "SQRT", "NN_SQRT"

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(np.sqrt(inputs[0]), 2)


class Rsqrt(Maths):
    operator, formula = "RSQRT", "NN_RSQRT"

    def reference_int8(self, *inputs: Array) -> Array:
        """tflite-micro stops at a negative input; here it counts as zero."""
        steps, headroom = inputs[0] - self.input.zero, 20
        fraction, power = fixed_point.inverse_square_root(np.maximum(steps, 1))
        roots = rescale(np.ones_like(steps), fraction, power + headroom)
        fraction, power = split(1 / (math.sqrt(self.input.scale) * self.output.scale))
        values = rescale(roots, fraction, power - headroom) + self.output.zero
        return np.where(steps > 0, values, 127)

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(1 / np.sqrt(inputs[0]), 3)


class Exp(Maths):
    operator, formula = "EXP", "NN_EXP"

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(np.exp(inputs[0]), 2 * EXP_ROUNDINGS + 3)


class Log(Maths):
    operator, formula = "LOG", "NN_LOG"

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(np.log(inputs[0]), EXP_ROUNDINGS)


class Gelu(Maths):
    """Its error is relative to its input, as the series for erf has an absolute one."""

    operator, formula = "GELU", "NN_GELU"

    def reference_float(self, *inputs: Array) -> Exact:
        x = inputs[0]
        share = np.vectorize(math.erfc, otypes=[np.float64])(-x / math.sqrt(2)) / 2
        return Exact(x * share, 2 * EXP_ROUNDINGS, abs(x))


class TanhGelu(Maths):
    operator, formula = "GELU", "NN_TANH_GELU"

    def reference_float(self, *inputs: Array) -> Exact:
        x = inputs[0]
        share = (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
        return Exact(x * share, 2 * EXP_ROUNDINGS, abs(x))
