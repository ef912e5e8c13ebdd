"""Average and max pooling. In int8 the output has the input's scale."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from boardless.model.csource import LayerCode
from boardless.model.fixed_point import round_away
from boardless.model.ops.arithmetic import Exact
from boardless.model.ops.windows import Windowed, images
from boardless.model.tensor import Array, Shape


@dataclass(frozen=True, eq=False, kw_only=True)
class Pool(Windowed):
    keeps_scale = True
    averages: ClassVar[bool]

    def check(self) -> None:
        super().check()
        self.window.check(self.input)

    def output_shape(self) -> Shape:
        return self.window.output_shape(self.input, self.input.shape[3])

    def _combined(self, values: Array, combine: np.ufunc, start: float) -> Array:
        batch, results = images(values, self.input, self.output, start)
        for _, _, outputs, inputs in self.window.taps(self.input.shape, self.output.shape):
            combine(results[outputs], batch[inputs], out=results[outputs])
        return results

    def emit_int8(self, code: LayerCode) -> None:
        self.sweep.in_call(code).call(code, "pool_s8.h", "nn_pool_s8", self.averages)

    def emit_float(self, code: LayerCode) -> None:
        arguments = self.averages, code.float_range(*self.activation)
        self.sweep.in_call(code).call(code, "window_f32.h", "nn_pool_f32", *arguments)


class MaxPool(Pool):
    operator = "MAX_POOL_2D"
    averages = False

    def reference_int8(self, *inputs: Array) -> Array:
        return self._combined(inputs[0], np.maximum, -np.inf)

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(self._combined(inputs[0], np.maximum, -np.inf), 0)


class AveragePool(Pool):
    operator = "AVERAGE_POOL_2D"
    averages = True

    def _counts(self) -> Array:
        """How many pixels of each window are inside the image."""
        return self._combined(np.ones(self.input.shape[1:]), np.add, 0)

    def _averages(self, values: Array) -> Array:
        return np.asarray(self._combined(values, np.add, 0) / self._counts())

    def reference_int8(self, *inputs: Array) -> Array:
        return round_away(self._averages(inputs[0]))

    def reference_float(self, *inputs: Array) -> Exact:
        return Exact(self._averages(inputs[0]), self._counts() + 1, self._averages(abs(inputs[0])))
