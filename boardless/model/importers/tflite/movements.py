"""Translates the operators that only move values."""

import math
from collections.abc import Sequence

import numpy as np
import tflite

from boardless.model.fixed_point import round_away
from boardless.model.importers import composites
from boardless.model.importers.composites import reshape
from boardless.model.importers.tflite.node import Node, Translator, axis_from_start
from boardless.model.layer import Uncompilable, require
from boardless.model.ops.gather import Concatenation, Embedding, Gather, MirrorPad, ResizeNearest
from boardless.model.ops.pad import Pad
from boardless.model.ops.reshape import Reshape
from boardless.model.ops.resize import WEIGHT_BITS, ResizeBilinear
from boardless.model.ops.strided import Slice, Tile, Transpose
from boardless.model.tensor import Array, Tensor, constant

LONGEST_TABLE = 1 << 16  # of the positions along one axis


def _reshape(node: Node) -> Tensor:
    shape = node.integers(1, "a shape") if node.optional(1) else node.output.shape
    return node.add(Reshape, node.input(), shape=tuple(shape))


def _squeeze(node: Node) -> Tensor:
    shape = node.input().shape
    axes = [axis_from_start(axis, len(shape)) for axis in node.option("SqueezeDims") or ()]
    kept = [n for axis, n in enumerate(shape) if n > 1 or (axes and axis not in axes)]
    return node.add(Reshape, node.input(), shape=tuple(kept))


def _with_new_axis(node: Node, source: Tensor, axis: int) -> Tensor:
    axis = axis_from_start(axis, len(source.shape) + 1)
    return reshape(node.builder, source, (*source.shape[:axis], 1, *source.shape[axis:]))


def _expand_dims(node: Node) -> Tensor:
    return _with_new_axis(node, node.input(), node.integer(1, "an axis"))


def _shape(node: Node) -> Tensor:
    return constant(np.array(node.input().shape, np.int64).astype(node.output.dtype))


def _broadcast(node: Node, source: Tensor, shape: Sequence[int]) -> Tensor:
    aligned = (1,) * (len(shape) - len(source.shape)) + source.shape
    copies = tuple(wanted // length for wanted, length in zip(shape, aligned, strict=False))
    return node.add(Tile, reshape(node.builder, source, aligned), copies=copies)


def _broadcast_to(node: Node) -> Tensor:
    return _broadcast(node, node.input(), node.integers(1, "a shape"))


def _fill(node: Node) -> Tensor:
    return _broadcast(node, node.input(1), node.integers(0, "a shape"))


def _zeros_like(node: Node) -> Tensor:
    zero = constant(np.array(node.output.zero).astype(node.output.dtype))
    return _broadcast(node, zero, node.input().shape)


def _tile(node: Node) -> Tensor:
    return node.add(Tile, node.input(), copies=tuple(node.integers(1, "counts")))


def _transpose(node: Node) -> Tensor:
    return node.add(Transpose, node.input(), order=tuple(node.axes(1)))


def _reverse(node: Node) -> Tensor:
    axes, lengths = node.axes(1), enumerate(node.input().shape)
    ranges = tuple(range(n)[:: -1 if axis in axes else 1] for axis, n in lengths)
    return node.add(Slice, node.input(), ranges=ranges)


def _slice(node: Node) -> Tensor:
    starts, sizes = node.integers(1, "a start"), node.integers(2, "a size")
    require(len(starts) == len(sizes) == len(node.input().shape), "its bounds do not fit")
    bounds = zip(starts, sizes, node.input().shape, strict=True)
    ranges = (range(start, n if size == -1 else start + size) for start, size, n in bounds)
    return node.add(Slice, node.input(), ranges=tuple(ranges))


def _strided_slice(node: Node) -> Tensor:
    """It is Python's indexing, with a bit of each mask for each index."""
    starts, stops, steps = (node.integers(k, "bounds") for k in (1, 2, 3))
    require(len(starts) == len(stops) == len(steps) and all(steps), "its bounds do not fit")

    def has(mask: str, index: int) -> bool:
        return bool(node.option(f"{mask}Mask") >> index & 1)

    axes = [range(n) for n in node.input().shape]  # those that no index has taken yet
    ranges: list[range] = []
    shape: list[int] = []
    for index, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        if has("Ellipsis", index):
            later = sum(not has("NewAxis", k) for k in range(index + 1, len(starts)))
            while len(axes) > later:
                ranges.append(axes.pop(0))
                shape.append(len(ranges[-1]))
        elif has("NewAxis", index):
            shape.append(1)
        else:
            require(axes, f"it has too many indices for {node.input()}")
            begin = None if has("Begin", index) else start
            if has("ShrinkAxis", index):
                ranges.append(axes.pop(0)[begin:][:1])
                continue
            stop += start if node.option("Offset") else 0
            ranges.append(axes.pop(0)[begin : None if has("End", index) else stop : step])
            shape.append(len(ranges[-1]))
    sliced = node.add(Slice, node.input(), ranges=(*ranges, *axes))
    return reshape(node.builder, sliced, (*shape, *map(len, axes)))


def _split(node: Node) -> list[Tensor]:
    source = node.input(1)
    axis = axis_from_start(node.integer(0, "an axis"), len(source.shape))
    return composites.split_evenly(node.builder, source, axis, len(node.outputs))


def _split_v(node: Node) -> list[Tensor]:
    source, lengths = node.input(), node.integers(1, "sizes")
    axis = axis_from_start(node.integer(2, "an axis"), len(source.shape))
    rest = source.shape[axis] - sum(n for n in lengths if n != -1)
    return composites.split(node.builder, source, axis, [rest if n == -1 else n for n in lengths])


def _unpack(node: Node) -> list[Tensor]:
    source = node.input()
    axis = axis_from_start(node.option("Axis"), len(source.shape))
    parts = composites.split(node.builder, source, axis, [1] * len(node.outputs))
    return [reshape(node.builder, x, x.shape[:axis] + x.shape[axis + 1 :]) for x in parts]


def _concatenation(node: Node) -> Tensor:
    if node.option("FusedActivationFunction"):
        raise Uncompilable("a fused activation")
    for tensor in node.all_inputs:
        if tensor.zero != node.output.zero or not np.array_equal(tensor.scales, node.output.scales):
            raise Uncompilable("inputs whose scales differ from the output's")
    axis = axis_from_start(node.option("Axis"), len(node.input().shape))
    return node.add(Concatenation, *node.all_inputs, axis=axis)


def _pack(node: Node) -> Tensor:
    axis = axis_from_start(node.option("Axis"), len(node.input().shape) + 1)
    parts = (_with_new_axis(node, tensor, axis) for tensor in node.all_inputs)
    return node.add(Concatenation, *parts, axis=axis)


def _gather(node: Node) -> Tensor:
    source, indices = node.input(), node.input(1)
    if node.option("BatchDims"):
        raise Uncompilable("batch dimensions")
    axis = axis_from_start(node.option("Axis"), len(source.shape))
    if indices.data is None and axis == 0:
        return node.add(Embedding, source, indices)
    picked = node.add(Gather, source, positions={axis: np.array(node.integers(1, "indices"))})
    shape = (*source.shape[:axis], *indices.shape, *source.shape[axis + 1 :])
    return reshape(node.builder, picked, shape)


def _embedding_lookup(node: Node) -> Tensor:
    table = node.input(1)
    if node.output.is_float and table.dtype != node.output.dtype:
        table = composites.widened(node.constant(1, "a table"))
    return node.add(Embedding, table, node.input(0))


def _pad(node: Node) -> Tensor:
    fill = node.output.zero
    if node.optional(2):
        value = node.constant(2, "a value")
        require(value.size == 1 and value.dtype == node.input().dtype, f"it pads with {value}")
        fill = value.constant.item()
    return node.add(Pad, node.input(), paddings=node.pairs(1, "paddings"), fill=fill)


def _mirror_pad(node: Node) -> Tensor:
    repeats_edge = node.option("Mode") == tflite.MirrorPadMode.SYMMETRIC
    shape, paddings = node.input().shape, node.pairs(1, "paddings")
    require(len(paddings) == len(shape), "impossible paddings")
    positions = {}
    for axis, (length, ends) in enumerate(zip(shape, paddings, strict=True)):
        require(min(ends) >= 0 and max(ends) <= length, "impossible paddings")
        if any(ends):
            whole = _positions(length).astype(int)
            positions[axis] = np.pad(whole, ends, "symmetric" if repeats_edge else "reflect")
    return node.add(MirrorPad, node.input(), positions=positions)


def _positions(length: int) -> Array:
    if length > LONGEST_TABLE:
        raise Uncompilable(f"an axis of over {LONGEST_TABLE:,} values")
    return np.arange(length, dtype=np.float32)


def _resized_axes(node: Node) -> list[tuple[int, int, int]]:
    """For height and width: the new length, and the ratio of old to new as two whole numbers."""
    lengths, image = node.integers(1, "a size"), node.image()
    require(len(lengths) == 2 and min(lengths) > 0, f"it resizes to {lengths}")
    return [
        (new, old - 1, new - 1) if node.option("AlignCorners") and new > 1 else (new, old, new)
        for old, new in zip(image.shape[1:3], lengths, strict=True)
    ]


def _resize_nearest(node: Node) -> Tensor:
    centre = 0.5 if node.option("HalfPixelCenters") else 0
    rounded = round_away if node.option("AlignCorners") else np.floor
    positions = {}
    for axis, (length, over, under) in enumerate(_resized_axes(node), 1):
        nearest = rounded((_positions(length) + centre) * (np.float32(over) / np.float32(under)))
        positions[axis] = np.minimum(nearest.astype(int), node.input().shape[axis] - 1)
    return node.add(ResizeNearest, node.input(), positions=positions)


def _resize_bilinear(node: Node) -> Tensor:
    centre = 0.5 if node.option("HalfPixelCenters") else 0

    def places(length: int, over: int, under: int) -> Array:
        if node.output.is_float:
            ratio = np.float32(over) / np.float32(under)
            return np.asarray((_positions(length) + centre) * ratio - centre)
        one = 1 << WEIGHT_BITS
        step = (one * over + under // 2) // under
        fixed = _positions(length).astype(int) * step + math.floor(centre * step)
        return np.asarray(fixed / one - centre)

    rows, columns = (places(*axis) for axis in _resized_axes(node))
    return node.add(ResizeBilinear, node.input(), rows=rows, columns=columns)


def _block_size(node: Node) -> int:
    require(node.option("BlockSize") > 0, "its block size is under 1")
    return int(node.option("BlockSize"))


def _depth_to_space(node: Node) -> Tensor:
    return composites.depth_to_space(node.builder, node.image(), (_block_size(node),) * 2)


def _space_to_depth(node: Node) -> Tensor:
    block, (count, height, width, channels) = _block_size(node), node.image().shape
    parts = count, height // block, block, width // block, block, channels
    shape = count, height // block, width // block, -1
    return composites.rearrange(node.builder, node.input(), parts, (0, 1, 3, 2, 4, 5), shape)


TRANSLATORS: dict[str, Translator] = {
    "BROADCAST_TO": _broadcast_to,
    "CONCATENATION": _concatenation,
    "DEPTH_TO_SPACE": _depth_to_space,
    "EMBEDDING_LOOKUP": _embedding_lookup,
    "EXPAND_DIMS": _expand_dims,
    "FILL": _fill,
    "GATHER": _gather,
    "MIRROR_PAD": _mirror_pad,
    "PACK": _pack,
    "PAD": _pad,
    "PADV2": _pad,
    "RESHAPE": _reshape,
    "RESIZE_BILINEAR": _resize_bilinear,
    "RESIZE_NEAREST_NEIGHBOR": _resize_nearest,
    "REVERSE_V2": _reverse,
    "SHAPE": _shape,
    "SLICE": _slice,
    "SPACE_TO_DEPTH": _space_to_depth,
    "SPLIT": _split,
    "SPLIT_V": _split_v,
    "SQUEEZE": _squeeze,
    "STRIDED_SLICE": _strided_slice,
    "TILE": _tile,
    "TRANSPOSE": _transpose,
    "UNPACK": _unpack,
    "ZEROS_LIKE": _zeros_like,
}
