"""Rows of numbers from what the user gives: a path, an array, or arrays by name."""

import contextlib
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from boardless.data.inputs import Columns, Pictures, Row, read_inputs
from boardless.model.tensor import Array, Shape
from boardless.util.errors import InputError
from boardless.util.temporary import swept_prefix
from boardless.values import Request

Source = Path | str | ArrayLike | Mapping[str, ArrayLike]
MOST_VALUES = 1 << 28  # in all inputs together


@dataclass(frozen=True)
class Rows:
    rows: list[Row]
    array: Array | None  # that they come from, if it is NumPy's: text and pictures have no type

    def stacked(self, shape: Shape, dtype: np.dtype[np.generic]) -> Array:
        check_count(len(self.rows), math.prod(shape))
        values = np.stack([row(Request("input", dtype, shape)) for row in self.rows])
        if not (finite := np.isfinite(values)).all():
            culprit = self.rows[np.argwhere(~finite)[0, 0]]
            raise InputError(f"There is a NaN or an infinity in {culprit.label}.")
        return values


def check_count(count: int, size: int) -> None:
    if not 0 < count <= MOST_VALUES // size:
        raise InputError(f"This model takes 1 to {MOST_VALUES // size:,} inputs, not {count:,}.")


def read_rows(
    source: Source,
    what: str,
    names: Sequence[Sequence[str]],
    pictures: Pictures | None = None,
    columns: Columns | None = None,
) -> list[Rows]:
    """Rows for each list of `names`. Of several arrays, the first that has such a name is taken."""
    with _as_file(source, what) as path:
        rows = read_inputs(path, pictures, columns)
        if isinstance(rows[0], Row):
            if len(names) > 1:
                raise InputError(
                    f"The model has {len(names)} {what}. Give an .npz file with an array for each: "
                    f"{', '.join(choices[0] for choices in names)}."
                )
            return [Rows([row for row in rows if isinstance(row, Row)], _array(path, ""))]
        found = []
        for choices in names:
            if (name := next((name for name in choices if name in rows[0]), None)) is None:
                wanted = " or ".join(dict.fromkeys(choices))
                raise InputError(f"{path} holds {', '.join(rows[0])}: name one {wanted}.")
            column = [row[name] for row in rows if isinstance(row, dict)]
            found.append(Rows(column, _array(path, name)))
        return found


@contextlib.contextmanager
def _as_file(source: Source, what: str) -> Iterator[Path]:
    """Arrays are read by the same rules as a file."""
    if isinstance(source, Path | str):
        yield Path(source).expanduser()
        return
    with tempfile.TemporaryDirectory(prefix=swept_prefix("inputs")) as folder:
        try:
            if isinstance(source, Mapping):
                np.savez(file := Path(folder, f"{what}.npz"), allow_pickle=False, **source)
            else:
                np.save(file := Path(folder, f"{what}.npy"), source, allow_pickle=False)
        except ValueError:
            raise InputError(f"The {what} are not an array of numbers.") from None
        yield file


def _array(path: Path, name: str) -> Array | None:
    if path.is_dir() or path.suffix.lower() not in (".npy", ".npz"):
        return None
    with path.open("rb") as stream:
        loaded = np.load(stream)
        return loaded if isinstance(loaded, np.ndarray) else loaded[name or loaded.files[0]]
