"""Between a model's inputs and outputs and the image's, which a vendor's tool may have changed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from boardless.model import scaling
from boardless.model.tensor import Array, Shape, Tensor
from boardless.networks.runtimes.base import Ends, Network
from boardless.util.errors import FirmwareError

# An inference for each sample, in the image's own terms.
Infer = Callable[[Sequence[Sequence[Array]]], list[list[Array]]]


@dataclass(frozen=True)
class Pair:
    """One input or output: the model's, and the image's with its place among the image's."""

    model: Tensor
    image: Tensor
    position: int

    @property
    def has_channels_moved(self) -> bool:
        """Cube.AI puts the channels of an ONNX model last."""
        ours, theirs = _squeezed(self.model.shape), _squeezed(self.image.shape)
        return ours != theirs and (*ours[1:], *ours[:1]) == theirs

    def for_image(self, values: Array) -> Array:
        if self.has_channels_moved:
            values = np.moveaxis(values.reshape(_squeezed(self.model.shape)), 0, -1)
        if self.model.dtype == self.image.dtype:
            return values
        real = scaling.dequantize(values, self.model)
        if self.image.scales.size:
            return scaling.quantize(real, self.image)
        return real.astype(self.image.dtype)

    def from_image(self, values: Array) -> Array:
        """As real numbers, in the model's order."""
        if self.has_channels_moved:
            values = np.moveaxis(values.reshape(_squeezed(self.image.shape)), -1, 0)
        is_as_stored = self.model.dtype == self.image.dtype and self.model.scales.size
        return scaling.dequantize(values.ravel(), self.model if is_as_stored else self.image)


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length > 1)


class Fitting:
    """Runs a network that has been started, with the model's inputs."""

    def __init__(self, network: Network, model: Ends, label: str, infer: Infer) -> None:
        self._infer = infer
        self._other = f"The network {network} is not {label}"
        self.inputs = self._pairs("takes", model.inputs, [x.tensor for x in network.inputs])
        self.outputs = self._pairs("gives", model.outputs, [x.tensor for x in network.outputs])

    @property
    def notes(self) -> list[str]:
        sides = {"input": self.inputs, "output": self.outputs}
        return [
            f"The image's {side} is {pair.image}, and was converted from the model's {pair.model}."
            for side, pairs in sides.items()
            for pair in pairs
            if pair.has_channels_moved or pair.model.dtype != pair.image.dtype
        ]

    def _sample(self, inputs: Sequence[Array], number: int) -> list[Array]:
        """One of the inputs, as the image takes it."""
        given = {
            pair.position: pair.for_image(values[number])
            for pair, values in zip(self.inputs, inputs, strict=True)
        }
        return [given[position] for position in sorted(given)]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """For each of the model's outputs, a row of real values for each input."""
        replies = self._infer([self._sample(inputs, row) for row in range(len(inputs[0]))])
        return [
            np.stack([pair.from_image(reply[pair.position]) for reply in replies])
            for pair in self.outputs
        ]

    def _pairs(self, verb: str, ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> list[Pair]:
        """In order, but for those of different sizes, which Cube.AI may have sorted by name."""
        if sorted(x.size for x in ours) != sorted(x.size for x in theirs):
            own, other = (" and ".join(map(str, side)) for side in (ours, theirs))
            raise FirmwareError(f"{self._other}: it {verb} {other}, and the model {verb} {own}.")
        left, pairs = dict(enumerate(theirs)), []
        for tensor in ours:
            position = next(at for at, other in left.items() if other.size == tensor.size)
            pairs.append(Pair(tensor, left.pop(position), position))
            self._require_same_scale(verb, tensor, pairs[-1].image)
        return pairs

    def _require_same_scale(self, verb: str, ours: Tensor, theirs: Tensor) -> None:
        if ours.dtype != theirs.dtype or not (ours.scales.size and theirs.scales.size):
            return
        if ours.zero != theirs.zero or not math.isclose(ours.scale, theirs.scale, rel_tol=1e-5):
            raise FirmwareError(
                f"{self._other}: it {verb} {theirs.dtype} with a scale of {theirs.scale:.6g} and a "
                f"zero point of {theirs.zero}; the model's are {ours.scale:.6g} and {ours.zero}."
            )
