"""A window that slides over images, in batch, height, width, channel order."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from itertools import chain, product
from typing import Self

import numpy as np

from boardless.model.banding import Banding
from boardless.model.csource import LayerCode
from boardless.model.layer import Uncompilable, require
from boardless.model.ops.arithmetic import Arithmetic
from boardless.model.tensor import Array, Pair, Shape, Tensor

Region = tuple[slice, slice, slice]

LARGEST_WINDOW = 16_384  # its taps, and its span and stride in either direction


@dataclass(frozen=True)
class Window:
    """Each pair is (down, across). Padding adds nothing to a sum, a maximum or a count."""

    size: Pair = (1, 1)
    stride: Pair = (1, 1)
    dilation: Pair = (1, 1)
    padding: Pair = (0, 0)  # above and to the left
    end_padding: Pair = (0, 0)  # below and to the right

    @property
    def span(self) -> Pair:
        height, width = ((n - 1) * gap + 1 for n, gap in zip(self.size, self.dilation, strict=True))
        return height, width

    def check(self, source: Tensor) -> None:
        require(len(source.shape) == 4, f"it takes images, not {source}")
        steps = (*self.stride, *self.dilation)
        require(min(*self.size, *steps) > 0, "its size, stride or dilation is under 1")
        if max(math.prod(self.size), *self.span, *steps) > LARGEST_WINDOW:
            raise Uncompilable(f"a window or stride over {LARGEST_WINDOW:,}")

    def padded_to_cover(self, source: Tensor) -> Self:
        """With "same" padding: a window starts at every stride, and an odd pixel goes last."""
        self.check(source)
        down, across = (
            max((length - 1) // stride * stride + span - length, 0)
            for length, stride, span in zip(source.shape[1:3], self.stride, self.span, strict=True)
        )
        end = down - down // 2, across - across // 2
        return replace(self, padding=(down // 2, across // 2), end_padding=end)

    def output_shape(self, source: Tensor, channels: int) -> Shape:
        def positions(axis: int) -> int:
            padded = self.padding[axis] + source.shape[axis + 1] + self.end_padding[axis]
            return (padded - self.span[axis]) // self.stride[axis] + 1

        return source.shape[0], positions(0), positions(1), channels

    def taps(self, source: Shape, result: Shape) -> Iterator[tuple[int, int, Region, Region]]:
        """Each tap's row and column, the outputs where it is inside the image, and their inputs."""

        def along(axis: int) -> Iterator[tuple[int, slice, slice]]:
            length, outputs, stride = source[axis + 1], result[axis + 1], self.stride[axis]
            for tap in range(self.size[axis]):
                offset = tap * self.dilation[axis] - self.padding[axis]
                first, last = max(0, -(offset // stride)), (length - 1 - offset) // stride
                last = min(last, outputs - 1)
                if first <= last:
                    start, stop = first * stride + offset, last * stride + offset + 1
                    yield tap, slice(first, last + 1), slice(start, stop, stride)

        for (row, out_y, in_y), (column, out_x, in_x) in product(along(0), along(1)):
            yield row, column, (slice(None), out_y, out_x), (slice(None), in_y, in_x)

    @property
    def paddings(self) -> tuple[Pair, Pair]:
        return self.padding, self.end_padding

    def padded_positions(self, axis: int) -> int:
        """At most how many of its positions along an axis reach into the padding."""
        return sum(math.ceil(ends[axis] / self.stride[axis]) for ends in self.paddings)

    def reach(self, axis: int, outputs: int) -> int:
        """The pixels, padding included, that a run of outputs covers along an axis."""
        return (outputs - 1) * self.stride[axis] + self.span[axis]


@dataclass(frozen=True)
class Sweep:
    """A window as a kernel sees it, over `count` images. Shapes are height, width and channels."""

    window: Window
    count: int
    source: Shape
    result: Shape
    is_band: bool = False  # then the heights are the most that a call has

    @classmethod
    def of(cls, window: Window, source: Shape, result: Shape) -> Self:
        """Between batches of these shapes. It keeps only the end padding that a window reaches."""
        down, across = (
            max(window.reach(axis, result[axis + 1]) - window.padding[axis] - source[axis + 1], 0)
            for axis in (0, 1)
        )
        return cls(replace(window, end_padding=(down, across)), source[0], source[1:], result[1:])

    @property
    def pixels(self) -> int:
        return self.result[0] * self.result[1]

    @property
    def pads(self) -> bool:
        return self.window.paddings != ((0, 0), (0, 0))

    @property
    def gathers(self) -> bool:
        """Whether some patch's rows are not simply pieces of the image."""
        return self.window.dilation[1] > 1 or self.pads

    def _turned(self, axis: int) -> Self:
        """Height and width swapped, if `axis` has a length of 1, so that no value moves."""
        if {self.source[axis], self.result[axis], self.window.span[axis]} != {1}:
            return self
        if self.window.padding[axis]:
            return self
        window = Window(*(pair[::-1] for pair in astuple(self.window)))
        source, result = ((w, h, channels) for h, w, channels in (self.source, self.result))
        return replace(self, window=window, source=source, result=result)

    @property
    def banding(self) -> Banding | None:
        upright = self._turned(0)
        window, rows = upright.window, upright.result[0]
        misses_image = max(ends[0] for ends in window.paddings) >= window.span[0]
        if self.count > 1 or rows == 1 or misses_image:
            return None
        return Banding(rows, upright.source[0], window.span[0], window.stride[0], window.padding[0])

    def in_call(self, code: LayerCode) -> Self:
        """What one call of the layer's function covers."""
        if not code.band_rows:
            return self._turned(1)  # rows are faster than columns
        upright = self._turned(0)
        height = min(upright.window.reach(0, code.band_rows), upright.source[0])
        source, result = (height, *upright.source[1:]), (code.band_rows, *upright.result[1:])
        return replace(upright, source=source, result=result, is_band=True)

    def call(
        self,
        code: LayerCode,
        header: str,
        kernel: str,
        *arguments: object,
        scratch: int | None = None,
    ) -> None:
        """Calls kernel(nn_window, arguments, input, output[, scratch]) on each image."""
        names = "in_h in_w in_c out_h out_w out_c size_h size_w stride_h stride_w"
        names += " dilation_h dilation_w pad_top pad_left pad_bottom pad_right"
        values = chain(self.source, self.result, *astuple(self.window))
        window = code.struct("nn_window", **dict(zip(names.split(), values, strict=True)))
        if self.is_band:
            window = code.local("nn_window", "window", f"NN_BAND_WINDOW({window})")
        code.call_on_each(self.count, header, kernel, window, *arguments, scratch=scratch)


@dataclass(frozen=True, eq=False, kw_only=True)
class Windowed(Arithmetic):
    """The base of the operators that slide a window."""

    window: Window = field(default_factory=Window)

    @property
    def sweep(self) -> Sweep:
        return Sweep.of(self.window, self.input.shape, self.output.shape)

    @property
    def banding(self) -> Banding | None:
        return self.sweep.banding

    def emit_band(self, code: LayerCode) -> None:
        self.emit(code)  # the kernels take a band as they take any image


def images(values: Array, source: Tensor, result: Tensor, start: float) -> tuple[Array, Array]:
    """The images of all samples as one batch, and their results, filled with `start`."""
    batch = values.reshape(-1, *source.shape[1:])
    return batch, np.full((len(batch), *result.shape[1:]), start, np.result_type(batch, np.float32))
