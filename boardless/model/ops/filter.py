"""The base of the operators that take weighted sums."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from boardless.model.fixed_point import rescale, split
from boardless.model.layer import Uncompilable, check_scales, require
from boardless.model.ops.arithmetic import Exact
from boardless.model.ops.windows import Windowed
from boardless.model.scaling import Factor
from boardless.model.tensor import Array, Shape, Tensor

WHOLE_IN_FLOAT32 = 1 << 24  # up to here it holds every integer


@dataclass(frozen=True, eq=False, kw_only=True)
class Filter(Windowed):
    weights_rank: ClassVar[int] = 4
    channel_axis: ClassVar[int] = 0  # of the weights: the one that counts the outputs

    weights: Tensor
    bias: Tensor | None = None

    @property
    def filters(self) -> Array:
        """The weights, a row for each output channel."""
        return self.weights.constant.reshape(self.weights.shape[0], -1)

    @property
    def biases(self) -> Array:
        return self.bias.constant.ravel() if self.bias else np.zeros(len(self.filters), np.int32)

    @property
    def macs(self) -> int:
        return self.output.size * int(self.filters.shape[1])

    @property
    def weight_bytes(self) -> int:
        return self.weights.nbytes

    @cached_property
    def factors(self) -> Factor:
        """From each output channel's sum to the output's scale."""
        real = self._sum_scales().astype(np.float64) / self.output.scale
        return split(np.broadcast_to(real, len(self.filters)))

    def _sum_scales(self) -> Array:
        return np.asarray(self.weights.scales.astype(np.float64) * self.input.scale)

    def check(self) -> None:
        super().check()
        weights, bias = self.weights, self.bias
        if weights.dtype != self.input.dtype:
            raise Uncompilable(f"{self.input.dtype} activations and {weights.dtype} weights")
        require(len(weights.shape) == self.weights_rank, f"its weights are {weights}")
        if not weights.is_float:
            check_scales(weights, len(self.filters))
            if weights.zero:
                raise Uncompilable("weights whose zero point is not 0")
        if bias:
            if bias.dtype != (np.float32 if self.input.is_float else np.int32):
                raise Uncompilable(f"{bias.dtype} biases")
            fits = bias.size == len(self.filters)
            require(fits, f"its weights are {weights} and its biases {bias}")

    def output_shape(self) -> Shape:
        return self.window.output_shape(self.input, len(self.filters))

    @abstractmethod
    def weighted_sums(self, values: Array, weights: Array) -> Array:
        """In the float type that both have. The last axis is the output channel."""

    @cached_property
    def _exact_weights(self) -> Array:
        """Integer weights in the fastest float type that rounds no sum, in whatever order."""
        limits = np.iinfo(self.input.dtype)
        longest_step = max(limits.max - self.input.zero, self.input.zero - limits.min)
        largest = abs(self.filters.astype(np.int64)).sum(axis=1).max() * longest_step
        dtype = np.float32 if largest <= WHOLE_IN_FLOAT32 else np.float64
        return self.weights.constant.astype(dtype)

    def reference_int8(self, *inputs: Array) -> Array:
        weights = self._exact_weights
        sums = self.weighted_sums(inputs[0].astype(weights.dtype) - int(self.input.zero), weights)
        return rescale(sums.astype(np.int64) + self.biases, *self.factors) + self.output.zero

    def reference_float(self, *inputs: Array) -> Exact:
        weights = self.weights.constant.astype(np.float64)
        sums = self.weighted_sums(inputs[0], weights) + self.biases
        size = self.weighted_sums(abs(inputs[0]), abs(weights)) + abs(self.biases)
        return Exact(sums, self.filters.shape[1] + 1, size)
