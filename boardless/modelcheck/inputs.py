"""The inputs that a model is checked on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from boardless.data.inputs import Columns, Pictures
from boardless.data.inputs.folders import find_files
from boardless.data.inputs.pictures import SUFFIXES
from boardless.model import scaling
from boardless.model.csource import numbered
from boardless.model.tensor import Array, Shape, Tensor
from boardless.modelcheck.pixels import Range
from boardless.modelcheck.sources import Rows, Source, check_count, read_rows
from boardless.project.settings import Settings
from boardless.util.errors import InputError
from boardless.util.sharding import Shard
from boardless.util.text import counted

INPUT_NAMES = ("x", "inputs", "x_test")
FLOAT32 = np.dtype(np.float32)
MOST_COLOURS = 4
MOSTLY_CLIPPED = 0.25  # of whole numbers: then they cannot be the real values that were meant


@dataclass(frozen=True)
class InputSet:
    arrays: list[Array]  # for each of the model's inputs: a row a sample, in its shape and type
    origin: str  # how they were made, for the report
    are_random: bool = False

    @property
    def values(self) -> Array:
        """Of the model's first input."""
        return self.arrays[0]

    def part(self, shard: Shard | None, has_state: bool) -> tuple["InputSet", Array]:
        """The inputs of a shard, or else all, and the place of each among all."""
        numbers = np.arange(len(self.values))
        if not shard:
            return self, numbers
        if has_state:
            raise InputError("This model carries state from one input to the next, so no --shard.")
        rows = shard.rows_of(len(numbers))
        arrays = [values[rows] for values in self.arrays]
        return replace(self, arrays=arrays, origin=f"{self.origin}: {shard}"), numbers[rows]


def picture_settings(resize: str, scale: str, colours: str, layout: str) -> Pictures:
    """From the text of the flags."""
    try:
        black, white = map(float, scale.split(",")) if scale else (0, 0)
    except ValueError:
        raise InputError(f"--scale is black and white, such as -1,1, not {scale!r}.") from None
    return Pictures(resize, (black, white) if scale else None, colours, layout)


@dataclass(frozen=True)
class InputSource:
    """What the user said about the inputs. Without any that are `given`, they are random."""

    given: Source | None = None
    pictures: Pictures = field(default_factory=Pictures)
    raw: bool = False  # the numbers are a quantised model's stored values, whatever their type
    count: int = 10
    seed: int = 0
    columns: Columns = field(default_factory=Columns)

    def read(self, tensors: Sequence[Tensor], black_and_white: Range | None = None) -> InputSet:
        """`black_and_white` is what the model itself expects of a picture."""
        if self.given is None:
            return random_inputs(tensors, self.count, self.seed)
        if self.raw and (self._are_pictures or not any(x.is_quantised for x in tensors)):
            raise InputError(
                "--raw is for tables and arrays, and a model whose input is quantised."
            )
        if self._are_pictures:
            return self._from_pictures(Path(str(self.given)), tensors, black_and_white)
        if self.pictures != Pictures():
            raise InputError("--resize, --scale, --colours and --layout are for pictures.")
        names = _names([tensor.name for tensor in tensors])
        every = read_rows(self.given, "inputs", names, columns=self.columns)
        arrays, ways = zip(*map(self._converted, every, tensors), strict=True)
        where = f" from {self.given}" if isinstance(self.given, Path | str) else ""
        origin = [counted(len(arrays[0]), "input") + where, *filter(None, dict.fromkeys(ways))]
        return InputSet(list(arrays), ", ".join(origin))

    def row_shape(self, names: Sequence[str], position: int) -> Shape | None:
        """Of one of the model's inputs, if it is given as an array."""
        if self.given is None or self._are_pictures:
            return None
        array = read_rows(self.given, "inputs", _names(names))[position].array
        return None if array is None else array.shape[1:]

    @property
    def _are_pictures(self) -> bool:
        if not isinstance(self.given, Path | str):
            return False
        path = Path(self.given).expanduser()
        return bool(find_files(path, SUFFIXES))

    def _converted(self, rows: Rows, tensor: Tensor) -> tuple[Array, str]:
        """The values in the tensor's type, and how they got there."""
        if tensor.is_float:
            return rows.stacked(tensor.shape, FLOAT32), ""
        values = rows.stacked(tensor.shape, np.promote_types(tensor.dtype, FLOAT32))
        has_own_type = rows.array is not None and rows.array.dtype == tensor.dtype
        if self.raw or has_own_type or not tensor.is_quantised:
            return _as_stored(values, tensor), "as the model stores them"
        stored, clipped = _quantized(values, tensor)
        is_typed_real = rows.array is not None and rows.array.dtype.kind == "f"
        if clipped > MOSTLY_CLIPPED and not is_typed_real and (values == values.round()).all():
            limits = np.iinfo(tensor.dtype)
            low, high = scaling.dequantize(np.array([limits.min, limits.max]), tensor)
            raise InputError(
                f"The model takes real values from {low:.4g} to {high:.4g}, and the inputs are "
                f"integers from {values.min():g} to {values.max():g}. Scale them as in training, "
                f"or add --raw if they are already quantised to {tensor.dtype}."
            )
        return stored, _how_quantized(clipped)

    def _from_pictures(self, path: Path, tensors: Sequence[Tensor], own: Range | None) -> InputSet:
        tensor, pictures = tensors[0], self.pictures
        if len(tensor.shape) == 4 and tensor.shape[1] in (1, 3) and tensor.shape[3] > MOST_COLOURS:
            pictures = replace(pictures, layout="chw")  # as in PyTorch: it cannot be the other
        if len(tensor.shape) == 4 and not pictures.size:
            height, width = tensor.shape[2:] if pictures.layout == "chw" else tensor.shape[1:3]
            pictures = replace(pictures, size=(height, width))
        reason = ", as the model's first layers expect" if own and not pictures.scale else ""
        pictures = replace(pictures, scale=pictures.scale or own)
        (rows,) = read_rows(path, "inputs", _names([x.name for x in tensors]), pictures)
        is_real = tensor.is_float or (pictures.scale and tensor.is_quantised)
        values = rows.stacked(tensor.shape, FLOAT32 if is_real else tensor.dtype)
        ends = "{:g} to {:g}".format(*pictures.scale or (0, 1))
        scale = ends if tensor.is_float or pictures.scale else f"all of {tensor.dtype}"
        how = f"{pictures.resize}, {pictures.colours}, {pictures.layout}, scaled to {scale}{reason}"
        inputs = InputSet([values], f"{counted(len(values), 'picture')} from {path} ({how})")
        return quantized(inputs, tensors)


def input_source(
    settings: Settings,
    inputs: Source | None,
    labels: Source | None,
    pictures: Pictures | None,
    *,
    count: int,
    int8: bool,
    raw: bool,
) -> InputSource:
    """From the flags that `model` and `verify --model` share."""
    pictures = pictures or Pictures()
    if inputs is None and (int8 or raw or labels is not None or pictures != Pictures()):
        raise InputError("--int8, --raw, --labels and the flags for pictures need real --inputs.")
    return InputSource(inputs, pictures, raw, count, settings.seed, settings.input_columns)


def random_inputs(tensors: Sequence[Tensor], count: int, seed: int) -> InputSet:
    check_count(count, sum(tensor.size for tensor in tensors))
    random = np.random.default_rng(seed)

    def draw(tensor: Tensor) -> Array:
        shape = (count, *tensor.shape)
        if tensor.is_float:
            return random.uniform(-1, 1, shape).astype(np.float32)
        limits = np.iinfo(tensor.dtype)
        low, high = limits.min, limits.max
        if not tensor.is_quantised:  # such as a pixel or a word's number
            low, high = 0, min(high, 255)
        return random.integers(low, high, shape, tensor.dtype, endpoint=True)

    origin = f"{counted(count, 'random input')} (seed {seed})"
    return InputSet(list(map(draw, tensors)), origin, are_random=True)


def quantized(real: InputSet, tensors: Sequence[Tensor]) -> InputSet:
    """Each array in its tensor's type."""
    arrays, shares = list(real.arrays), []
    for position, tensor in enumerate(tensors):
        if arrays[position].dtype != tensor.dtype:
            arrays[position], clipped = _quantized(arrays[position], tensor)
            shares.append(clipped)
    return InputSet(arrays, f"{real.origin}, {_how_quantized(max(shares))}") if shares else real


def _names(own: Sequence[str]) -> list[Sequence[str]]:
    """What each input's array may be called."""
    if len(own) == 1:
        return [(*INPUT_NAMES, "input", *own)]
    return [(name, numbered("input", position)) for position, name in enumerate(own)]


def _quantized(values: Array, tensor: Tensor) -> tuple[Array, float]:
    """The stored values, and the share of them that were out of range."""
    stored = scaling.quantize(values, tensor)
    return stored, float((abs(scaling.dequantize(stored, tensor) - values) > tensor.scale).mean())


def _how_quantized(clipped: float) -> str:
    return f"quantised ({clipped:.2%} of the values were out of range)" if clipped else "quantised"


def _as_stored(values: Array, tensor: Tensor) -> Array:
    limits = np.iinfo(tensor.dtype)
    if values.min() < limits.min or values.max() > limits.max or (values != values.round()).any():
        raise InputError(
            f"The model stores its input as {tensor.dtype}, and these numbers from "
            f"{values.min():g} to {values.max():g} are not all of that type."
        )
    return values.astype(tensor.dtype)
