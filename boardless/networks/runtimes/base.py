"""What the check needs of a network, whatever runs it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from boardless.image.image import Image
from boardless.model.tensor import Array, Tensor
from boardless.networks.driver import CallFailed, Driver
from boardless.networks.quantisation import Quantisation
from boardless.networks.weights import Codebook


class Refused(CallFailed):
    """The runtime has reported an error."""


@dataclass(frozen=True)
class Buffer:
    """An input or an output, and where it lies in the chip."""

    tensor: Tensor
    address: int


@dataclass(frozen=True)
class Contents:
    """What is known of the weights in the image."""

    is_quantised: bool | None = None
    codebooks: Sequence[Codebook] = ()
    # The sizes of the arrays of 8-bit weights that the runtime keeps as the model has them.
    verbatim_sizes: frozenset[int] = field(default_factory=frozenset)
    quantised_layers: Sequence[Quantisation] = ()


@dataclass(frozen=True)
class Ends:
    """The model's own inputs and outputs, for a runtime that does not describe them."""

    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]


class Network(ABC):
    """One network of an image. `start` binds it to a booted chip, until the next `start`."""

    runtime: ClassVar[str]
    is_bit_exact: ClassVar[bool] = False  # in int8, it gives the very bits of the reference
    keeps_state: ClassVar[bool] = False  # an LSTM's carries from one input to the next
    inputs: Sequence[Buffer] = ()
    outputs: Sequence[Buffer] = ()
    contents = Contents()
    copied_bytes = 0  # of weights that the start-up code copies from flash to RAM

    def __init__(self, image: Image, name: str, entry: str, set_up: Sequence[str]) -> None:
        """`entry` runs one inference, if that is known. Any of `set_up` initialises it."""
        self.image, self.name, self.entry = image, name, entry
        self.set_up = [each for each in set_up if each in image.symbols]

    def __str__(self) -> str:
        return f"{self.name} ({self.runtime})"

    @property
    def goals(self) -> list[int]:
        """An address in each of the functions that the firmware has to reach."""
        return [self.image.symbols[name].address for name in self.set_up or ["main"]]

    @abstractmethod
    def start(self, driver: Driver, model: Ends | None) -> None:
        """Run the firmware until it has initialised the network, and find its buffers."""

    @abstractmethod
    def invoke(self, driver: Driver) -> None:
        """One inference, from buffers to buffers."""

    def run(self, driver: Driver, sample: Sequence[Array]) -> list[Array]:
        for buffer, values in zip(self.inputs, sample, strict=True):
            driver.write(buffer.address, values.tobytes())
        self.invoke(driver)
        return [
            np.frombuffer(driver.read(each.address, each.tensor.nbytes), each.tensor.dtype)
            for each in self.outputs
        ]


def names_in(image: Image, pattern: str) -> list[str]:
    """The first group of each symbol that matches, once each."""
    matches = map(re.compile(pattern).fullmatch, image.symbols)
    return sorted({match[1] for match in matches if match})


def described(shape: Sequence[int], dtype: str, scale: float = 0, zero: int = 0) -> Tensor:
    is_quantised = scale > 0 and not dtype.startswith("float")
    scales = np.array([scale] if is_quantised else [], np.float32)
    return Tensor("", tuple(shape), np.dtype(dtype), scales, zero if is_quantised else 0)
