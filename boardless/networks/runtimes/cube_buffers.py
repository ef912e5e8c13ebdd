"""The structures of ST's Cube.AI, as ai_platform.h and ai_platform_interface.h declare them.

They are read by their layout, because a release build has no debug information.
"""

import math
import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boardless.hardware.cortex_m import code_address
from boardless.model.tensor import Array, Tensor
from boardless.networks.driver import Driver
from boardless.networks.quantisation import Quantisation
from boardless.networks.runtimes.base import Contents, described
from boardless.networks.weights import Codebook
from boardless.util.errors import Unsupported

FORMAT_MASK, IS_SIGNED = 0x01FF_FFFF, 1 << 23
FLOAT, FIXED_POINT, BOOLEAN, CODEBOOK_TYPES = 1, 2, 3, (4, 8)
FRACTION_BIAS = 64
SHAPE_BCWH = 1
HAS_SCALE, UNSIGNED_ZERO_POINT = 1 << 0, 1 << 1  # flags of ai_intq_info_list

# Where ai_network keeps its lists of inputs and outputs: in 5.x and 6.x, 7.x and 8.x, and later.
CHAIN_OFFSETS = (72, 44, 48)
# In 7.1, ai_buffer got a shape of any rank. Version 7.0 is told by the API's version, 1.4, here.
API_VERSION_OFFSET, LAST_PLAIN_API = 68, 0x0104
OLD_NODE_LINK, NODE_LINK = 8, 12  # where a layer names its network: in 5.x, and later
CONTEXT_BYTES, MOST_LAYERS = 84, 10_000


def _kind_and_bits(code: int) -> tuple[int, int]:
    """Of one element, from an array's format."""
    return (code >> 17) & 0xF, (code >> 7) & 0x7F


def element_type(code: int) -> tuple[str, float]:
    """NumPy's name for a format, and the scale that its fractional bits imply."""
    (kind, bits), fraction = _kind_and_bits(code), (code & 0x7F) - FRACTION_BIAS
    if kind == FLOAT and bits == 32:
        return "float32", 0
    if kind in (FIXED_POINT, BOOLEAN) and bits in (8, 16, 32):
        return f"{'int' if code & IS_SIGNED else 'uint'}{bits}", 2.0**-fraction if fraction else 0
    raise Unsupported(f"An input or output of the network has Cube.AI's format {code:#x}.")


@dataclass(frozen=True)
class CubeTensor:
    """`dimensions` are in ST's order: batch, channels, width, height, and any others."""

    format: int
    dimensions: tuple[int, ...]
    data: int  # 0 if the caller has to bring the memory
    quantisation: int  # an ai_intq_info_list, or 0
    array: int = 0  # its ai_array, if that is known

    def tensor(self, driver: Driver) -> Tensor:
        dtype, scale = element_type(self.format)
        zero = 0
        if self.quantisation:
            flags, _, info = driver.unpack("<HHI", self.quantisation)
            if flags & HAS_SCALE:
                scales, zeros = driver.words(info, 2)
                (scale,) = driver.unpack("<f", scales)
                (zero,) = driver.unpack("B" if flags & UNSIGNED_ZERO_POINT else "b", zeros)
        _, channels, width, height, *others = self.dimensions
        shape = [length for length in (height, width, *others, channels) if length > 1]
        return described(shape or [1], dtype, scale, zero)

    def scales(self, driver: Driver) -> Array:
        """One, or one for each channel; none if it has none."""
        if not self.quantisation:
            return np.empty(0, np.float32)
        flags, count, info = driver.unpack("<HHI", self.quantisation)
        data = driver.read(driver.word(info), 4 * count) if flags & HAS_SCALE else b""
        return np.frombuffer(data, np.float32)

    def integers(self, driver: Driver, dtype: str) -> Array:
        """Its values, or none if they are of another type."""
        bits, size = 8 * np.dtype(dtype).itemsize, driver.words(self.array, 2)[1]
        fits = _kind_and_bits(self.format) == (FIXED_POINT, bits) and self.format & IS_SIGNED
        data = driver.read(self.data, size * bits // 8) if fits and self.data else b""
        return np.frombuffer(data, dtype)

    def as_buffer(self, driver: Driver, data: int, is_shaped: bool) -> bytes:
        """An ai_buffer for it."""
        code, (_, channels, width, height, *_) = self.format & FORMAT_MASK, self.dimensions
        if not is_shaped:
            return struct.pack("<IHHH2xIII", code, 1, height, width, channels, data, 0)
        rank, size = len(self.dimensions), math.prod(self.dimensions)
        shape = driver.store(struct.pack(f"<{rank}I", *self.dimensions))
        return struct.pack("<7I", code, data, 0, 0, size, rank << 8 | SHAPE_BCWH, shape)


def from_buffers(driver: Driver, address: int, count: int) -> list[CubeTensor]:
    """From an array of ai_buffer, of version 7.1 or later."""
    tensors = []
    for code, data, meta, _, _, rank, shape in struct.iter_unpack(
        "<7I", driver.read(address, 28 * count)
    ):
        quantisation = driver.words(meta, 2)[1] if meta else 0
        tensors.append(CubeTensor(code, tuple(driver.words(shape, rank >> 8)), data, quantisation))
    return tensors


class CubeLayer(NamedTuple):
    address: int
    forward: int  # the function that runs it, given its address
    inputs: list[int]  # each an ai_tensor
    outputs: list[int]
    weights: list[int]


class Context:
    """An ai_network: its inputs and outputs, and the list of its layers."""

    def __init__(self, driver: Driver, address: int, offset: int) -> None:
        self._driver, self._address, self._offset = driver, address, offset
        self.inputs, self.outputs = self._lists(address + offset)

    @classmethod
    def at(cls, driver: Driver, address: int) -> "Context | None":
        """None if it has no layout that is known."""
        for offset in CHAIN_OFFSETS if driver.is_memory(address, CONTEXT_BYTES) else ():
            lists, chain, first_layer = driver.words(address + offset, 3)
            if lists == 2 and driver.is_memory(chain) and driver.is_memory(first_layer):
                return cls(driver, address, offset)
        return None

    @property
    def has_shaped_buffers(self) -> bool:
        if self._offset == CHAIN_OFFSETS[1]:
            return self._driver.word(self._address + API_VERSION_OFFSET) >> 16 != LAST_PLAIN_API
        return self._offset == CHAIN_OFFSETS[2]

    def contents(self) -> Contents:
        arrays = {self._tensor(x).array for layer in self.layers() for x in layer.weights}
        constants = [self._driver.words(each, 4) for each in sorted(arrays)]
        codebooks, sizes = [], set()
        for code, count, indices, start in constants:
            kind, bits = _kind_and_bits(code)
            if kind in CODEBOOK_TYPES and bits == 32:
                values = np.frombuffer(self._driver.read(start, indices - start), np.float32)
                codebooks.append(Codebook(count, values))
            elif kind == FIXED_POINT and bits == 8:
                sizes.add(count)
        layers = [self._quantisation(x) for x in self.layers() if sizes and len(x.weights) == 2]
        return Contents(bool(sizes), codebooks, frozenset(sizes), layers)

    def _quantisation(self, layer: CubeLayer) -> Quantisation:
        driver, (weights, biases) = self._driver, map(self._tensor, layer.weights)
        ends = [
            x for end in (*layer.inputs, *layer.outputs) for x in self._tensor(end).scales(driver)
        ]
        stored = weights.integers(driver, "int8"), biases.integers(driver, "int32")
        return Quantisation(*stored, weights.scales(driver), np.array(ends))

    @property
    def has_its_memory(self) -> bool:
        """Whether its initialisation has given a place to all that the layers use."""
        ends = {each.array for each in (*self.inputs, *self.outputs)}
        used = (
            self._tensor(x) for layer in self.layers() for x in (*layer.outputs, *layer.weights)
        )
        return all(each.data for each in used if each.array not in ends)

    def layers(self) -> list[CubeLayer]:
        driver, layers = self._driver, []
        layer = driver.word(self._address + self._offset + 8)
        is_old = driver.word(layer + OLD_NODE_LINK) == self._address
        link = OLD_NODE_LINK if is_old else NODE_LINK
        for _ in range(MOST_LAYERS):
            following, forward, chain = driver.words(layer + link + 4, 3)
            tensors = [*self._tensor_lists(chain), [], [], []][:3]
            layers.append(CubeLayer(layer, code_address(forward), *tensors))
            if following in (0, layer):
                break
            layer = following
        return layers

    def _tensor_lists(self, chain: int) -> list[list[int]]:
        count, _, lists = self._driver.unpack("<HHI", chain)
        headers = (self._driver.unpack("<HHI", lists + 12 * each) for each in range(count))
        return [
            [each for each in self._driver.words(tensors, size) if each] if size else []
            for size, _, tensors in headers
        ]

    def _lists(self, chain: int) -> list[list[CubeTensor]]:
        return [list(map(self._tensor, tensors)) for tensors in self._tensor_lists(chain)]

    def _tensor(self, address: int) -> CubeTensor:
        quantisation, _, rank, shape, _, _, array = self._driver.words(address, 7)
        code, _, data = self._driver.words(array, 3)
        return CubeTensor(
            code, tuple(self._driver.words(shape, rank >> 8)), data, quantisation, array
        )
